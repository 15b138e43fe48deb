import { randomBytes, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Log, write } from "./files.mjs";

export function writePiModels(home, models = [{ id: "large", contextWindow: 200_000 }], fields = {}) {
  return write(path.join(home, "models.json"), { providers: { local: { models, ...fields } } });
}

/** Usage that comes to `tokens`, at a dollar for each million. */
export const piUsage = (tokens) => ({
  input: tokens - 500,
  output: 100,
  cacheRead: 400,
  cacheWrite: 0,
  totalTokens: tokens,
  cost: { total: tokens / 1e6 },
});

/** Writes a Pi transcript. Each entry hangs under `leaf`, which a test may set as `/tree` does. */
export class PiSession extends Log {
  leaf = null;
  entries = [];

  constructor(home, { id = randomUUID(), cwd = "/projects/tools", folder, file, parentSession, clock } = {}) {
    const slug = `--${cwd.slice(1).replace(/[/\\:]/g, "-")}--`;
    super(
      file ?? path.join(folder ?? path.join(home, "sessions", slug), `2026-03-04T10-00-00-000Z_${id}.jsonl`),
      clock,
    );
    Object.assign(this, { home, id, cwd });
    this.append({ type: "session", version: 3, id, timestamp: this.stamp(), cwd, parentSession });
  }

  entry(type, fields) {
    const entry = { type, id: randomBytes(4).toString("hex"), parentId: this.leaf, timestamp: this.stamp(), ...fields };
    this.entries.push(entry);
    return this.append(entry).goTo(entry.id);
  }

  goTo(leaf) {
    this.leaf = leaf;
    return this;
  }

  message(role, fields) {
    return this.entry("message", { message: { role, ...fields } });
  }

  prompt(text) {
    return this.message("user", { content: [{ type: "text", text }] });
  }

  reply(tokens, fields) {
    const content = [{ type: "text", text: "Done" }];
    const reply = { content, provider: "local", model: "large", usage: piUsage(tokens), stopReason: "stop" };
    return this.message("assistant", { ...reply, ...fields });
  }

  turn(tokens, text = "Port the script") {
    return this.prompt(text).reply(tokens);
  }

  call(tokens, name = "bash", args = { command: "make" }) {
    this.callId = `call_${this.entries.length}`;
    const content = [{ type: "toolCall", id: this.callId, name, arguments: args }];
    return this.reply(tokens, { content, stopReason: "toolUse" });
  }

  result(text = "ok", isError = false) {
    return this.message("toolResult", { toolCallId: this.callId, content: [{ type: "text", text }], isError });
  }

  fail(errorMessage, stopReason = "error") {
    return this.reply(0, { content: [], usage: { input: 0, output: 0, totalTokens: 0 }, stopReason, errorMessage });
  }

  compact(fields) {
    return this.entry("compaction", {
      summary: "So far",
      firstKeptEntryId: this.leaf,
      usage: piUsage(7000),
      ...fields,
    });
  }

  /** Starts one where the pi-subagents extension keeps it. */
  subagent(runId = "0a1b2c3d") {
    const file = path.join(this.file.replace(/\.jsonl$/, ""), runId, "run-0", "session.jsonl");
    return new PiSession(this.home, { id: `${runId}-run-0`, cwd: this.cwd, file, clock: this.clock });
  }

  /** Rewrites the file as format 1, whose entries have no ids. Returns a function that migrates it, as Pi does. */
  asFormat1() {
    const migrated = fs.readFileSync(this.file, "utf8");
    const [{ version, ...header }] = migrated.split("\n", 1).map((line) => JSON.parse(line));
    write(this.file, "");
    this.append(header, ...this.entries.map(({ id, parentId, ...entry }) => entry));
    return () => write(this.file, migrated);
  }

  fork(options) {
    const fork = new PiSession(this.home, { cwd: this.cwd, parentSession: this.file, ...options });
    return fork.append(...this.entries).goTo(this.leaf);
  }
}
