// Finds a pattern in one transcript.
import { createHash } from "node:crypto";
import type { SessionEvent } from "../model/events";
import type { Hit } from "../model/search";
import { isoTimeOrNull } from "../model/time";
import type { ReadOptions } from "../sources/source";
import type { SearchPattern } from "./search-pattern";
import type { Transcripts } from "./transcripts";

/** `digest` is of the whole message, and tells a copy of it. */
export type Match = Omit<Hit, "key" | "transcript"> & { digest: string };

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

/** `begin` is as for `Transcripts.read`. Matches come in the transcript's order. */
export async function searchTranscript(
  transcripts: Transcripts,
  unit: string,
  { pattern, tools }: { pattern: SearchPattern; tools: boolean },
  options: Omit<ReadOptions, "from">,
  begin: () => (match: Match) => void,
): Promise<void> {
  // Most transcripts hold no match, and are never decoded.
  if ((await transcripts.source.mayHold?.(unit, options, pattern.mayMatch)) === false) return;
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
