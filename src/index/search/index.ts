// Finds a pattern in one transcript.
import { createHash } from "node:crypto";
import { splitTranscript } from "../../model/embedded";
import type { SessionEvent } from "../../model/events";
import type { Hit } from "../../model/search";
import { isoTimeOrNull } from "../../model/time";
import type { ReadOptions } from "../../sources/source";
import type { Transcripts } from "../transcripts";
import type { SearchPattern } from "./pattern";

/** `digest` is of the whole message, and tells a copy of it. */
export type Match = Pick<Hit, "role" | "at" | "snippet" | "match" | "line"> & { digest: string };

/** The values of a tool's input, without the keys. */
const valuesIn = (input: unknown): string[] =>
  typeof input === "object" ? Object.values(input ?? {}).flatMap(valuesIn) : input === undefined ? [] : [String(input)];

/** What the user would read of an event. */
function messageIn(event: SessionEvent, tools: boolean): [Hit["role"], string, number | null] | undefined {
  if (event.type === "prompt") return ["user", event.text, event.at];
  if (event.type === "replyText") return ["assistant", event.text, event.at];
  if (tools && event.type === "toolResult") return ["tool", event.text, event.at];
  return tools && event.type === "toolCall" ? ["tool", valuesIn(event.input).join("\n"), event.at] : undefined;
}

type Options = Omit<ReadOptions, "from">;

/** False only if nothing in the transcript can match. Nothing is decoded, so most transcripts never are. */
export async function mayHoldMatch(
  { source }: Transcripts,
  unit: string,
  pattern: SearchPattern,
  options: Options,
): Promise<boolean> {
  const { file } = splitTranscript(unit);
  const answer = await source.mayHold?.(file, options, pattern.mayMatch);
  if (answer !== undefined) return answer;

  const found = new AbortController();
  const signal = AbortSignal.any([options.signal, found.signal]);
  try {
    await source.read(file, { ...options, signal, needs: "text" }, () => (records) => {
      if (records.some(({ bytes }) => bytes && pattern.mayMatch(bytes))) found.abort();
    });
  } catch (error) {
    if (!found.signal.aborted) throw error;
  }
  return found.signal.aborted;
}

/** `begin` is as for `Transcripts.read`. Matches come in the transcript's order. */
export async function searchTranscript(
  transcripts: Transcripts,
  unit: string,
  { pattern, tools }: { pattern: SearchPattern; tools: boolean },
  options: Options,
  begin: () => (match: Match) => void,
): Promise<void> {
  if (!(await mayHoldMatch(transcripts, unit, pattern, options))) return;
  await transcripts.read(unit, { ...options, needs: "text", mayMatter: pattern.mayMatch }, () => {
    const onMatch = begin();
    return (event, { line }) => {
      const [role, text = "", at = null] = messageIn(event, tools) ?? [];
      const found = role && pattern.find(text);
      if (!found) return;
      const digest = createHash("sha1").update(role).update(text).digest("base64");
      onMatch({ role, at: isoTimeOrNull(at), ...found, line, digest });
    };
  });
}
