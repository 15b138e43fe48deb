import type { Injected, ToolCall, ToolResult } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import { type Address, Addresser, hasText, lineOf, type TextEvent } from "../../model/text-events";
import type { Reducer } from "../../transcripts/event-follower";
import { CallPairs } from "../breakdown/call-pairs";
import { describeCall, describeInjected, keptLabel } from "../breakdown/labels";
import { Rewinds } from "../breakdown/rewinds";
import type { Subject } from "../breakdown/timeline-types";
import { weighEvent } from "../breakdown/weight";
import { SubagentPlaces } from "./subagents";
import { TextCache } from "./text-cache";
import type { Marker, ToolFacts } from "./types";

/** In one entry. */
const MAX_ADDITIONS = 50;
const ROUTINE_CHARACTERS = 200;
const UNKNOWN_CALL = { name: "Result", target: null, isFile: false };
const AFTER_BASE = "Forked or reverted here.";
const BASE_IS_MISSING = "This takes up from an earlier transcript, which is missing.";

/** A weight is as `weighEvent` gives it. A tool's is that of its result, and null until there is one. */
type ToolEntry = Omit<ToolFacts, "tokens"> & { hasEdits: boolean; weight: number | null };
type InjectedEntry = { kind: "injected"; additions: (Subject & { line: number; weight: number })[] };

/** An agent repeats a one-line reminder, such as how many tokens are left, after nearly every prompt. */
const isRoutine = ({ kind, name, text }: Injected) =>
  kind === "other" && /\sreminder$/i.test(name ?? "") && text.length < ROUTINE_CHARACTERS;

export type Entry = {
  line: number;
  at: number | null;
  /** Where its text is, and for a tool, where the result is. */
  address?: Address | undefined;
  resultAddress?: Address | undefined;
  /** One for each of its additions. */
  addresses?: Address[];
} & ({ kind: "prompt" | "reply" } | ToolEntry | InjectedEntry | Marker);

/** A conversation's entries in order, without their text. */
export class Outline implements Reducer {
  readonly entries: Entry[] = [];
  readonly rewinds = new Rewinds();
  readonly subagents = new SubagentPlaces(this.entries);
  readonly texts: TextCache;
  readonly #addresser = new Addresser();
  readonly #pairs = new CallPairs<Entry & ToolEntry, Entry & ToolEntry>();
  #tokens: number | null = null;
  #hasBase = false;

  constructor(cachedCharacters: number) {
    this.texts = new TextCache(cachedCharacters);
  }

  add(event: SessionEvent, { line }: Position): void {
    const { entries } = this;
    this.#pairs.see(event);
    if (hasText(event)) this.#addText(event, line);
    else if (event.type === "turn" || event.type === "revision") this.#tokens = event.tokens;
    else if (event.type === "compaction")
      entries.push({ kind: "compaction", line, at: event.at, tokensBefore: this.#tokens });
    else if (event.type === "failure")
      entries.push({ kind: "failure", line, at: event.at, text: keptLabel(event.text) ?? "The turn failed." });
    else if (event.type === "damaged")
      entries.push({ kind: "note", line, at: null, text: `A record is left out: ${event.reason}.` });
    else if (event.type === "details" && event.details.base)
      entries.push({ kind: "note", line, at: null, text: this.#hasBase ? AFTER_BASE : BASE_IS_MISSING });
    else if (event.type === "rewind") {
      this.rewinds.add(event);
      entries.push({ kind: "rewind", line, at: event.at });
    }
  }

  endBase(): void {
    this.#hasBase = true;
  }

  /** The index of the entry that holds the text at an address, else a line, else of the next. */
  indexAt(line: number, wanted?: Address): number {
    const { entries } = this;
    const indexHolding = (matches: (address: Address) => boolean) =>
      entries.findIndex(({ address, resultAddress, addresses = [] }) =>
        [address, resultAddress, ...addresses].some((held) => held && matches(held)),
      );
    const found = [
      indexHolding((address) => address === wanted),
      indexHolding((address) => lineOf(address) === line),
      entries.findIndex((entry) => entry.line >= line),
    ];
    return found.find((index) => index >= 0) ?? entries.length - 1;
  }

  /** An agent adds a dozen things around the first prompt, which would push the conversation out of sight. */
  #addInjected(event: Injected, line: number, address: Address): void {
    if (isRoutine(event)) return;
    const addition = { ...describeInjected(event), weight: weighEvent(event), line };
    const last = this.entries.at(-1);
    if (last?.kind === "injected" && last.additions.length < MAX_ADDITIONS) {
      last.additions.push(addition);
      last.addresses?.push(address);
    } else this.entries.push({ kind: "injected", line, at: event.at, additions: [addition], addresses: [address] });
  }

  #addText(event: TextEvent, line: number): void {
    const { at } = event;
    const address = this.#addresser.next(event, line);
    this.texts.offer(address, event);
    if (event.type === "prompt") this.entries.push({ kind: "prompt", line, at, address });
    else if (event.type === "replyText") this.entries.push({ kind: "reply", line, at, address });
    else if (event.type === "injected") this.#addInjected(event, line, address);
    else if (event.type === "toolResult") this.#addResult(event, line, address);
    else this.#addCall(event, line, address);
  }

  #addCall(event: ToolCall, line: number, address: Address): void {
    const entry = toolEntry(describeCall(event), line, event.at, address);
    const early = this.#pairs.addCall(event.id, entry);
    const last = this.entries.at(-1);
    // The reply just above holds the whole question or plan.
    if ((event.asks === "question" || event.asks === "plan") && last?.kind === "reply" && last.line === line)
      entry.target = null;
    entry.hasEdits = event.files?.some(({ action }) => action !== "read") ?? false;
    if (early) {
      // The row that stood for the result becomes the call's, since a subagent may be placed at it.
      const { resultAddress, weight, isError } = early;
      Object.assign(early, entry, { resultAddress, weight, isError });
      this.entries.splice(this.entries.lastIndexOf(early), 1);
    }
    this.entries.push(early ?? entry);
  }

  #addResult(event: ToolResult, line: number, address: Address): void {
    const { callId, at, isError, subagentId } = event;
    const own = toolEntry(UNKNOWN_CALL, line, at, undefined);
    const entry = this.#pairs.addResult(callId, own) ?? own;
    if (entry === own) this.entries.push(own);
    Object.assign(entry, { resultAddress: address, weight: weighEvent(event), isError });
    if (subagentId) this.subagents.placeByResult(subagentId, entry);
  }
}

/** Every field is written out, since an object that is made by spreading takes several times the memory. */
function toolEntry(
  { name, target, isFile }: Subject,
  line: number,
  at: number | null,
  address: Address | undefined,
): Entry & ToolEntry {
  return {
    kind: "tool",
    line,
    at,
    address,
    resultAddress: undefined,
    name,
    target,
    isFile,
    hasEdits: false,
    weight: null,
    isError: false,
  };
}
