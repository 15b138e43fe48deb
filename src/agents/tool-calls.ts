import type { ToolCall } from "../model/conversation";
import { asFields, asList, asText } from "./fields";

/** The names that agents give to a tool's main argument, the most telling first. */
const TARGET_KEYS = [
  "file_path",
  "filePath",
  "notebook_path",
  "command",
  "cmd",
  "pattern",
  "url",
  "query",
  "path",
  "dir_path",
  "question",
  "plan",
  "skill",
  "description",
  "prompt",
];

/** The file, command, query or question that a tool call is about. */
function targetOf(input: unknown): string | null {
  if (typeof input === "string") return input;
  const fields = asFields(input) ?? {};
  const [question] = asList(fields["questions"]);
  if (question) return targetOf(question);
  const target = TARGET_KEYS.map((key) => fields[key]).find(Boolean);
  return (
    [target]
      .flat()
      .flatMap((part) => asText(part) ?? [])
      .join(" ") || null
  );
}

export function toolCall(at: number | null, id: string, name: string, input: unknown): ToolCall {
  return { type: "toolCall", at, id, name, target: targetOf(input), input };
}
