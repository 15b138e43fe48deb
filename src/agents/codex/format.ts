import { blankFacts } from "../../model/facts";
import type { TranscriptFormat } from "../agent";
import { Recorder } from "../recorder";
import { CodexFold } from "./fold";
import { blankMemo, type CodexMemo } from "./memo";
import { record } from "./records";

/** After a revert the same thread goes on in a new file, which adds an id of its own. */
const ROLLOUT_NAME = /^rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([^_.]+)(?:_([^_.]+))?\.jsonl(?:\.zst)?$/;

export function idsInName(name: string): { threadId: string | undefined; rolloutId: string | undefined } {
  const [, threadId, rolloutId = threadId] = ROLLOUT_NAME.exec(name) ?? [];
  return { threadId, rolloutId };
}

// sessions/YYYY/MM/DD/rollout-….jsonl and archived_sessions/rollout-….jsonl, either of which may be compressed
export const format: TranscriptFormat<CodexMemo> = {
  folders: ["sessions", "archived_sessions"],

  enters: (folder) => folder.length <= 4,

  storageOf(file) {
    const [isRollout, compressed] = /^rollout-.*\.jsonl(\.zst)?$/.exec(file.at(-1) ?? "") ?? [];
    if (!isRollout) return undefined;
    return compressed ? "zstd-log" : "log";
  },

  blank: (file) => ({ facts: blankFacts(idsInName(file.at(-1) ?? "").threadId ?? null, null), memo: blankMemo() }),

  fold({ facts, memo }, listener) {
    const recorder = new Recorder(facts, listener);
    const fold = new CodexFold(recorder, memo);
    return recorder.eachRecord((parsed) => {
      const decoded = record.safeParse(parsed).data;
      if (decoded) fold.apply(decoded);
    });
  },
};
