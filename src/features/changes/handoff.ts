// A brief with which any agent can carry on a session's work. It is put together from the transcript, with no model.
import type { Engine } from "../../engine/engine";
import { basesOf } from "../../index/bases";
import { linesText } from "../../model/change-words";
import type { Todo } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import type { Session } from "../../model/session";
import { oneLine, withoutControls, withoutTerminalCodes } from "../../model/text";
import { EventFollower } from "../../transcripts/event-follower";
import { Rewinds } from "../breakdown/rewinds";
import { RealPaths, shortPath } from "./disk";
import { readChanges } from "./read";
import type { ChangesCalls, FileChange } from "./types";

/** In UTF-8 bytes, which follow tokens better than characters do. The brief stays under 2,000 tokens at 2.5 bytes each. */
const BYTES = { task: 1000, instructions: 1100, instruction: 400, plan: 900, files: 600, reply: 900 };

/** Keeps the beginning, or with a negative length the end. */
function cut(text: string, length: number): string {
  const bytes = Buffer.from(withoutControls(withoutTerminalCodes(text)).trim());
  if (bytes.length <= Math.abs(length)) return bytes.toString();
  const part = (length < 0 ? bytes.subarray(length) : bytes.subarray(0, length)).toString().replaceAll("\uFFFD", "");
  return length < 0 ? `…${part}` : `${part}…`;
}

/** As many of the items as fit. */
function fitting(items: string[], bytes: number): string[] {
  let used = 0;
  return items.filter((item) => {
    used += Buffer.byteLength(item) + 3;
    return used <= bytes;
  });
}

type Entry = { line: number } & (
  | { kind: "prompt" | "plan" | "reply"; text: string }
  | { kind: "todos"; todos: Todo[]; isWholeList: boolean }
);

/** A shell command and housekeeping such as `/model opus` are not instructions. A skill with arguments is one. */
const isInstruction = (text: string, isAside = false): boolean =>
  !(isAside ? /^(!|\/[\w:-]+(\s|$))/ : /^(!|\/\S+\s*$)/).test(text);

class HandoffReducer {
  readonly #entries: Entry[] = [];
  readonly #rewinds = new Rewinds();

  add(event: SessionEvent, { line }: Position): void {
    const keep = (kind: "prompt" | "plan" | "reply", text: string, bytes: number) =>
      this.#entries.push({ line, kind, text: cut(text, bytes) });
    if (event.type === "rewind") this.#rewinds.add(event);
    if (event.type === "prompt" && isInstruction(event.text, event.isAside)) keep("prompt", event.text, BYTES.task);
    if (event.type === "replyText" && event.isPlan) keep("plan", event.text, BYTES.plan);
    else if (event.type === "replyText") keep("reply", event.text, -BYTES.reply);
    if (event.type !== "toolCall") return;
    if (event.asks === "plan" && event.target) keep("plan", event.target, BYTES.plan);
    if (event.todos) this.#entries.push({ line, kind: "todos", ...event.todos });
  }

  get entries(): Entry[] {
    return this.#entries.filter(({ line }) => !this.#rewinds.hasDropped(line));
  }
}

/** Empty if everything on the list is done. */
function openTodos(entries: Entry[]): string[] {
  const list: Todo[] = [];
  for (const entry of entries) {
    if (entry.kind !== "todos") continue;
    if (entry.isWholeList) list.length = 0;
    for (const todo of entry.todos) {
      const known = todo.number === undefined ? undefined : list[todo.number - 1];
      if (known) Object.assign(known, todo);
      else if (todo.number === undefined) list.push({ ...todo });
    }
  }
  return list.flatMap(({ text, isDone }) => (isDone || !text ? [] : `[ ] ${cut(oneLine(text), BYTES.instruction)}`));
}

function listOf(items: string[], bytes: number, kept: "first" | "last" = "first"): string {
  const shown = kept === "first" ? fitting(items, bytes) : fitting(items.toReversed(), bytes).reverse();
  const rest =
    items.length > shown.length ? [`(${items.length - shown.length} ${kept === "first" ? "more" : "earlier"})`] : [];
  return (kept === "first" ? [...shown, ...rest] : [...rest, ...shown]).map((item) => `- ${item}`).join("\n");
}

function briefOf({ agentName, branch }: Session, cwd: string | null, entries: Entry[], changes: FileChange[]): string {
  const textsOf = (kind: Entry["kind"]) =>
    entries.flatMap((entry) => (entry.kind === kind && "text" in entry && entry.text) || []);
  const [task, ...later] = textsOf("prompt");
  const instructions = later.map((text) => cut(oneLine(text), BYTES.instruction));
  const files = changes.map(
    (change) => `${oneLine(shortPath(change.path, cwd))} (${change.action}, ${linesText(change)})`,
  );
  const todos = listOf(openTodos(entries), BYTES.plan);
  // A list that was made after the plan takes its place, also once it is all done.
  const isPlanNewest = entries.findLast(({ kind }) => kind === "plan" || kind === "todos")?.kind === "plan";
  const sections = {
    "The task": task,
    "Later instructions": listOf(instructions, BYTES.instructions, "last"),
    "The plan": isPlanNewest && textsOf("plan").at(-1),
    "Still to do": !isPlanNewest && todos,
    "Files changed": listOf(files, BYTES.files),
    "Its last reply": textsOf("reply").at(-1),
  };
  const place = cut(oneLine(`in ${cwd ?? "another session"}${branch ? `, on branch ${branch}` : ""}`), 200);
  return [
    `Carry on this work, which ${agentName} began ${place}. Read the files before you change them: they may have moved on.`,
    ...Object.entries(sections).flatMap(([title, text]) => (text ? `## ${title}\n\n${text}` : [])),
  ].join("\n\n");
}

export async function readHandoff(engine: Engine, session: Session): Promise<string> {
  if (session.host !== null) return engine.callsOn<ChangesCalls>(session.host).handoffOf(session.key);
  const source = engine.sourceOf(session);
  if (!source?.unit) throw new Error("That session has no conversation yet.");
  const { transcripts, unit, catalog } = source;
  const { entries } = await new EventFollower(
    transcripts,
    unit,
    () => new HandoffReducer(),
    basesOf(unit, catalog),
  ).read();
  const cwd = session.cwd && (await new RealPaths().of(session.cwd));
  return briefOf(session, cwd, entries, await readChanges(engine, session));
}
