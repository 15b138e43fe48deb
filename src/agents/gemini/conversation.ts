// The text in Gemini CLI's records.
import type { ConversationEvent, ToolCall } from "../../model/conversation";
import { asFields, asList, asText } from "../fields";
import type { Call, Content } from "./records";

export const ASKING_TOOLS = new Map<string, ToolCall["asks"]>([
  ["ask_user", "question"],
  ["exit_plan_mode", "plan"],
]);

export const wordsIn = (content: Content): string =>
  content
    .map((part) => part.text ?? "")
    .join("")
    .trim();

export function resultIn({ id = "", timestamp: at, status, result }: Call): ConversationEvent {
  const responses = asList(result).map((part) => asFields(asFields(part["functionResponse"])?.["response"]));
  const text = responses.flatMap((response) => asText(response?.["output"] ?? response?.["error"]) ?? []).join("\n");
  return { type: "toolResult", at, callId: id, text, isError: status !== "success" };
}

export function failureIn(text: string, at: number | null): ConversationEvent {
  const isLimit = /exhausted your (daily quota|capacity)|usage limit reached/i.test(text);
  return { type: "failure", at, text: text || null, limit: isLimit ? { resetsAt: null } : undefined };
}
