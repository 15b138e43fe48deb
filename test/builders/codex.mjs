import { randomUUID } from "node:crypto";
import path from "node:path";
import { Log, write } from "./files.mjs";
import { holdLock } from "./processes.mjs";

const usage = (input, total) => ({
  input_tokens: input,
  cached_input_tokens: 0,
  output_tokens: input && total - input,
  total_tokens: total,
});

/** Writes a Codex rollout. Options that it does not know go into its `session_meta`. */
export class CodexThread extends Log {
  total = 0;

  constructor(home, options = {}) {
    const { id = randomUUID(), rolloutId, day = "2026/03/04", window = 258_400, ordinal = 0, clock, ...meta } = options;
    const name = `rollout-${day.replaceAll("/", "-")}T10-00-00-${id}${rolloutId ? `_${rolloutId}` : ""}.jsonl`;
    super(path.join(home, "sessions", day, name), clock);
    Object.assign(this, { home, id, window, ordinal });
    this.record("session_meta", {
      id,
      cwd: "/projects/shop",
      originator: "codex-tui",
      cli_version: "0.177.3",
      source: "cli",
      git: { branch: "main" },
      ...meta,
    });
  }

  record(type, payload) {
    return this.append({ timestamp: this.stamp(), ordinal: this.ordinal++, type, payload });
  }

  event(type, fields) {
    return this.record("event_msg", { type, ...fields });
  }

  prompt(text) {
    return this.event("task_started", { started_at: Math.floor(Date.parse(this.stamp()) / 1000) })
      .record("turn_context", { model: "gpt-5.5" })
      .event("item_completed", { item: { type: "UserMessage", content: [{ type: "text", text }] } });
  }

  /** Repeats the last count if no tokens are given. */
  count(tokens, { input = tokens - 100, total = this.total + tokens, limits = null } = {}) {
    if (tokens !== undefined) {
      this.total = total;
      this.info = {
        total_token_usage: usage(total, total),
        last_token_usage: usage(input, tokens),
        model_context_window: this.window,
      };
    }
    return this.event("token_count", { info: this.info ?? null, rate_limits: limits });
  }

  answer(text = "Done.") {
    return this.event("item_completed", { item: { type: "AgentMessage", content: [{ type: "Text", text }] } });
  }

  turn(tokens, text = "Refactor the checkout") {
    return this.prompt(text).answer().count(tokens).event("task_complete");
  }

  call(name, input = {}) {
    return this.record("response_item", {
      type: "function_call",
      name,
      arguments: JSON.stringify(input),
      call_id: "call_1",
    });
  }

  output(output = "ok") {
    return this.record("response_item", { type: "function_call_output", call_id: "call_1", output });
  }

  completed(type, fields) {
    return this.event("item_completed", { item: { type, ...fields } });
  }

  /** A call that takes free text, as `exec` and `apply_patch` do. */
  customCall(name, input, call_id = "call_1") {
    return this.record("response_item", { type: "custom_tool_call", name, input, call_id });
  }

  scriptOutput(state, call_id = "call_1") {
    const output = [{ type: "input_text", text: `Script ${state}\nWall time 0.1 seconds\nOutput:\n` }];
    return this.record("response_item", { type: "custom_tool_call_output", call_id, output });
  }

  name(thread_name) {
    new Log(path.join(this.home, "session_index.jsonl")).append({ id: this.id, thread_name });
    return this;
  }

  leaveLock() {
    return write(path.join(this.home, "thread-writer-locks", `${this.id}.lock`), "");
  }

  async run() {
    this.process = await holdLock(this.leaveLock());
    return this;
  }
}
