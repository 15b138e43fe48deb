// The text in Codex's records, for the readers that ask for it.
import type { ConversationEvent } from "../../model/conversation";
import { recordIn } from "../../sources/json-record";
import { asText, type Fields, textIn } from "../fields";
import { toolCall } from "../tool-calls";

export function callIn(item: Fields, at: number | null): ConversationEvent {
  const input = asText(item["input"]) ?? recordIn(Buffer.from(asText(item["arguments"]) ?? ""));
  // A response's `token_count` is written after its tools finish.
  return { ...toolCall(at, asText(item["call_id"]) ?? "", asText(item["name"]) ?? "", input), precedesTurn: true };
}

export function resultIn(item: Fields, at: number | null, precedesTurn: boolean): ConversationEvent {
  const callId = asText(item["call_id"]) ?? "";
  return { type: "toolResult", at, callId, text: textIn(item["output"]), isError: false, precedesTurn };
}
