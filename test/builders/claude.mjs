import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Log, write } from "./files.mjs";
import { standIn, startTicks } from "./processes.mjs";

export const usageOf = (tokens, extra = {}) => ({
  input_tokens: Math.min(tokens, 3),
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: Math.max(0, tokens - 3),
  output_tokens: 100,
  service_tier: "standard",
  cache_creation: { ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: 0 },
  iterations: [],
  ...extra,
});

/** Writes a Claude Code session with its keys in the agent's own order. */
export class ClaudeSession extends Log {
  constructor(home, options = {}) {
    const {
      id = randomUUID(),
      cwd = "/projects/acme-api",
      model = "claude-sonnet-4-6",
      clock,
      file,
      ...envelope
    } = options;
    super(file ?? path.join(home, "projects", cwd.replace(/[^A-Za-z0-9]/g, "-"), `${id}.jsonl`), clock);
    Object.assign(this, { home, id, cwd, model, isSidechain: Boolean(envelope.agentId) });
    this.envelope = {
      userType: "external",
      entrypoint: "cli",
      cwd,
      sessionId: id,
      version: "2.1.358",
      gitBranch: "main",
      ...envelope,
    };
  }

  row(fields, overrides = {}) {
    return {
      parentUuid: null,
      isSidechain: this.isSidechain,
      ...fields,
      uuid: randomUUID(),
      timestamp: this.stamp(),
      ...this.envelope,
      ...overrides,
    };
  }

  userRow(content, overrides) {
    return this.row({ type: "user", message: { role: "user", content } }, overrides);
  }

  /** `tool` is a name and its input. Other options override the row's own fields. */
  replyRow(
    tokens,
    {
      id = `msg_${randomUUID()}`,
      tool,
      text = "Done.",
      usage = usageOf(tokens),
      model = this.model,
      ...overrides
    } = {},
  ) {
    const content = [
      tool ? { type: "tool_use", id: "toolu_1", name: tool[0], input: tool[1] } : { type: "text", text },
    ];
    const stop_reason = tool ? "tool_use" : "end_turn";
    const message = {
      id,
      type: "message",
      role: "assistant",
      model: model.replace("[1m]", ""),
      content,
      stop_reason,
      usage,
    };
    return this.row(
      { message, requestId: `req_${id}`, requestedModel: model, promptCacheRequested: "5m", type: "assistant" },
      overrides,
    );
  }

  toolResultRow(content = "ok", overrides = {}) {
    return this.userRow([{ tool_use_id: "toolu_1", type: "tool_result", content }], overrides);
  }

  prompt(text, overrides) {
    return this.append(this.userRow(text, overrides));
  }

  reply(tokens, options) {
    return this.append(this.replyRow(tokens, options));
  }

  turn(tokens, text = "Add rate limiting") {
    return this.prompt(text).reply(tokens);
  }

  toolResult(content) {
    return this.append(this.toolResultRow(content));
  }

  compact(compactMetadata = { trigger: "auto", postTokens: 3000 }) {
    return this.append(
      this.row({ type: "system", subtype: "compact_boundary", compactMetadata }),
      this.userRow("A summary", { isCompactSummary: true }),
    );
  }

  title(aiTitle) {
    return this.append({ type: "ai-title", aiTitle, sessionId: this.id });
  }

  subagent(agentId, meta) {
    const file = path.join(path.dirname(this.file), this.id, "subagents", `agent-${agentId}.jsonl`);
    if (meta) write(file.replace(/jsonl$/, "meta.json"), meta);
    return new ClaudeSession(this.home, {
      id: this.id,
      cwd: this.cwd,
      model: this.model,
      clock: this.clock,
      file,
      agentId,
    });
  }

  /** Writes a pointer to the given process. */
  point(pid, fields = {}, folder = path.join(this.home, "sessions")) {
    const { version, entrypoint } = this.envelope;
    const procStart = "procStart" in fields ? fields.procStart : startTicks(pid);
    this.pointer = {
      pid,
      sessionId: this.id,
      cwd: this.cwd,
      startedAt: Date.now(),
      procStart,
      version,
      kind: "interactive",
      entrypoint,
    };
    this.pointerFile = path.join(folder, `${pid}.json`);
    return this.status("idle", fields);
  }

  status(status, fields = {}) {
    write(this.pointerFile, { ...this.pointer, status, statusUpdatedAt: this.clock ?? Date.now(), ...fields });
    return this;
  }

  /** Starts a process, and points to it. */
  async run(fields, script) {
    this.process = await standIn(script);
    return this.point(this.process.pid, fields);
  }

  async exit() {
    fs.rmSync(this.pointerFile);
    await this.process.end();
  }
}
