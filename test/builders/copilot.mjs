import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Log, write } from "./files.mjs";
import { literal } from "./opencode.mjs";
import { standIn } from "./processes.mjs";

const STORE_SCHEMA = `CREATE TABLE IF NOT EXISTS assistant_usage_events (id INTEGER PRIMARY KEY, session_id, agent_id, model,
  input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, initiator, created_at);`;

/** Runs SQL on `session-store.db`, and leaves its log behind. */
export function changeCopilotStore(home, sql) {
  const input = `.dbconfig no_ckpt_on_close on\nPRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;\n${STORE_SCHEMA}\n${sql}\n`;
  execFileSync("sqlite3", ["-bail", "-init", "/dev/null", path.join(home, "session-store.db")], {
    input,
    stdio: "pipe",
  });
}

/** Writes the lines of the main agent or, with an `agentId`, of a subagent in the same file. */
class CopilotThread extends Log {
  model = "claude-sonnet-4.5";

  record(type, data = {}) {
    return this.append({ type, data, agentId: this.agentId, id: randomUUID(), timestamp: this.stamp() });
  }

  prompt(content, fields) {
    return this.record("user.message", { content, ...fields }).record("assistant.turn_start");
  }

  /** A call whose context comes to `tokens`, of which 100 are output and 400 were cached. */
  usage(tokens, fields) {
    if (this.hasNoUsageRecords) return this.store(tokens);
    const counts = { inputTokens: tokens - 100, outputTokens: 100, cacheReadTokens: 400, cacheWriteTokens: 0 };
    const accounting = { sourceSessionId: this.id };
    const usage = { model: this.model, ...counts, maxPromptTokens: 168_000, accounting, ...fields };
    return this.record("session.usage_record", { usage });
  }

  /** The same call, as a row of the store. */
  store(tokens, initiator = "user") {
    const home = path.join(this.file, "..", "..", "..");
    const sessionId = path.basename(path.dirname(this.file));
    const values = [null, sessionId, this.agentId, this.model, tokens - 100, 100, 400, 0, initiator, this.stamp()];
    changeCopilotStore(home, `INSERT INTO assistant_usage_events VALUES (${values.map(literal)});`);
    return this;
  }

  reply(tokens, content = "Done.") {
    return this.usage(tokens)
      .record("assistant.message", { model: this.model, content, toolRequests: [] })
      .record("assistant.turn_end");
  }

  /** A turn as the versions without usage records write it, with no row in the store. */
  unstoredTurn(outputTokens, fields) {
    const reply = { model: this.model, content: "Done.", outputTokens, ...fields };
    return this.prompt("Go").record("assistant.message", reply).record("assistant.turn_end");
  }

  /** An exit whose totals hold this many calls. */
  quit(count, inputTokens, outputTokens = 100 * count) {
    const modelMetrics = { [this.model]: { requests: { count }, usage: { inputTokens, outputTokens } } };
    return this.record("session.shutdown", { currentTokens: 12_345, modelMetrics });
  }

  turn(tokens, text = "Tidy the styles") {
    return this.prompt(text).reply(tokens);
  }

  call(tokens, name = "bash", args = { command: "npm test" }) {
    const toolCallId = `call_${randomUUID()}`;
    this.callId = toolCallId;
    return this.usage(tokens)
      .record("assistant.message", {
        model: this.model,
        content: "",
        toolRequests: [{ toolCallId, name, arguments: args }],
      })
      .record("tool.execution_start", { toolCallId, toolName: name, arguments: args });
  }

  result(content = "ok", fields = {}) {
    return this.record("tool.execution_complete", {
      toolCallId: this.callId,
      success: true,
      result: { content },
      ...fields,
    })
      .record("assistant.turn_end")
      .record("assistant.turn_start");
  }

  askApproval(fields) {
    return this.record("permission.requested", { requestId: `for-${this.callId}`, ...fields });
  }

  approve() {
    return this.record("permission.completed", { requestId: `for-${this.callId}`, result: { kind: "approved" } });
  }

  compact(postCompactionTokens, fields) {
    const compactionTokensUsed = { model: this.model, inputTokens: 7000, outputTokens: 900 };
    const data = { success: true, postCompactionTokens, summaryContent: "So far", compactionTokensUsed, ...fields };
    return this.record("session.compaction_start").record("session.compaction_complete", data);
  }

  /** Starts one from the open call. */
  subagent(agentDescription, agentId = randomUUID()) {
    const thread = Object.assign(new CopilotThread(this.file, this.clock), {
      id: agentId,
      agentId,
      hasNoUsageRecords: this.hasNoUsageRecords,
    });
    const data = { toolCallId: this.callId, agentName: "explore", agentDescription, model: this.model };
    return thread.record("subagent.started", data);
  }
}

/** Writes a Copilot CLI session. With `isBlank` it has had no prompt yet, and so has no transcript. */
export class CopilotSession extends CopilotThread {
  constructor(home, { id = randomUUID(), cwd = "/projects/web", version = "1.0.102", clock, isBlank } = {}) {
    super(path.join(home, "session-state", id, "events.jsonl"), clock);
    Object.assign(this, { home, id, cwd, folder: path.dirname(this.file), hasNoUsageRecords: version !== "1.0.102" });
    this.workspace("");
    const context = { cwd, branch: "main" };
    if (!isBlank)
      this.record("session.start", { sessionId: id, copilotVersion: version, selectedModel: this.model, context });
  }

  workspace(lines) {
    write(path.join(this.folder, "workspace.yaml"), `id: ${this.id}\ncwd: ${this.cwd}\nbranch: main\n${lines}\n`);
    return this;
  }

  fork(options) {
    const fork = new CopilotSession(this.home, { cwd: this.cwd, ...options });
    return fork
      .raw(fs.readFileSync(this.file, "utf8").replace(/^.*\n/, ""))
      .record("session.info", { infoType: "fork" });
  }

  listAsOpen() {
    const file = path.join(this.home, "open-sessions-state.json");
    const others = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
    write(file, { ...others, [this.id]: { schemaVersion: 1, openedAt: this.stamp(), working: false } });
    return this;
  }

  /** Stands a process behind its lock. */
  async run() {
    const script = `exec flock -F "$1.$$.hold" sh -c 'echo ready; exec cat'`;
    this.process = await standIn(script, path.join(this.folder, "inuse"));
    return this;
  }
}
