// The text in Copilot CLI's records, for the readers that ask for it.
import type { ConversationEvent, ToolCall } from "../../model/conversation";
import { asFields, asList, asText, type Fields } from "../fields";
import { injectedIfText, SUMMARY, SYSTEM_PROMPT } from "../injected";
import { toolCall } from "../tool-calls";

export const SUBAGENT_TOOL = "task";
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["ask_user", "question"],
  ["exit_plan_mode", "plan"],
]);

/** A `rate_limit` can also be a provider's passing refusal. Those of the user's plan have codes such as these. */
const PLAN_LIMIT_CODE = /^user_\w+_rate_limited$/;

/** A prompt that a skill or the autopilot made, unlike one that the user or a parent agent gave. */
export const isInjected = (message: Fields): boolean =>
  message["isAutopilotContinuation"] === true || /^(skill|system)\b/.test(asText(message["source"]) ?? "");

function callIn(request: Fields, name: unknown, at: number | null): ToolCall {
  const call = toolCall(at, asText(request["toolCallId"]) ?? "", asText(name) ?? "", request["arguments"]);
  if (name === SUBAGENT_TOOL) return { ...call, runsSubagent: true };
  const [asks, input] = [ASKING_TOOLS.get(name), asFields(call.input)];
  return asks ? { ...call, asks, target: asText(input?.["message"] ?? input?.["summary"]) ?? call.target } : call;
}

export function resultIn(data: Fields, at: number | null, subagentId: string | undefined): ConversationEvent {
  const text = asText(asFields(data["result"])?.["content"] ?? asFields(data["error"])?.["message"]) ?? "";
  const callId = asText(data["toolCallId"]) ?? "";
  return { type: "toolResult", at, callId, text, isError: data["success"] === false, subagentId };
}

/** The events that follow from one record alone. */
export function textIn(type: unknown, data: Fields, at: number | null): ConversationEvent[] {
  switch (type) {
    case "assistant.message": {
      const text = asText(data["content"]);
      const calls = asList(data["toolRequests"]).map((request) => callIn(request, request["name"], at));
      return text ? [{ type: "replyText", at, text }, ...calls] : calls;
    }
    case "session.task_complete": {
      // The autopilot's last words are the input of a tool.
      const text = asText(data["summary"]);
      return text ? [{ type: "replyText", at, text }] : [];
    }
    case "tool.user_requested":
      return [callIn(data, data["toolName"], at)];
    case "user.message":
      if (!isInjected(data)) return [];
      return injectedIfText(
        at,
        /^skill/.test(asText(data["source"]) ?? "") ? "skills" : "other",
        data["source"],
        data["content"],
      );
    case "system.message":
      return injectedIfText(at, "system", SYSTEM_PROMPT, data["content"]);
    case "skill.invoked":
      return injectedIfText(at, "skills", data["name"], data["content"]);
    case "system.notification":
      return injectedIfText(at, "other", "notification", data["content"]);
    case "session.compaction_complete":
      return data["success"] === true ? injectedIfText(at, "summary", SUMMARY, data["summaryContent"]) : [];
    case "session.error": {
      const isLimit = data["errorType"] === "quota" || PLAN_LIMIT_CODE.test(asText(data["errorCode"]) ?? "");
      const limit = isLimit ? { resetsAt: null } : undefined;
      return [{ type: "failure", at, text: asText(data["message"]) ?? null, limit }];
    }
    case "subagent.failed":
      return [{ type: "failure", at, text: asText(data["error"]) ?? null }];
    default:
      return [];
  }
}
