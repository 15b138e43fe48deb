// What an assistant message says of what the session is doing.
import { type ActivityState, IDLE, IN_TOOL, WORKING } from "../../../model/facts";
import { label } from "../../../model/text";
import { asFields, asText, type Fields } from "../../shared/fields";
import { asTime } from "../fields";
import { ASKING_TOOLS } from "../tools";

const WAITING_FOR = { question: "question", plan: "plan approval" };
/** These end the turn, although the reply still says `tool-calls`. A refusal with feedback does not. */
const REFUSALS = ["The user rejected permission to use this specific tool call.", "The user dismissed this question"];

export function activityOf(reply: Fields, isCompleted: boolean, parts: Fields[]): ActivityState {
  const tools = parts.flatMap((part) => (part["type"] === "tool" ? { name: part["tool"], state: stateOf(part) } : []));
  if (isCompleted) {
    const goesOn = ["tool-calls", "unknown"].includes(asText(reply["finish"]) ?? "") && !reply["error"];
    const isRefused = tools.some(({ state }) => REFUSALS.some((words) => asText(state["error"])?.endsWith(words)));
    return goesOn && !isRefused ? WORKING : IDLE;
  }
  const running = tools.filter(({ state }) => state["status"] === "running");
  const [wants] = running.flatMap(({ name }) => ASKING_TOOLS.get(name) ?? []);
  if (wants) return { state: "waiting", detail: WAITING_FOR[wants], wants };
  return running.length > 0 ? IN_TOOL : WORKING;
}

/** Whether a prompt's part is text that the user typed. */
export function isTyped(part: unknown): boolean {
  const { type, text, ignored, synthetic } = asFields(part) ?? {};
  return type === "text" && !ignored && !synthetic && label(asText(text)) !== null;
}

export const stateOf = (part: Fields): Fields => asFields(part["state"]) ?? {};

/** When a part began and ended, as far as it says. */
export function timesOf(part: Fields): { start: number | null; end: number | null } {
  const time = asFields(part["time"] ?? stateOf(part)["time"]);
  return { start: asTime(time?.["start"]), end: asTime(time?.["end"]) };
}
