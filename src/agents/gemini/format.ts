import { blankFacts } from "../../model/facts";
import type { TranscriptFormat } from "../agent";
import { Recorder } from "../recorder";
import { GeminiFold, type GeminiMemo } from "./fold";
import { edit } from "./records";

// tmp/<project>/chats/session-….jsonl, or .json in older versions
// tmp/<project>/chats/<parent id>/<id>.jsonl
export const format: TranscriptFormat<GeminiMemo> = {
  folders: ["tmp"],

  enters: (folder) => folder.length <= 2 || (folder[2] === "chats" && folder.length <= 4),

  storageOf(file) {
    const name = file.at(-1) ?? "";
    if (file[2] !== "chats" || !(file.length === 5 || name.startsWith("session-"))) return undefined;
    if (name.endsWith(".jsonl")) return "log";
    return name.endsWith(".json") ? "document" : undefined;
  },

  blank: (file) => ({
    facts: blankFacts(null, file.length === 5 ? (file[3] ?? null) : null),
    memo: { messages: [], leastTokens: null },
  }),

  fold({ facts, memo }, listener) {
    const recorder = new Recorder(facts, listener);
    const fold = new GeminiFold(recorder, memo);
    return recorder.eachRecord((parsed) => {
      const decoded = edit.safeParse(parsed).data;
      if (decoded) fold.apply(decoded);
    });
  },
};
