// Generated transcripts, and generated ways of writing the same JSON.
import fc from "fast-check";
import { ClaudeSession, usageOf } from "../builders/claude.mjs";

const session = new ClaudeSession("/nowhere", { id: "s" });
const lookalike = JSON.stringify(session.replyRow(777));
const words = fc.oneof(
  fc.string({ unit: "grapheme", maxLength: 12 }),
  fc.constantFrom(
    lookalike,
    '","type":"assistant',
    '],"stop_reason":"end_turn"',
    "<command-name>/clear</command-name>",
    '"timestamp":"2030-01-01T00:00:00Z"}',
    "[1m]",
    "\\",
    "[Request interrupted by user]",
    "é".repeat(1500),
  ),
  fc.constantFrom(
    "<local-command-stdout>Auto-compact window for Opus set to 500k tokens",
    "## Context Usage\n**Tokens:** 5k / 300k",
  ),
);
const tokens = fc.oneof(fc.integer({ min: 1, max: 900_000 }), fc.constant(0));
const time = fc.integer({ min: 0, max: 1e9 }).map((ms) => new Date(1.7e12 + ms).toISOString());

const envelope = fc.record(
  {
    timestamp: fc.oneof({ weight: 8, arbitrary: time }, fc.constantFrom("soon", null, 5)),
    isSidechain: fc.constantFrom(false, false, false, true),
    uuid: fc.constantFrom("u1", "u2", "u3"),
    cwd: fc.constantFrom("/a", "/café/日本", "C:\\work"),
    gitBranch: fc.constantFrom("main", "HEAD", "fix/ü"),
    requestSessionId: fc.constantFrom("s", "other"),
    forkedFrom: fc.constantFrom({ sessionId: "other" }, "other"),
    teamName: fc.constantFrom("", "team"),
    agentName: fc.constant("mate"),
  },
  { requiredKeys: ["timestamp", "uuid"] },
);

const usage = fc.oneof(
  { weight: 6, arbitrary: tokens.map((count) => usageOf(count)) },
  tokens.map((count) =>
    usageOf(9, {
      iterations: [
        { type: "message", input_tokens: count },
        { type: "advisor_message", input_tokens: 4 },
      ],
    }),
  ),
  tokens.map((count) =>
    usageOf(count, { cache_creation: { ephemeral_1h_input_tokens: 5, ephemeral_5m_input_tokens: 0 } }),
  ),
  tokens.map((count) =>
    usageOf(count, {
      speed: "fast",
      inference_geo: "us",
      server_tool_use: { web_search_requests: 2 },
      iterations: [usageOf(count, { type: "message" }), usageOf(7, { type: "fallback_message", model: "other" })],
    }),
  ),
  fc.constantFrom(
    null,
    {},
    usageOf(50, { input_tokens: "7" }),
    usageOf(50, { output_tokens: 1.5 }),
    usageOf(50, { iterations: null }),
  ),
);

const reply = fc
  .tuple(
    usage,
    fc.constantFrom("m1", "m2", "m3", "m4", "m5", "m6"),
    words,
    fc.constantFrom("claude-sonnet-4-6", "claude-opus-4-6[1m]", "<synthetic>"),
    fc.boolean(),
    envelope,
  )
  .map(([used, id, text, model, callsTool, fields]) =>
    session.replyRow(0, {
      usage: used,
      id,
      text,
      model,
      tool: callsTool && ["Write", { text, usage: usageOf(1), type: "user", content: [], stop_reason: null }],
      ...fields,
    }),
  );

export const claudeRow = fc.oneof(
  { weight: 6, arbitrary: reply },
  { weight: 3, arbitrary: fc.tuple(words, envelope).map(([text, fields]) => session.toolResultRow(text, fields)) },
  fc
    .tuple(words, envelope, time)
    .map(([text, fields, timestamp]) => session.toolResultRow(text, { ...fields, toolUseResult: { a: 1, timestamp } })),
  {
    weight: 2,
    arbitrary: fc
      .tuple(words, envelope, fc.boolean())
      .map(([text, fields, isMeta]) => session.userRow(text, { ...fields, isMeta })),
  },
  fc.tuple(words, envelope).map(([text, fields]) => session.userRow([{ type: "text", text }], fields)),
  envelope.map((fields) =>
    session.row(
      { type: "system", subtype: "compact_boundary", compactMetadata: { preservedMessages: { uuids: ["u1"] } } },
      fields,
    ),
  ),
  reply.map((nested) => ({ type: "progress", data: nested, message: nested.message })),
  reply.map((nested) => ({ attachment: { type: "skill_listing" }, ...nested })),
  fc.constant(
    session.row({ attachment: { type: "model", identity: { modelId: "claude-sonnet-4-6[1m]" } }, type: "attachment" }),
  ),
  reply.map(({ message }) => ({ type: "novelty", data: { tokens: message.usage } })),
  words.map((aiTitle) => ({ type: "ai-title", aiTitle })),
  fc.constantFrom({ type: "cost-state", totalCostUSD: 2 }, { type: "relocated", relocatedCwd: "/b" }, { type: "mode" }),
);

