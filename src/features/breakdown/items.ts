// Names and weighs what an event puts into the context.

import type { Injected, ToolCall, ToolResult } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import type { TextEvent } from "../../model/text-events";
import { CallPairs } from "./call-pairs";
import { describeCall, describeInjected, keptLabel, keptPath, pathOfInjected } from "./labels";
import type { Item } from "./steps";
import { KIND_TITLES, type PartKind, type PartName } from "./types";
import { inputTextOf, weighEvent } from "./weight";

const MAX_CALL_KEY = 1000;
/** A command says what it does without the name of the tool that ran it. */
const RUNS_COMMANDS = /^(!|bash|powershell|exec|exec_command|(run_|local_)?shell(_command)?)$/i;

const fileName = (path: string): PartName => ({ name: path, path });

/** Named by how `text` begins. */
const itemOf = (kind: PartKind, text: string | null, event: TextEvent, line: number): Item => ({
  type: "item",
  kind,
  name: keptLabel(text) ?? KIND_TITLES[kind],
  line,
  weight: weighEvent(event),
});

export function messageItem(kind: "prompt" | "reply", text: string, event: TextEvent, line: number): Item {
  const item = itemOf(kind, text, event, line);
  return { ...item, subject: { name: kind === "prompt" ? "Prompt" : "Reply", target: item.name, isFile: false } };
}

export function injectedItem(event: Injected, line: number): Item {
  const { kind, name, text } = event;
  // A system prompt's name must outlast a change to its text, for the newer one to replace it.
  const item = itemOf(kind, name ?? (kind === "system" || kind === "summary" ? null : text), event, line);
  const path = pathOfInjected(event);
  return { ...item, ...(path && fileName(path)), subject: describeInjected(event) };
}

function callKeyOf({ id, name, input }: ToolCall, line: number): string {
  // A command's description is worded anew each time.
  const request = inputTextOf(input).replace(/,?"description":"(?:[^"\\]|\\.){0,200}"/, "");
  return request.length <= MAX_CALL_KEY ? `${name} ${request}` : `${line} ${id}`;
}

/** Names each result after its call. */
export class ToolUses {
  readonly #pairs = new CallPairs<PartName & Pick<Item, "callKey" | "subject">, Item>();

  see(event: SessionEvent): void {
    this.#pairs.see(event);
  }

  /** `earlyResult` is set if the result was recorded first. */
  call(event: ToolCall, line: number): { item: Item; earlyResult: Item | undefined } {
    const subject = describeCall(event);
    const { name: tool, target, isFile } = subject;
    const callName: PartName = {
      name: target ? `${tool} ${target}` : tool,
      ...(target && isFile && { tool, path: target }),
    };
    const [file] = event.files?.length === 1 ? event.files : [];
    let resultName = callName;
    if (file?.action === "read") resultName = fileName(keptPath(file.path));
    else if (target && !isFile && RUNS_COMMANDS.test(tool)) resultName = { name: target };

    const naming = { ...resultName, subject, callKey: callKeyOf(event, line) };
    const earlyResult = this.#pairs.addCall(event.id, naming);
    if (earlyResult) Object.assign(earlyResult, naming);
    return { item: { ...itemOf("reply", null, event, line), ...callName, subject }, earlyResult };
  }

  result(event: ToolResult, line: number): Item {
    const item = itemOf("toolResult", "Tool result", event, line);
    return Object.assign(item, this.#pairs.addResult(event.callId, item));
  }
}
