// The text in Copilot CLI's records, for the readers that ask for it.
import type { ConversationEvent, ToolCall } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { asFields, asList, asText, type Fields } from "../shared/fields";
import { IMAGE, injected, injectedIfText, SUMMARY, SYSTEM_PROMPT } from "../shared/injected";
import { changesInDiff } from "../shared/recorded-changes";
import { ASKING_TOOLS, SUBAGENT_TOOL, toolCall } from "./tools";

/** A `rate_limit` can also be a provider's passing refusal. Those of the user's plan have codes such as these. */
const PLAN_LIMIT_CODE = /^user_\w+_rate_limited$/;

/** What precedes the user's own words in the result of a question, and of a call that they refused. */
const ANSWER = /^User (?:responded|selected):\s*/;
const REFUSAL = /^The user rejected this tool call\. User feedback:\s*/;
/** A command that fails is still a `success` of its tool. Early versions give its code only in this line. */
const FAILED_COMMAND = /<(?:shellId: \S+ completed|exited) with exit code -?[1-9]\d*>\s*$/;

/** A prompt that a skill or the autopilot made, unlike one that the user or a parent agent gave. */
const isInjected = (message: Fields): boolean =>
  message["isAutopilotContinuation"] === true || /^(skill|system)\b/.test(asText(message["source"]) ?? "");

const isImage = ({ mimeType }: Fields): boolean => asText(mimeType)?.startsWith("image/") === true;

const aside = (text: string | undefined, at: number | null): SessionEvent[] =>
  text ? [{ type: "prompt", at, text, isAside: true }] : [];

export function promptIn(message: Fields, at: number | null): SessionEvent[] {
  if (isInjected(message)) return [];
  const text = asText(message["content"]);
  if (text) return [{ type: "prompt", at, text }];
  const attached = asList(message["attachments"]).map((item) => (isImage(item) ? "[Image]" : "[Attachment]"));
  return aside(attached.join(" "), at);
}

/** A question or plan is taken out of the call's input, so that it is shown and found once. */
function callIn(request: Fields, at: number | null): ConversationEvent[] {
  const { name } = request;
  const call = toolCall(at, asText(request["toolCallId"]) ?? "", asText(name) ?? "", request["arguments"]);
  if (name === SUBAGENT_TOOL) return [{ ...call, runsSubagent: true }];
  const asks = ASKING_TOOLS.get(name);
  if (!asks) return [call];
  const { message, question, summary, ...input } = asFields(call.input) ?? {};
  const text = asText(message ?? question ?? summary);
  const asking: ToolCall = { ...call, asks, input, target: text ?? call.target };
  return text ? [{ type: "replyText", at, text, isPlan: asks === "plan" }, asking] : [asking];
}

/** The result, and then what the user typed into it. `isAnswer` is set if the call was a question. */
export function resultIn(
  data: Fields,
  at: number | null,
  subagentId: string | undefined,
  isAnswer: boolean,
): SessionEvent[] {
  const whole = asText(asFields(data["result"])?.["content"] ?? asFields(data["error"])?.["message"]) ?? "";
  const hasFailed = data["success"] === false;
  const isError =
    hasFailed || Boolean(asFields(data["shellExecution"])?.["exitCode"]) || FAILED_COMMAND.test(whole.slice(-100));
  const [text = whole] = (hasFailed ? REFUSAL.exec(whole) : isAnswer && ANSWER.exec(whole)) || [];
  const callId = asText(data["toolCallId"]) ?? "";
  const recorded = changesInDiff(asFields(data["result"])?.["detailedContent"]);
  return [
    { type: "toolResult", at, callId, text, isError, subagentId, recorded },
    ...aside(whole.slice(text.length), at),
  ];
}

/** A `!` command is the user's words. Its call keeps only the result and the outcome. */
function userCallIn(data: Fields, at: number | null): SessionEvent[] {
  const command = asText(asFields(data["arguments"])?.["command"]);
  const call = toolCall(
    at,
    asText(data["toolCallId"]) ?? "",
    asText(data["toolName"]) ?? "",
    command ? {} : data["arguments"],
  );
  return [...aside(command && `!${command}`, at), call];
}

function attachmentsIn(message: Fields, at: number | null): ConversationEvent[] {
  return asList(message["attachments"]).flatMap((item) =>
    isImage(item) ? injected(IMAGE, at) : injectedIfText(at, "other", item["displayName"], item["text"]),
  );
}

/** The events that follow from one record alone. */
export function textIn(type: unknown, data: Fields, at: number | null): SessionEvent[] {
  switch (type) {
    case "assistant.message": {
      const text = asText(data["content"]);
      const calls = asList(data["toolRequests"]).flatMap((request) => callIn(request, at));
      return text ? [{ type: "replyText", at, text }, ...calls] : calls;
    }
    case "session.task_complete": {
      // The autopilot's last words are the input of a tool.
      const text = asText(data["summary"]);
      return text ? [{ type: "replyText", at, text }] : [];
    }
    case "tool.user_requested":
      return userCallIn(data, at);
    case "human_response.recorded":
      // What the user said against a plan. An answer is read from its call's result, which every version has.
      return aside(asText(asFields(data["response"])?.["feedback"]), at);
    case "user.message":
      if (!isInjected(data)) return attachmentsIn(data, at);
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
    case "skill.invoked_ref":
      return [{ type: "injected", at, kind: "skills", name: asText(data["name"]) ?? null, text: "" }];
    case "session.mode_notice_delivered":
      return injectedIfText(at, "other", "mode", data["content"]);
    case "session.context_cleared":
      return injectedIfText(at, "summary", SUMMARY, data["initialMessage"]);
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
