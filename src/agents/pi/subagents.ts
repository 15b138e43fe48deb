// What a tool result says of the subagents that it ran.
import { asFields, asText, type Fields } from "../shared/fields";
import { identify } from "./layout";

/** A run's results lie at different depths in the details of the tool that runs it and the one that waits for it. */
const MAX_DEPTH = 6;

function sessionFilesIn(value: unknown, depth: number): string[] {
  if (depth > MAX_DEPTH) return [];
  return Object.entries(asFields(value) ?? {}).flatMap(([key, inner]) =>
    key === "sessionFile" ? (asText(inner) ?? []) : sessionFilesIn(inner, depth + 1),
  );
}

/** The ids of the subagents that a result names, if their transcripts are where we read them. */
export const subagentsIn = (result: Fields): string[] =>
  sessionFilesIn(result["details"], 0).flatMap((file) => {
    const { id, parentId } = identify(file.split(/[/\\]/));
    return id && parentId ? id : [];
  });
