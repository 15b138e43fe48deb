// Claude Code histories with known answers, in `truth.json`.
import path from "node:path";
import { ClaudeSession } from "../../test/builders/claude.mjs";
import { jsonLines, write } from "../../test/builders/files.mjs";

export const TEXT = 'const "usage": {"type":"assistant"} = await handler(request);\n\t// café\n'.repeat(12_000);

/** About 14 KB and two assistant rows per call, with half of the bytes in tool results, as in public transcripts. */
export function writeSession(home, bytes, options) {
  const session = new ClaudeSession(home, { clock: Date.UTC(2026, 9, 1), ...options }).prompt("A task");
  let [written, turns, tokens] = [0, 0, 0];
  do {
    tokens = 20_000 + ((++turns * 700) % 140_000);
    const id = `msg_${turns}`;
    const result = TEXT.slice(0, turns % 400 === 0 ? 500_000 : 500 + ((turns * 977) % 5000));
    const rows = jsonLines([
      session.replyRow(tokens, { id, text: TEXT.slice(0, 500) }),
      session.replyRow(tokens, { id, tool: ["Read", { file_path: "src/a.ts", note: TEXT.slice(0, 400) }] }),
      session.toolResultRow(result, { toolUseResult: { file: { content: result } } }),
    ]);
    session.raw(rows).clock += 2000;
    written += rows.length;
  } while (written < bytes);
  return { session, truth: { tokens, turns, file: path.relative(home, session.file) } };
}

/** Sizes fall off with rank, so that a few long sessions hold much of the history. */
export function sizesByRank(sessions, bytes) {
  const weights = Array.from({ length: sessions }, (_, rank) => (rank + 3) ** -0.75);
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => (bytes * weight) / total);
}

export function writeCorpus(home, sessions, bytes) {
  const truth = sizesByRank(sessions, bytes).map((size, rank) => {
    const written = writeSession(home, size, {
      cwd: `/projects/app-${rank % Math.ceil(sessions / 25)}`,
    });
    return [written.session.id, written.truth];
  });
  write(path.join(home, "truth.json"), Object.fromEntries(truth));
  write(path.join(home, "sessions", ".keep"), "");
  return home;
}
