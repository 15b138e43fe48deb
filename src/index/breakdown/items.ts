// Names and weighs what an event puts into the context.
import { KIND_TITLES, mcpServersIn, type PartKind } from "../../model/breakdown";
import type { Injected, ToolCall, ToolResult } from "../../model/conversation";
import { label } from "../../model/text";
import type { Item } from "./steps";
import { weigh } from "./weight";

const MAX_OPEN_CALLS = 1000;
const MAX_CALL_KEY = 1000;
/** What a message costs beside its text. */
const FRAMING_WEIGHT = 4;
/** A command says what it does without the name of the tool that ran it. */
const RUNS_COMMANDS = /^(!|bash|powershell|exec|exec_command|(run_|local_)?shell(_command)?)$/i;

/** A copy, since a slice of a text keeps all of it in memory. */
const nameFrom = (text: string | null) => Buffer.from(label(text) ?? "").toString();

export function itemOf(kind: PartKind, name: string, text: string, line: number): Item {
  const weight = weigh(text) + FRAMING_WEIGHT;
  return { type: "item", kind, name: nameFrom(name) || KIND_TITLES[kind], line, weight };
}

/** A system prompt's name must outlast a change to its text, for the newer one to replace it. */
export const injectedItem = ({ kind, name, text }: Injected, line: number): Item =>
  itemOf(kind, name ?? (kind === "system" || kind === "summary" ? "" : text), text, line);

/** Names each result after its call. */
export class ToolUses {
  /** The MCP servers that have been called. */
  readonly servers = new Set<string>();
  readonly #open = new Map<string, Pick<Item, "name" | "call">>();

  call({ id, name, target, input, files = [] }: ToolCall, line: number): Item {
    const text = typeof input === "string" ? input : (JSON.stringify(input) ?? "");
    for (const server of mcpServersIn(typeof input === "string" ? `${name} ${input}` : name))
      this.servers.add(nameFrom(server));
    // A command's description is worded anew each time.
    const request = text.replace(/,?"description":"(?:[^"\\]|\\.){0,200}"/, "");
    const key = request.length <= MAX_CALL_KEY ? `${name} ${request}` : `${line} ${id}`;
    const [file] = files.length === 1 ? files : [];
    const fileRead = file?.action === "read" ? nameFrom(file.path) : undefined;
    const subject = target?.slice(0, MAX_CALL_KEY) ?? "";
    const item = itemOf("reply", `${name} ${subject}`, `${name} ${text}`, line);
    const resultName = fileRead ?? (subject && RUNS_COMMANDS.test(name) ? nameFrom(subject) : item.name);
    this.#open.set(id, { name: resultName, call: { key, fileRead } });
    const [oldest] = this.#open.keys();
    if (this.#open.size > MAX_OPEN_CALLS && oldest !== undefined) this.#open.delete(oldest);
    return item;
  }

  result({ callId, text }: ToolResult, line: number): Item {
    const item = { ...itemOf("toolResult", "Tool result", text, line), ...this.#open.get(callId) };
    this.#open.delete(callId);
    return item;
  }
}
