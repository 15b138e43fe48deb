import type { ToolCall } from "../../model/conversation";
import { asFields, asList, asText } from "./fields";
import type { FileTool } from "./file-tools";

/** The usual names of a tool's main argument, the most telling first. They serve for MCP servers' tools too. */
const TARGET_KEYS = [
  "file_path",
  "filePath",
  "notebook_path",
  "absolute_path",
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

/**
 * Makes an agent's `toolCall` from its own file and to-do tools, by name. An MCP server's tools are never among them, since
 * their `path` need not be a file on this machine.
 */
export function toolCallWith(
  fileTools: Record<string, FileTool>,
  todoTools: Record<string, (input: unknown) => ToolCall["todos"]> = {},
) {
  return (at: number | null, id: string, name: string, input: unknown): ToolCall => {
    const tool = Object.hasOwn(fileTools, name) ? fileTools[name] : undefined;
    const [files, checkouts] = [tool?.(input) ?? [], tool?.checkouts?.(input) ?? []];
    const todos = Object.hasOwn(todoTools, name) ? todoTools[name]?.(input) : undefined;
    const changed = files.filter(({ action }) => action !== "read").map(({ path }) => path);
    const target = changed.join(", ") || targetOf(input);
    return {
      type: "toolCall",
      at,
      id,
      name,
      target,
      input,
      ...(files.length > 0 && { files }),
      ...(checkouts.length > 0 && { checkouts }),
      ...(todos && { todos }),
    };
  };
}
