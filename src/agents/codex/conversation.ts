// The text in Codex's records, for the readers that ask for it.
import type { ConversationEvent } from "../../model/conversation";
import { recordIn } from "../../sources/json-record";
import { asFields, asText, type Fields, textIn } from "../fields";
import { toolCall } from "../tool-calls";

/** Editor front ends put the open files before what the user typed, and end that with a heading. */
export const REQUEST_HEADING = /^## My request\b.*$/m;

/** The default model runs a command from a line of JavaScript. */
const COMMAND_IN_SCRIPT = /\bexec_command\(\{[^}]*?["']?cmd["']?:\s*("(?:[^"\\]|\\.)*")/;

export function callIn(item: Fields, at: number | null): ConversationEvent {
  const [name, script, json] = [asText(item["name"]) ?? "", asText(item["input"]), asText(item["arguments"])];
  const namespace = asText(item["namespace"])?.replace(/__$/, "");
  const fullName = namespace?.startsWith("mcp__") ? `${namespace}__${name}` : name;
  const call = toolCall(at, asText(item["call_id"]) ?? "", fullName, script ?? recordIn(Buffer.from(json ?? "")));
  const [, command] = COMMAND_IN_SCRIPT.exec(script ?? "") ?? [];
  const target = command ? asText(asFields(recordIn(Buffer.from(`{"cmd":${command}}`)))?.["cmd"]) : undefined;
  const isEscalated = /sandbox_permissions\W+require_escalated|with_escalated_permissions\W+true/.test(
    script ?? json ?? "",
  );
  const asks = name === "request_user_input" ? "question" : isEscalated ? "escalation" : undefined;
  // A response's `token_count` is written after its tools finish.
  return { ...call, target: target ?? call.target, asks, precedesTurn: true };
}

export function resultIn(item: Fields, at: number | null, precedesTurn: boolean): ConversationEvent {
  const callId = asText(item["call_id"]) ?? "";
  return { type: "toolResult", at, callId, text: textIn(item["output"]), isError: false, precedesTurn };
}

export function failureIn(error: Fields, at: number | null): ConversationEvent {
  const limit = error["codex_error_info"] === "usage_limit_exceeded" ? { resetsAt: null } : undefined;
  return { type: "failure", at, text: asText(error["message"]) ?? null, limit };
}
