// Finds a pattern in one transcript, and in the subagents that are recorded in it.
import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { OnEvent } from "../../model/events";
import { type Address, Addresser, hasText, lineOf, type TextEvent } from "../../model/text-events";
import { isoTimeOrNull } from "../../model/time";
import { readUntil } from "../../transcripts/read-until";
import type { ReadOptions } from "../../transcripts/source";
import type { Bookmark, Transcripts } from "../../transcripts/transcripts";
import type { SearchPattern } from "./pattern";
import type { Hit } from "./types";

/** A live update is a chain of short file calls. Without a pause, each of them would wait for a slice to be decoded. */
const [SLICE_BYTES, PAUSE_MS] = [2 ** 20, 3];

/** `digest` is of the whole message, and tells a copy of it. */
export type Match = Pick<Hit, "role" | "at" | "snippet" | "match" | "line" | "address"> & { digest: string };

/** `subagentId` is set for a subagent whose records are in the file. */
type OnMatch = (match: Match, subagentId: string | undefined) => void;

/** The values of a tool's input, without the keys. */
const valuesIn = (input: unknown): string[] =>
  typeof input === "object" ? Object.values(input ?? {}).flatMap(valuesIn) : input === undefined ? [] : [String(input)];

/** What the user would read of an event. */
function messageIn(event: TextEvent, tools: boolean): [Hit["role"], string, number | null] | undefined {
  if (event.type === "prompt") return ["user", event.text, event.at];
  if (event.type === "replyText") return ["assistant", event.text, event.at];
  if (tools && event.type === "toolResult") return ["tool", event.text, event.at];
  return tools && event.type === "toolCall" ? ["tool", valuesIn(event.input).join("\n"), event.at] : undefined;
}

type Options = Omit<ReadOptions, "from">;
type Wanted = { pattern: SearchPattern; tools: boolean };

/** False only if nothing in the transcript can match. Nothing is decoded, so most transcripts never are. */
export async function mayHoldMatch(
  { source }: Transcripts,
  file: string,
  pattern: SearchPattern,
  options: Options,
): Promise<boolean> {
  const answer = await source.mayHold?.(file, options, pattern.mayMatch);
  if (answer !== undefined) return answer;

  return readUntil(options.signal, (signal, stop) =>
    source.read(file, { ...options, signal, needs: "text" }, () => (records) => {
      if (records.some(({ bytes }) => bytes && pattern.mayMatch(bytes))) stop();
    }),
  );
}

function matchIn(event: TextEvent, address: Address, { pattern, tools }: Wanted): Match | undefined {
  const [role, text = "", at = null] = messageIn(event, tools) ?? [];
  const found = role && pattern.find(text);
  if (!found) return undefined;
  const digest = createHash("sha1").update(role).update(text).digest("base64");
  return { role, at: isoTimeOrNull(at), ...found, line: lineOf(address), address, digest };
}

/**
 * Gives the events of a transcript that may hold the pattern, with the text of only those records that may.
 * `begin` is called before any event, and again if the read has to start over.
 */
export async function scanMatching(
  transcripts: Transcripts,
  unit: string,
  pattern: SearchPattern,
  options: Options,
  begin: () => OnEvent,
): Promise<void> {
  if (!(await mayHoldMatch(transcripts, unit, pattern, options))) return;
  let onEvent: OnEvent | undefined;
  let bytes = options.mayBlock ? Infinity : SLICE_BYTES;
  let from: Bookmark | undefined;
  do {
    if (from) await delay(PAUSE_MS);
    from = await transcripts.range(unit, bytes, { ...options, mayMatter: pattern.mayMatch, from }, (start) => {
      if (onEvent && start === "cursor") return onEvent;
      // A file that is replaced between slices again and again would never be read to its end.
      if (onEvent) bytes = Infinity;
      onEvent = begin();
      return onEvent;
    });
  } while (from.cursor.isPaused);
}

/** As `scanMatching`. Matches come in the transcript's order. */
export function searchTranscript(
  transcripts: Transcripts,
  unit: string,
  wanted: Wanted,
  options: Options,
  begin: () => OnMatch,
): Promise<void> {
  return scanMatching(transcripts, unit, wanted.pattern, options, () => {
    const onMatch = begin();
    const addressers = new Map<string | undefined, Addresser>();
    return (outer, { line }) => {
      const [subagentId, event] = outer.type === "embedded" ? [outer.subagentId, outer.event] : [undefined, outer];
      if (!hasText(event)) return;
      const addresser = addressers.get(subagentId) ?? new Addresser();
      addressers.set(subagentId, addresser);
      const match = matchIn(event, addresser.next(event, line), wanted);
      if (match) onMatch(match, subagentId);
    };
  });
}
