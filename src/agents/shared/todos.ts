import type { ToolCall } from "../../model/conversation";
import { asFields, asList, asText, type Fields } from "./fields";

const isDone = ({ status }: Fields) => ["completed", "cancelled", "deleted"].includes(asText(status) ?? "");

/** A call that gives the agent's whole to-do list: as a list of items with a status, or as Markdown. */
export function wholeTodoList(input: unknown): ToolCall["todos"] {
  const { todos, plan } = asFields(input) ?? {};
  const inMarkdown = [...(asText(todos) ?? "").matchAll(/^\s*[-*] \[([ xX])\] (.+)/gm)];
  const listed = asList(todos ?? plan).filter(({ status }) => status !== undefined);
  if (inMarkdown.length + listed.length === 0 && !Array.isArray(todos)) return undefined;
  return {
    isWholeList: true,
    todos: [
      ...inMarkdown.map(([, mark, text = ""]) => ({ text, isDone: mark !== " " })),
      ...listed.map((item) => ({
        text: asText(item["content"] ?? item["step"] ?? item["description"]) ?? "",
        isDone: isDone(item),
      })),
    ],
  };
}

/** A call that adds one item, or changes the one with its `taskId`. */
export function oneTodo(input: unknown): ToolCall["todos"] {
  const item = asFields(input) ?? {};
  const [text, number] = [asText(item["subject"]), Number(item["taskId"])];
  const todo = {
    ...(text && { text }),
    ...(number && { number }),
    ...(item["status"] !== undefined && { isDone: isDone(item) }),
  };
  return { isWholeList: false, todos: [todo] };
}
