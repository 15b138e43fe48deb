// A heavy user's history, in the proportions of recent real files. Claude Code writes 4.9 lines and 10.4 KB for each
// reply, and Codex 7.1 lines and 10 KB. Records carry the fields that the agents write, read or not.
import { randomUUID } from "node:crypto";
import path from "node:path";
import { ClaudeSession, usageOf } from "../../test/builders/claude.mjs";
import { CodexThread } from "../../test/builders/codex.mjs";
import { jsonLines, write } from "../../test/builders/files.mjs";
import { sizesByRank, TEXT } from "./corpus.mjs";

const [START, HALF_HOUR] = [Date.UTC(2026, 9, 1), 1_800_000];
const apiId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "").slice(0, 24)}`;
const fillAt = (turn) => 20_000 + ((turn * 700) % 140_000);

/** Lengths vary evenly around the mean, but for a rare large one. */
const textAt = (turn, mean) => TEXT.slice(0, turn % 400 === 0 ? 40 * mean : (turn * 977) % (2 * mean));

function claudeRows(session, turn) {
  const written = 500 + (turn % 200);
  const usage = usageOf(fillAt(turn) - written, {
    cache_creation_input_tokens: written,
    cache_creation: { ephemeral_1h_input_tokens: 0, ephemeral_5m_input_tokens: written },
    server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
    inference_geo: "",
    speed: "standard",
  });
  const endsTurn = turn % 10 === 0;
  const reply = { id: apiId("msg"), requestId: apiId("req"), usage, requestRef: randomUUID(), effort: "high" };
  const tool = ["Read", { file_path: "src/a.ts", note: textAt(turn, 250) }];
  const result = textAt(turn + 1, 3200);
  const reminder = { type: "total_tokens_reminder", text: "<total_tokens>1000000 tokens left</total_tokens>" };
  const rows = [
    session.replyRow(0, { ...reply, text: textAt(turn, 400) }),
    session.replyRow(0, { ...reply, ...(!endsTurn && { tool }) }),
    endsTurn
      ? session.userRow(textAt(turn + 1, 100) || "Go on")
      : session.toolResultRow(result, { toolUseResult: { file: { content: result } } }),
    session.row({ attachment: reminder, type: "attachment" }),
    ...(endsTurn ? [] : [{ type: "last-prompt", lastPrompt: "A task", sessionId: session.id }]),
  ];
  for (const row of rows.filter(({ uuid }) => uuid)) {
    Object.assign(row, { parentUuid: session.lastUuid ?? null, timestamp: session.at(session.clock + 700).stamp() });
    session.lastUuid = row.uuid;
  }
  if (!endsTurn) rows[0].message.stop_reason = "tool_use";
  return rows;
}

function writeClaudeTranscript(session, bytes) {
  session.prompt("A task");
  let [text, turns] = ["", 0];
  do text += jsonLines(claudeRows(session, ++turns));
  while (text.length < bytes);
  session.raw(text);
  return { tokens: fillAt(turns), turns };
}

/** One session in five has three subagents, which hold a third of its bytes. The answers go in `truth.json`. */
export function writeClaudeHistory(home, sessions = 1440, bytes = 1.4e9) {
  const truth = sizesByRank(sessions, bytes).map((size, rank) => {
    const cwd = `/projects/app-${rank % Math.ceil(sessions / 25)}`;
    const session = new ClaudeSession(home, { cwd, clock: START + rank * HALF_HOUR });
    const subagents = rank % 5 === 4 ? 3 : 0;
    for (let nth = 0; nth < subagents; nth++) writeClaudeTranscript(session.subagent(`a${rank}b${nth}`), size / 9);
    const found = writeClaudeTranscript(session, size - (subagents * size) / 9);
    return [session.id, { ...found, cwd, subagents, file: path.relative(home, session.file) }];
  });
  write(path.join(home, "truth.json"), Object.fromEntries(truth));
  write(path.join(home, "sessions", ".keep"), "");
  return home;
}

/** Holds its records back, since a write for each would take minutes. */
class BulkThread extends CodexThread {
  append(...records) {
    this.pending = `${this.pending ?? ""}${jsonLines(records)}`;
    return this;
  }
}

/** Codex records a command's output twice: for the model, and for its own screen. */
export function writeCodexThread(home, bytes) {
  const thread = new BulkThread(home, { clock: START });
  const ids = { thread_id: thread.id, turn_id: randomUUID() };
  const limits = { limit_id: "codex", primary: { used_percent: 12, window_minutes: 300, resets_at: START / 1000 } };
  let turn = 0;
  do {
    if (turn++ % 30 === 0) thread.prompt("A task");
    const [tokens, output] = [fillAt(turn), textAt(turn, 2450)];
    const usage = { input_tokens: tokens - 100, cached_input_tokens: 0, output_tokens: 100, total_tokens: tokens };
    const total = { ...usage, total_tokens: thread.total + tokens };
    thread
      .event("item_completed", { ...ids, item: { type: "Reasoning", id: apiId("rs"), summary_text: [] } })
      .record("response_item", { type: "reasoning", summary: [], encrypted_content: "gAAAAAB".repeat(250) })
      .call("exec_command", { cmd: "npm test" })
      .record("token_usage_record", { ...ids, usage, turn_token_usage: total, thread_token_usage: total })
      .event("item_completed", { ...ids, item: { type: "CommandExecution", aggregated_output: output } })
      .output(output)
      .count(tokens, { limits });
    thread.clock += 2000;
  } while (thread.pending.length < bytes);
  thread.raw(thread.pending).pending = "";
  return Object.assign(thread, { tokens: fillAt(turn) });
}
