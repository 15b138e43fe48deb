import { blankFacts } from "../../model/facts";
import { type Line, recordOn } from "../../model/json-line";
import type { Digest, Fold, FoldListener, TranscriptFormat } from "../agent";
import { Recorder } from "../recorder";
import { ClaudeFold } from "./fold";
import { blankMemo, type ClaudeMemo } from "./memo";
import { decodeRow, toolCalls } from "./records";
import { learnLayout, skim, skimToolResult } from "./skim";

const MAX_POSTPONED_BYTES = 4 * 2 ** 20;

function foldPlainly({ facts, memo }: Digest<ClaudeMemo>, listener: FoldListener): Fold {
  const recorder = new Recorder(facts, listener);
  const fold = new ClaudeFold(recorder, memo);
  return recorder.eachRecord((record) => {
    const row = decodeRow(record);
    fold.apply(row);
    if (!listener.onCause || row?.type !== "assistant" || !fold.isOwn(row)) return;
    for (const { name, input } of toolCalls.parse(record)) recorder.toolCall(name, input);
  });
}

function foldQuickly({ facts, memo }: Digest<ClaudeMemo>): Fold {
  const recorder = new Recorder(facts);
  const fold = new ClaudeFold(recorder, memo);
  // Once the first prompt is known, a user's row only sets times and activity, all of which the next turn sets again.
  let postponed: Buffer[] = [];
  const finish = () => {
    for (const line of postponed) fold.apply(skimToolResult(line) ?? decodeRow(recordOn(line)));
    postponed = [];
  };

  function take(line: Line): void {
    const skimmed = line ? skim(line) : undefined;
    if (skimmed === "unused") return;
    if (line && skimmed === "user" && facts.firstPrompt !== null) {
      postponed.push(line);
      return;
    }
    const record = typeof skimmed === "object" ? undefined : recorder.parse(line);
    const row = typeof skimmed === "object" ? skimmed : decodeRow(record);
    if (row?.type === "assistant" && record) learnLayout(record);
    if (row?.type === "assistant" && fold.isTurn(row)) postponed.length = 0;
    else finish();
    fold.apply(row);
  }

  return {
    push(lines) {
      const held = new Set(postponed);
      lines.forEach(take);
      if (postponed.reduce((bytes, line) => bytes + line.length, 0) > MAX_POSTPONED_BYTES) finish();
      postponed = postponed.map((line) => (held.has(line) ? line : Buffer.from(line)));
    },
    finish,
  };
}

// projects/<slug>/<id>.jsonl
// projects/<slug>/<id>/subagents/**/agent-<id>.jsonl, and projects/<slug>/agent-<id>.jsonl in early versions
export const format: TranscriptFormat<ClaudeMemo> = {
  folders: ["projects"],

  enters: ([, , session, kind, ...deeper]) =>
    session !== "memory" && (kind === undefined || kind === "subagents") && deeper.length <= 2,

  storageOf(file) {
    const name = file.at(-1) ?? "";
    const isPlaced = file.length === 3 || (file[3] === "subagents" && name.startsWith("agent-"));
    return isPlaced && name.endsWith(".jsonl") ? "log" : undefined;
  },

  blank(file) {
    const [, prefix, id = ""] = /^(agent-)?(.*)\.jsonl$/s.exec(file.at(-1) ?? "") ?? [];
    const parentId = file.length > 3 ? (file[2] ?? null) : null;
    return { facts: blankFacts(id, parentId), memo: blankMemo(prefix !== undefined) };
  },

  fold: (digest, listener) => (listener ? foldPlainly(digest, listener) : foldQuickly(digest)),
};