const callId = fc.constantFrom("c1", "c2");
const codexUsage = (count) => ({
  input_tokens: count,
  cached_input_tokens: count % 7,
  cache_write_input_tokens: count % 5,
  output_tokens: 9,
  total_tokens: count + 9,
});
const codexPayload = fc.oneof(
  tokens.map((count) => [
    "event_msg",
    {
      type: "token_count",
      info: { last_token_usage: codexUsage(count), total_token_usage: codexUsage(7), model_context_window: 5e5 },
      rate_limits: { limit_id: "spark", primary: { used_percent: count % 100, window_minutes: 300 } },
    },
  ]),
  tokens.map((count) => [
    "token_usage_record",
    { model: "gpt-5.6", usage: codexUsage(count), thread_token_usage: codexUsage(7) },
  ]),
  fc.constantFrom(
    ["turn_context", { service_tier: "priority" }],
    ["turn_context", { service_tier: null }],
    ["event_msg", { type: "thread_settings_applied", thread_settings: { model: "gpt-5.4", service_tier: "flex" } }],
    ["event_msg", { type: "task_started", started_at: 1.7e9 + 5e5 }],
    ["event_msg", { type: "task_complete", error: { codex_error_info: "context_window_exceeded" } }],
    ["event_msg", { type: "error", codex_error_info: "context_window_exceeded" }],
    ["event_msg", { type: "thread_goal_updated", goal: { objective: "Ship" } }],
    ["event_msg", { type: "item_completed", item: { type: "Plan", text: "Steps" } }],
    ["event_msg", { type: "novelty", inner: { role: "user" } }],
    ["response_item", { type: "web_search_call" }],
    ["novelty", { tokens: 5 }],
  ),
  fc
    .constantFrom("task_started", "task_complete", "turn_aborted", "agent_reasoning")
    .map((type) => ["event_msg", { type }]),
  fc
    .tuple(fc.constantFrom("user_message", "agent_message"), words)
    .map(([type, message]) => ["event_msg", { type, message }]),
  fc
    .tuple(fc.constantFrom("UserMessage", "AgentMessage", "ExitedReviewMode", "Reasoning"), words)
    .map(([type, text]) => [
      "event_msg",
      { type: "item_completed", turn_id: "t", item: { type, content: [{ text }] } },
    ]),
  fc
    .tuple(callId, fc.constantFrom("exec", "request_user_input"), words)
    .map(([call_id, name, text]) => ["response_item", { type: "function_call", name, arguments: text, call_id }]),
  fc
    .tuple(callId, words)
    .map(([call_id, output]) => ["response_item", { type: "function_call_output", call_id, output }]),
  words.map((text) => ["response_item", { type: "message", role: "user", content: [{ text, call_id: "c1" }] }]),
  words.map((message) => ["compacted", { message, replacement_history: [{ type: "token_count" }] }]),
  fc.constantFrom(["turn_context", { model: "gpt-5.5" }], ["session_meta", { id: "a" }], ["session_meta", { id: "b" }]),
);
const codexRecord = fc
  .tuple(time, fc.option(fc.nat(50), { nil: undefined }), codexPayload)
  .map(([timestamp, ordinal, [type, payload]]) => ({ timestamp, ordinal, type, payload }));

/** The same value with other key order, spacing or escapes, as the choices dictate. */
function respell(value, style, choices) {
  const chance = (outOf) => choices.next().value % outOf === 0;
  const gap = () => (style.spaces && chance(6) ? " " : "");
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const spell = (item) => {
    if (typeof item === "string" && style.escapes && /^[^"\\]/.test(item) && chance(8))
      return `"${escaped(item)}${JSON.stringify(item.slice(1)).slice(1)}`;
    if (Array.isArray(item)) return `[${gap()}${item.map(spell).join(`,${gap()}`)}]`;
    if (item === null || typeof item !== "object") return JSON.stringify(item);
    const members = Object.entries(item).filter(([, member]) => member !== undefined);
    const ordered = style.order
      ? members
          .map((member) => [choices.next().value, member])
          .sort(([a], [b]) => a - b)
          .map(([, member]) => member)
      : members;
    return `{${gap()}${ordered.map(([key, member]) => `${spell(key)}${gap()}:${gap()}${spell(member)}`).join(",")}}`;
  };
  return spell(value);
}

function* cycle(numbers) {
  for (;;) yield* numbers;
}

const style = fc.oneof(
  { weight: 2, arbitrary: fc.constant({}) },
  fc.record({ order: fc.boolean(), spaces: fc.boolean(), escapes: fc.boolean() }),
);

const lineOf = (record) =>
  fc
    .tuple(record, style, fc.array(fc.nat(1000), { minLength: 7, maxLength: 23 }))
    .map(([row, chosen, numbers]) => respell(row, chosen, cycle(numbers)));

export const claudeLine = lineOf(claudeRow);
export const codexLine = lineOf(codexRecord);

const cutLine = fc.tuple(claudeLine, fc.nat()).map(([line, at]) => line.slice(0, at % line.length));

/** Also lines that were cut short, and lines onto which the next was written. */
export const damagedLine = fc.oneof(
  cutLine,
  fc
    .tuple(reply, fc.nat(), reply)
    .map(([first, at, second]) => JSON.stringify(first).slice(0, 1 + (at % 500)) + JSON.stringify(second)),
  fc.constantFrom("", "  ", "null", "[]", "not json"),
);
