// Tells a change of format from the new kinds of bookkeeping that most releases of an agent bring.
import type { SessionEvent } from "../../model/events";

const SPEAKERS: unknown[] = ["user", "assistant", "model"];
const MAX_DEPTH = 4;
const USAGE_KEY = /^(usage(_?metadata)?|tokens|(input|output|prompt|total)_?token(s|_?count))$/i;

function holdsConversation(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return false;
  return Object.entries(value).some(
    ([key, inner]) =>
      USAGE_KEY.test(key) || (key === "role" && SPEAKERS.includes(inner)) || holdsConversation(inner, depth + 1),
  );
}

/** For a record whose type a decoder neither reads nor lists as ignored. `type` is what the record gave as its type. */
export const unknownRecord = (record: object, type: unknown): SessionEvent => ({
  type: "unknownRecord",
  mayBeConversation: typeof type !== "string" || holdsConversation(record, 1),
});
