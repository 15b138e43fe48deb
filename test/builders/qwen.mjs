import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Log, write } from "./files.mjs";
import { standIn, startTicks } from "./processes.mjs";

/** Writes the rows of a session or of a subagent. Each hangs under `leaf`. */
class QwenLog extends Log {
  leaf = null;
  rows = [];

  row(type, fields) {
    const envelope = { uuid: randomUUID(), parentUuid: this.leaf, timestamp: this.stamp(), cwd: this.cwd };
    const row = { ...envelope, type, version: "0.24.4", gitBranch: "main", ...fields };
    this.leaf = row.uuid;
    this.rows.push(row);
    return this.append(row);
  }

  prompt(text, fields) {
    return this.row("user", { message: { role: "user", parts: [{ text }] }, ...fields });
  }

  /** With 100 tokens of output, and 400 of the input cached. */
  reply(tokens, parts = [{ text: "Done." }], fields = {}) {
    const counts = { promptTokenCount: tokens, candidatesTokenCount: 100, cachedContentTokenCount: 400 };
    const usageMetadata = { ...counts, totalTokenCount: tokens + 100 };
    return this.row("assistant", { message: { role: "model", parts }, usageMetadata, ...fields });
  }

  turn(tokens, text = "Translate the help") {
    return this.prompt(text).reply(tokens);
  }

  call(tokens, name = "run_shell_command", args = { command: "make" }) {
    this.callId = `call_${this.rows.length}`;
    return this.reply(tokens, [{ functionCall: { id: this.callId, name, args } }]);
  }

  result(response = { output: "ok" }, toolCallResult = { status: "success" }) {
    const parts = [{ functionResponse: { id: this.callId, response } }];
    return this.row("tool_result", { message: { role: "user", parts }, toolCallResult });
  }
}

/** Writes a Qwen Code session. */
export class QwenSession extends QwenLog {
  constructor(home, { id = randomUUID(), cwd = "/projects/help", clock } = {}) {
    const project = path.join(home, "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"));
    super(path.join(project, "chats", `${id}.jsonl`), clock);
    Object.assign(this, { home, project, id, cwd });
  }

  system(subtype, systemPayload) {
    return this.row("system", { subtype, systemPayload });
  }

  telemetry(name, fields) {
    const event = { "event.name": `qwen-code.${name}`, model: "qwen3-coder", prompt_id: `${this.id}########0` };
    return this.system("ui_telemetry", { uiEvent: { ...event, ...fields } });
  }

  billed(tokens, fields) {
    const counts = { input_token_count: tokens, output_token_count: 100, cached_content_token_count: 400 };
    return this.telemetry("api_response", { ...counts, total_token_count: tokens + 100, ...fields });
  }

  reply(tokens, parts, fields) {
    this.billed(tokens);
    return super.reply(tokens, parts, { model: "qwen3-coder", contextWindowSize: 200_000, ...fields });
  }

  compact(newTokenCount) {
    const compressedHistory = [{ role: "user", parts: [{ text: "So far" }] }];
    this.billed(7000, { prompt_id: "compress-1" });
    return this.system("chat_compression", { info: { newTokenCount }, compressedHistory });
  }

  rewindTo(leaf) {
    this.leaf = leaf;
    return this.system("rewind", {});
  }

  fork(options) {
    const fork = new QwenSession(this.home, { cwd: this.cwd, ...options });
    return fork.append(
      ...this.rows.map((row) => ({ ...row, forkedFrom: { sessionId: this.id, messageUuid: row.uuid } })),
    );
  }

  /** Starts one from the open call. */
  subagent(description, model = "qwen3-coder") {
    const id = `explore-${this.callId}`;
    const stem = path.join(this.project, "subagents", this.id, `agent-${id}`);
    const mark = (status) => write(`${stem}.meta.json`, { description, status, persistedCliFlags: { model } });
    mark("running");
    return Object.assign(new QwenLog(`${stem}.jsonl`, this.clock), { id, cwd: this.cwd, mark });
  }

  /** Stands a process behind its pointer. */
  async run({ hostname = os.hostname(), ...fields } = {}) {
    this.process = await standIn();
    const { pid } = this.process;
    const scope = process.platform === "linux" && {
      procStart: `${fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()}:${startTicks(pid)}`,
      pidNs: fs.statSync("/proc/self/ns/pid").ino,
    };
    const pointer = { pid, ...scope, sessionId: this.id, cwd: this.cwd, kind: "tui", startedAt: Date.now() };
    this.pointer = write(path.join(this.home, "sessions", `${pid}.json`), { ...pointer, ...fields });
    write(this.file.replace(/\.jsonl$/, ".runtime.json"), { pid, session_id: this.id, hostname });
    return this;
  }
}
