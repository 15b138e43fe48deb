// The text in Claude Code's rows, for the readers that ask for it.
import type { ConversationEvent, ToolCall } from "../../model/conversation";
import { fromEpochSeconds, SECOND } from "../../model/time";
import { asCount, asFields, asList, asText, type Fields, textIn } from "../fields";
import { toolCall } from "../tool-calls";

const ASKING_TOOLS = new Map<string, ToolCall["asks"]>([
  ["AskUserQuestion", "question"],
  ["ExitPlanMode", "plan"],
]);

const SUBAGENT_TOOLS = ["Agent", "Task"];

export function blocksOf(row: Fields): Fields[] {
  const content = asFields(row["message"])?.["content"];
  return typeof content === "string" ? [{ type: "text", text: content }] : asList(content);
}

export function replyContent(row: Fields, at: number | null): ConversationEvent[] {
  return blocksOf(row).flatMap((block): ConversationEvent[] => {
    const text = asText(block["text"]);
    if (block["type"] === "text" && text) return [{ type: "replyText", at, text }];
    if (block["type"] !== "tool_use") return [];
    const name = asText(block["name"]) ?? "";
    const call = toolCall(at, asText(block["id"]) ?? "", name, block["input"]);
    return [{ ...call, asks: ASKING_TOOLS.get(name), runsSubagent: SUBAGENT_TOOLS.includes(name) }];
  });
}

export function toolResults(row: Fields, at: number | null): ConversationEvent[] {
  const details = asFields(row["toolUseResult"]);
  return blocksOf(row)
    .filter(({ type }) => type === "tool_result")
    .map((block) => ({
      type: "toolResult",
      at,
      callId: asText(block["tool_use_id"]) ?? "",
      text: textIn(block["content"]),
      isError: block["is_error"] === true,
      subagentId: asText(details?.["agentId"]),
      wakesAt: fromEpochSeconds(asCount(details?.["scheduledFor"]) / SECOND) ?? undefined,
    }));
}

/** An error is a reply that Claude Code makes up itself. */
export function failureIn(row: Fields, at: number | null): ConversationEvent[] {
  if (row["isApiErrorMessage"] !== true) return [];
  const text = textIn(blocksOf(row)) || null;
  const resetsAt = fromEpochSeconds(asFields(row["quotaLimits"])?.["resetsAt"]);
  // Versions before `apiError` say so only in the message, which is the agent's own and no model's prose.
  const isLimit =
    row["apiError"] === "usage_limit_reached" || /^(You.ve hit your .*limit|Claude AI usage limit)/.test(text ?? "");
  return [{ type: "failure", at, text, limit: isLimit ? { resetsAt } : undefined }];
}
