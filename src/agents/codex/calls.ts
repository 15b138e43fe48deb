// Joins each of Codex's calls to its outcome, for the readers that ask for text.
import type { FileUse, RecordedChange, ToolCall } from "../../model/conversation";
import { SECOND } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { recordIn } from "../../transcripts/json-record";
import { asCount, asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { type Run, runIn, saysItFailed } from "./outcome";
import { requestsIn } from "./script";
import { type CodexState, MAX_OPEN_CALLS } from "./state";
import { toolCall } from "./tools";

const RUN_TYPES: unknown[] = [
  ...["CommandExecution", "FileChange", "McpToolCall", "DynamicToolCall", "CollabAgentToolCall"],
  ...["exec_command_end", "patch_apply_end", "mcp_tool_call_end"],
];
const ESCALATION = /sandbox_permissions\W+require_escalated|with_escalated_permissions\W+true/;
/** How Codex marks what the user typed among the answers to a question. */
const NOTE = "user_note: ";

/** Kept only by a reader of text, and so never saved. */
interface PendingCall {
  id: string;
  hasFailed: boolean;
  recorded?: RecordedChange[];
  script?: {
    at: number;
    /** The commands and paths that it names. */
    subjects: string[];
    /** The files that its commands and patches have used since its last output. */
    files: FileUse[];
    /** The id that Codex gives a script that is still running when its call returns. A later `wait` call names it. */
    cell?: string;
  };
}

const jsonIn = (text: string) => asFields(recordIn(Buffer.from(text)));

function nameOf({ type, name, namespace }: Fields): string {
  const server = asText(namespace)?.replace(/__$/, "");
  // Only functions have names. A `local_shell_call` is Codex's `shell` tool under another type.
  const own = asText(name) ?? String(type).replace(/^local_|_call$/g, "");
  return server?.startsWith("mcp__") ? `${server}__${own}` : own;
}

function callIn(item: Fields, id: string, at: number | null): ToolCall {
  const { input, arguments: args, action, revised_prompt: prompt } = item;
  const [name, json] = [nameOf(item), asText(args)];
  const call = toolCall(at, id, name, input ?? (json === undefined ? (args ?? action ?? prompt) : jsonIn(json)));
  const isEscalated = ESCALATION.test(asText(input) ?? json ?? "");
  const asks = name === "request_user_input" ? "question" : isEscalated ? "escalation" : undefined;
  // A response's `token_count` is written after its tools finish.
  return { ...call, asks, precedesTurn: true };
}

function notesIn(output: string): string[] {
  if (!output.startsWith('{"answers":')) return [];
  return asList(Object.values(asFields(jsonIn(output)?.["answers"]) ?? {}))
    .flatMap(({ answers }) => answers)
    .flatMap((answer) => (typeof answer === "string" && answer.startsWith(NOTE) ? answer.slice(NOTE.length) : []));
}

export class CodexCalls {
  readonly #pending: PendingCall[];

  constructor(
    private readonly state: CodexState & { pendingCalls?: PendingCall[] },
    private readonly output: DecoderOutput,
  ) {
    state.pendingCalls ??= [];
    this.#pending = state.pendingCalls;
  }

  call(item: Fields, id: string, at: number | null): void {
    const call = callIn(item, id, at);
    const pending: PendingCall = { id, hasFailed: false };
    if (call.name === "exec" && typeof call.input === "string") {
      const { commands, files, checkouts } = requestsIn(call.input);
      const changed = files.filter(({ action }) => action !== "read").map(({ path }) => path);
      call.target = changed.join(", ") || commands.join("; ") || call.target;
      if (files.length > 0) call.files = files;
      if (checkouts.length > 0) call.checkouts = checkouts;
      pending.script = { at: at ?? 0, subjects: [...commands, ...changed], files: [] };
    }
    const cell = call.name === "wait" && asFields(call.input)?.["cell_id"];
    const awaited = cell ? this.#pending.find(({ script }) => script?.cell === cell) : undefined;
    if (awaited) awaited.id = id;
    else if (this.#pending.push(pending) > MAX_OPEN_CALLS) this.#pending.shift();
    this.output.emit(call);
  }

  hostedCall(item: Fields, at: number | null): void {
    const callId = `line ${this.output.line}`;
    const isError = item["status"] === "failed";
    this.output.emit(callIn(item, callId, at));
    this.output.emit({ type: "toolResult", at, callId, text: "", isError, precedesTurn: true });
  }

  /** Call for every event. Those that say how a command, patch or MCP call ended are noted on their pending call. */
  noteEvent(event: Fields): void {
    const record = asFields(event["item"]) ?? event;
    if (!RUN_TYPES.includes(record["type"]) || record["source"] === "user_shell") return;
    const run = runIn(record);
    const call = this.#pending.findLast(({ id }) => id === run.id) ?? this.#scriptOf(run, event);
    if (!call) return;
    call.hasFailed ||= run.hasFailed;
    if (run.recorded.length > 0) call.recorded = [...(call.recorded ?? []), ...run.recorded];
    if (call.script) call.script.files = [...call.script.files, ...run.files];
  }

  /**
   * Guesses which open script made a run, since Codex does not record that. A run that began before a script is not its
   * own.
   */
  #scriptOf({ subjects }: Run, event: Fields): PendingCall | undefined {
    const startedAt = asCount(event["started_at_ms"]) || Number.POSITIVE_INFINITY;
    const scripts = this.#pending.filter(({ script }) => script && script.at < startedAt + SECOND);
    const isOfRun = (named: string) => subjects.some((subject) => subject.endsWith(named));
    return scripts.findLast(({ script }) => script?.subjects.some(isOfRun)) ?? scripts.at(-1);
  }

  result(item: Fields, callId: string, at: number | null): void {
    const { state, output } = this;
    const text = item["tools"] ? JSON.stringify(item["tools"]) : textIn(item["output"]);
    const index = this.#pending.findLastIndex(({ id }) => id === callId);
    const [{ hasFailed = false, recorded, script } = {} as Partial<PendingCall>] =
      index < 0 ? [] : this.#pending.splice(index, 1);
    const [, cell] = /^Script running with cell ID (\S+)/.exec(text) ?? [];
    if (script && cell) this.#pending.push({ id: "", hasFailed: false, script: { ...script, files: [], cell } });

    const isError = hasFailed || saysItFailed(text);
    const files = state.recordsRuns ? script?.files : undefined;
    output.emit({
      type: "toolResult",
      at,
      callId,
      text,
      isError,
      precedesTurn: state.awaitsCount,
      ...(files && { files }),
      ...(recorded && { recorded }),
    });
    for (const note of notesIn(text)) output.emit({ type: "prompt", at, text: note, title: "" });
  }
}
