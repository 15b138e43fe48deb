// A `user` row is often not the user's: Claude Code and its front ends put their own text there, in wrappers.

import { type ActivityState, IDLE, INTERRUPTED, WORKING } from "../../model/facts";
import { asFields, asText, type Fields } from "../shared/fields";
import { tagIn } from "../shared/injected";

const WRAPPED = /^\s*(<(command-|local-command-|bash-|task-notification|system-reminder|ide_)|\[Request interrupted)/;
const BACK_AT_THE_PROMPT = /^\s*<(command-name|local-command-|bash-stdout)/;
const INTERRUPTION = /^\s*\[Request interrupted/;
/** The built-in commands whose argument is a request. The others are housekeeping. */
const ASKING_COMMANDS = ["/goal", "/plan"];
const PLAN_OPENING = "Implement the following plan:";

export interface Prompt {
  text: string;
  title?: string | undefined;
  isAside?: boolean | undefined;
}

/** The command as it was typed, if this is the text of one. */
export function commandIn(text: string): string | undefined {
  const name = /^\s*<command-/.test(text) ? tagIn(text, "command-name") : undefined;
  return name && `${name.startsWith("/") ? "" : "/"}${name} ${tagIn(text, "command-args") ?? ""}`.trim();
}

export function shellCommandIn(text: string): string | undefined {
  const command = text.startsWith("<bash-input>") ? tagIn(text, "bash-input") : undefined;
  return command && `!${command}`;
}

/** Undefined if the user did not type this text, or it is only the name of a built-in command. */
export function promptIn(text: string): Prompt | undefined {
  const command = commandIn(text);
  if (command) {
    // A skill's row has its message first, and a built-in command's has its name first.
    const isSkill = /^\s*<command-message>/.test(text);
    if (isSkill || ASKING_COMMANDS.some((name) => command.startsWith(`${name} `))) return { text: command };
    return command.includes(" ") ? { text: command, isAside: true } : undefined;
  }
  const shell = shellCommandIn(text);
  if (shell) return { text: shell, isAside: true };
  if (WRAPPED.test(text) || text.trim() === "") return undefined;
  if (text.startsWith(PLAN_OPENING)) {
    const plan = text.slice(PLAN_OPENING.length);
    return { text, title: /^#+ +(?:Plan: *)?(.+)/m.exec(plan)?.[1] ?? plan };
  }
  const [opening] = /^\s*<teammate-message[^>]*>/.exec(text) ?? [];
  if (opening) return { text: text.slice(opening.length).replaceAll("</teammate-message>", "").trim() };
  return text.startsWith("[Image #") ? { text, title: text.replace(/^(\[Image #\d+\]\s*)+(?=\S)/, "") } : { text };
}

export const textsIn = (blocks: Fields[]): string[] =>
  blocks.flatMap(({ type, text }) => (type === "text" && asText(text)) || []);

export const mayHoldPrompt = (row: Fields): boolean =>
  row["isMeta"] !== true &&
  row["isCompactSummary"] !== true &&
  asFields(row["origin"])?.["kind"] !== "task-notification";

const PLACEHOLDERS = new Map<unknown, string>([
  ["image", "[Image]"],
  ["document", "[Document]"],
]);

/** All that the user put in one message. */
export function promptAmong(blocks: Fields[]): Prompt | undefined {
  const prompts = textsIn(blocks).flatMap((text) => promptIn(text) ?? []);
  const text = prompts.map((prompt) => prompt.text).join("\n\n");
  const naming = prompts.find(({ isAside }) => !isAside);
  if (naming) return { text, title: naming.title ?? naming.text };
  const shown = text || blocks.flatMap(({ type }) => PLACEHOLDERS.get(type) ?? []).join(" ");
  return shown ? { text: shown, isAside: true } : undefined;
}

/** What the agent does after a row that holds these texts and no prompt. */
export function activityAfterTexts(texts: string[]): ActivityState {
  if (texts.some((text) => INTERRUPTION.test(text))) return INTERRUPTED;
  return texts.some((text) => BACK_AT_THE_PROMPT.test(text)) ? IDLE : WORKING;
}
