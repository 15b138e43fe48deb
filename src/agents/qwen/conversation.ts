// The messages in Qwen Code's rows. They are lists of parts, as in the Gemini API.
import type { ConversationEvent, ToolCall, ToolResult } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { IMAGE, injected, injectedIfText, SUMMARY } from "../shared/injected";
import { changeOnDisplay } from "../shared/recorded-changes";
import { ASKING_TOOLS, toolCall } from "./tools";

/** Opens a part that Qwen Code appends to a prompt: the files and resources that it mentions, or a hook's text. */
const APPENDED = /^\s*(?:--- Content from |<qwen:user-prompt-submit-context>)/;

const partsOf = (message: unknown): Fields[] => asList(asFields(message)?.["parts"]);

/** A message's text, without the model's thoughts. */
export const wordsIn = (message: unknown): string => textIn(partsOf(message).filter(({ thought }) => !thought));

/** What the user typed in a row, and what was appended to it. */
export function splitPrompt(row: Fields): { typed: string; appended: Fields[] } {
  const parts = partsOf(row["message"]);
  const end = parts.findIndex(({ text }, index) => index > 0 && APPENDED.test(asText(text) ?? ""));
  const appended = end < 0 ? [] : parts.splice(end);
  return { typed: asText(asFields(row["systemPayload"])?.["displayText"]) || textIn(parts), appended };
}

export const appendedIn = (parts: Fields[], at: number | null): ConversationEvent[] =>
  injectedIfText(at, "other", "Added to the prompt", textIn(parts));

const questionText = ({ question, options }: Fields): string =>
  [
    asText(question),
    ...asList(options).map(
      ({ label, description }) => `- ${[...new Set([label, description])].filter(asText).join(": ")}`,
    ),
  ].join("\n");

/** A question or plan is taken out of the call's input, so that it is shown and found once. */
export function withWhatItSays(call: ToolCall): ConversationEvent[] {
  const { plan, questions, ...input } = asFields(call.input) ?? {};
  const text = call.asks && (asText(plan) ?? asList(questions).map(questionText).join("\n\n"));
  return text
    ? [
        { type: "replyText", at: call.at, text, isPlan: call.asks === "plan" },
        { ...call, input },
      ]
    : [call];
}

/** The user's answers are taken out of the result, so that they are shown and found once. */
export function withAnswers(result: ToolResult, row: Fields): SessionEvent[] {
  const answers = asList(asFields(asFields(row["toolCallResult"])?.["resultDisplay"])?.["answers"]);
  const text = answers.flatMap(({ answer }) => asText(answer) || []).join("\n\n");
  if (!text) return [result];
  return [
    { ...result, text: result.text.split("\n", 1).join() },
    { type: "prompt", at: result.at, text, isAside: true },
  ];
}

export function callsIn(row: Fields, at: number | null): ToolCall[] {
  return partsOf(row["message"]).flatMap((part) => {
    const call = asFields(part["functionCall"]);
    const name = asText(call?.["name"]) ?? "";
    return call ? { ...toolCall(at, asText(call["id"]) ?? "", name, call["args"]), asks: ASKING_TOOLS.get(name) } : [];
  });
}

export function resultsIn(row: Fields, at: number | null): ToolResult[] {
  const { status, resultDisplay } = asFields(row["toolCallResult"]) ?? {};
  const subagent = asText(asFields(resultDisplay)?.["subagentName"]);
  return partsOf(row["message"]).flatMap((part) => {
    const result = asFields(part["functionResponse"]);
    if (!result) return [];
    const { output, error } = asFields(result["response"]) ?? {};
    const [callId, text] = [asText(result["id"]) ?? "", asText(output ?? error) ?? ""];
    const subagentId = subagent && `${subagent}-${callId}`;
    const isError = error !== undefined || status === "error" || status === "cancelled";
    return {
      type: "toolResult",
      at,
      callId,
      text,
      isError,
      subagentId,
      recorded: changeOnDisplay(resultDisplay, text),
    };
  });
}

/** The images that the user attached, or that a tool returned. */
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
