// The text in Claude Code's rows, for the readers that ask for it.
import type { ConversationEvent } from "../../model/conversation";
import { asFields, asList, asText, type Fields, textIn } from "../fields";
import { toolCall } from "../tool-calls";

const blocksOf = (row: Fields) => asList(asFields(row["message"])?.["content"]);

export function replyContent(row: Fields, at: number | null): ConversationEvent[] {
  return blocksOf(row).flatMap((block): ConversationEvent[] => {
    const text = asText(block["text"]);
    if (block["type"] === "text" && text) return [{ type: "replyText", at, text }];
    if (block["type"] !== "tool_use") return [];
    return [toolCall(at, asText(block["id"]) ?? "", asText(block["name"]) ?? "", block["input"])];
  });
}

export function toolResults(row: Fields, at: number | null): ConversationEvent[] {
  return blocksOf(row)
    .filter(({ type }) => type === "tool_result")
    .map((block) => ({
      type: "toolResult",
      at,
      callId: asText(block["tool_use_id"]) ?? "",
      text: textIn(block["content"]),
      isError: block["is_error"] === true,
    }));
}
