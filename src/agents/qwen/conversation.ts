// The messages in Qwen Code's rows. They are lists of parts, as in the Gemini API.
import type { ConversationEvent, ToolCall, ToolResult } from "../../model/conversation";
import { asFields, asList, asText, type Fields, textIn } from "../fields";
import { IMAGE, injected, SUMMARY } from "../injected";
import { toolCall } from "../tool-calls";

const ASKING_TOOLS = new Map<string, ToolCall["asks"]>([
  ["ask_user_question", "question"],
  ["exit_plan_mode", "plan"],
]);

const partsOf = (message: unknown): Fields[] => asList(asFields(message)?.["parts"]);

/** Without the model's thoughts. */
export const wordsIn = (message: unknown): string => textIn(partsOf(message).filter(({ thought }) => !thought));

export function callsIn(row: Fields, at: number | null): ToolCall[] {
  return partsOf(row["message"]).flatMap((part) => {
    const call = asFields(part["functionCall"]);
    const name = asText(call?.["name"]) ?? "";
    return call ? { ...toolCall(at, asText(call["id"]) ?? "", name, call["args"]), asks: ASKING_TOOLS.get(name) } : [];
  });
}

export function resultsIn(row: Fields, at: number | null): ToolResult[] {
  const subagent = asText(asFields(asFields(row["toolCallResult"])?.["resultDisplay"])?.["subagentName"]);
  return partsOf(row["message"]).flatMap((part) => {
    const result = asFields(part["functionResponse"]);
    if (!result) return [];
    const { output, error } = asFields(result["response"]) ?? {};
    const [callId, text] = [asText(result["id"]) ?? "", asText(output ?? error) ?? ""];
    const subagentId = subagent && `${subagent}-${callId}`;
    return { type: "toolResult", at, callId, text, isError: error !== undefined, subagentId };
  });
}

/** Those that the user attached, or that a tool returned. */
export function imagesIn(row: Fields, at: number | null): ConversationEvent[] {
  const parts = partsOf(row["message"]).flatMap((part) => [part, ...partsOf(part["functionResponse"])]);
  return parts.flatMap((part) => (part["inlineData"] ? injected(IMAGE, at) : []));
}

/** The new history begins with the summary. */
export function summaryIn(compression: Fields, at: number | null): ConversationEvent {
  const text = wordsIn(asList(compression["compressedHistory"])[0]);
  return { type: "injected", at, kind: "summary", name: SUMMARY, text };
}

export function failureIn(error: Fields, at: number | null): ConversationEvent {
  const text = asText(error["error_message"]) ?? null;
  const isLimit = error["status_code"] === 429 && /quota/i.test(text ?? "");
  return { type: "failure", at, text, limit: isLimit ? { resetsAt: null } : undefined };
}
