// The text in Gemini CLI's records.
import type { ConversationEvent } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { recordIn } from "../../transcripts/json-record";
import { asFields, asList, asText } from "../shared/fields";
import { type Addition, IMAGE, SUMMARY } from "../shared/injected";
import { changeOnDisplay } from "../shared/recorded-changes";
import type { Call, Content, Message } from "./records";

/** What Gemini CLI writes in the model's name, so that the turns of its history alternate. */
export const CANNED_REPLIES = [
  "Got it. Thanks for the additional context!",
  "[The previous response was interrupted before it completed.]",
];
const SNAPSHOT = /^<state_snapshot>|<\/state_snapshot>$/;
const SHELL_COMMAND = /^I ran the following shell command:\n```sh\n(.*?)\n```\n/s;
/** What it writes in the user's name to keep the model going. `displayContent` then repeats the last prompt. */
const NUDGE = /^(Please continue\.$|System: )/;
const SLASH_COMMAND = /^[/?]\w*(\s|$)/;

export const wordsIn = (content: Content): string =>
  content
    .map((part) => (part.thought ? "" : (part.text ?? "")))
    .join("")
    .trim();

/** A message of type `user`, split into what the user typed and what Gemini CLI added. */
export interface UserMessage {
  kind: "prompt" | "summary" | "other";
  typed?: { text: string; title?: string };
  added?: Addition;
}

export function userMessageIn({ content = [], displayContent }: Message): UserMessage {
  const words = wordsIn(content);
  const other = (name: string, text = words): Addition => ({ kind: "other", name, text });
  if (words.startsWith("<session_context>")) return { kind: "other", added: other("Session context") };
  if (SNAPSHOT.test(words)) return { kind: "summary", added: { kind: "summary", name: SUMMARY, text: words } };
  if (content.some((part) => part.functionResponse)) return { kind: "prompt" };
  const command = SHELL_COMMAND.exec(words)?.[1]?.replace(/\\([\\`])/g, "$1");
  if (command)
    return { kind: "other", typed: { text: `!${command}`, title: "" }, added: other(`Output of !${command}`) };
  if (displayContent && NUDGE.test(words)) return { kind: "prompt", added: other("Request to go on") };

  const text = wordsIn(displayContent ?? content.filter((part) => !part.text?.startsWith("<hook_context>")));
  const rest = words.replace(text, "").trim();
  const hasImage = content.some((part) => part.inlineData);
  const added = rest ? other("Added to the prompt", rest) : hasImage && IMAGE;
  // A command with no `displayContent` is housekeeping. One that has it was expanded into a prompt.
  const isTitle = text && (displayContent || !SLASH_COMMAND.test(text));
  const typed = isTitle ? { text } : (text || hasImage) && { text: text || "[Image]", title: "" };
  return { kind: "prompt", ...(typed && { typed }), ...(added && { added }) };
}

/** What the user typed in answer to a call: feedback on a plan, or an answer that was not among the options. */
function typedInAnswer({ name, args }: Call, output: string): string[] {
  if (name === "exit_plan_mode")
    return /^Plan rejected\. User feedback: (.+)\n\nThe plan is stored at/s.exec(output)?.slice(1) ?? [];
  if (name !== "ask_user") return [];
  const options = asList(asFields(args)?.["questions"]).flatMap(({ options }) => asList(options));
  const offered = ["Yes", "No", ...options.map(({ label }) => label)];
  const isChosen = (answer: string) =>
    offered.includes(answer) || answer.split(", ").every((choice) => offered.includes(choice));
  const answers = Object.values(asFields(asFields(recordIn(Buffer.from(output)))?.["answers"]) ?? {});
  return answers.filter((answer): answer is string => typeof answer === "string" && answer !== "" && !isChosen(answer));
}

export function eventsOfResult(call: Call): SessionEvent[] {
  const { id = "", name, timestamp: at, status, result } = call;
  const responses = asList(result).map((part) => asFields(asFields(part["functionResponse"])?.["response"]));
  const text = responses.flatMap((response) => asText(response?.["output"] ?? response?.["error"]) ?? []).join("\n");
  // A command that ran is a success to Gemini CLI, whatever its exit code.
  const isError = status !== "success" || (name === "run_shell_command" && /^Exit Code: [1-9]/m.test(text));
  return [
    { type: "toolResult", at, callId: id, text, isError, recorded: changeOnDisplay(call.resultDisplay, text) },
    ...typedInAnswer(call, text).map((typed): SessionEvent => ({ type: "prompt", at, text: typed, title: "" })),
  ];
}

export function failureIn(text: string, at: number | null): ConversationEvent {
  const isLimit = /exhausted your (daily quota|capacity)|usage limit reached/i.test(text);
  return { type: "failure", at, text: text || null, limit: isLimit ? { resetsAt: null } : undefined };
}
