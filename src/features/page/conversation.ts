// Joins an outline's entries to their text, which is read again from the transcript where it is no longer kept.

import { withoutTerminalCodes } from "../../model/text";
import { type Address, Addresser, hasText, lineOf, type TextEvent } from "../../model/text-events";
import type { EventFollower, Reducer } from "../../transcripts/event-follower";
import type { Attribution } from "../breakdown/attribution";
import { diffOf } from "./diffs";
import type { Entry, Outline } from "./outline";
import type { Excerpt, Row, RowDetail } from "./types";

/** Most sessions have less text than this, and so are read only once. */
export const CACHED_CHARACTERS = 8_000_000;
/** Of one text. */
export const SHOWN_CHARACTERS = 50_000;

const GONE = "(This text is no longer in the transcript.)";

function excerptOf(text: string, limit: number): Excerpt {
  return { text: withoutTerminalCodes(text.slice(0, limit)), omitted: Math.max(0, text.length - limit) };
}

const textOf = (event: TextEvent | undefined) => (event && "text" in event ? event.text : GONE);

/** Each argument on a line of its own, with its line breaks as they were meant. */
function inputText(input: unknown): string {
  const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? ""));
  if (typeof input !== "object" || input === null) return asText(input);
  return Object.entries(input)
    .map(([name, value]) => `${name}: ${asText(value)}`)
    .join("\n");
}

const isAgents = (entry: Entry | undefined) => entry?.kind === "reply" || entry?.kind === "tool";
const isDrawnWithText = (entry: Entry) =>
  entry.kind === "prompt" || entry.kind === "reply" || (entry.kind === "tool" && entry.hasEdits);

export class Conversation {
  constructor(
    private readonly outline: Outline,
    private readonly follower: Pick<EventFollower<Reducer>, "replay">,
    private readonly tokensAt: Attribution["tokensAt"],
  ) {}

  get length(): number {
    return this.outline.entries.length;
  }

  /** The rows that are the user's prompts. */
  get prompts(): number[] {
    return this.outline.entries.flatMap(({ kind }, row) => (kind === "prompt" ? row : []));
  }

  async rows(start: number, end: number, limit = SHOWN_CHARACTERS): Promise<Row[]> {
    const { entries: all, rewinds, subagents } = this.outline;
    const entries = all.slice(start, end);
    const events = await this.#find(entries.filter(isDrawnWithText).map(({ address }) => address));
    return entries.map(({ address, resultAddress, addresses, ...entry }, index): Row => {
      const event = address && events.get(address);
      const standing = {
        isRewound: entry.kind !== "rewind" && rewinds.hasDropped(entry.line),
        opensTurn: this.#opensTurn(start + index),
        subagentIds: subagents.idsAt(entries[index]),
      };
      switch (entry.kind) {
        case "prompt":
        case "reply":
          return { ...entry, ...standing, ...excerptOf(textOf(event), limit) };
        case "tool": {
          const { hasEdits: _, weight, ...facts } = entry;
          const tokens = weight === null ? null : this.tokensAt(resultAddress, weight);
          const changes = event?.type === "toolCall" ? (event.files ?? []) : [];
          return { ...facts, ...standing, tokens, diffs: changes.map((use) => diffOf(use, limit / changes.length)) };
        }
        case "injected": {
          const additions = entry.additions.map(({ weight, ...addition }, nth) => ({
            ...addition,
            tokens: this.tokensAt(addresses?.[nth], weight),
          }));
          return { ...entry, ...standing, additions };
        }
        default:
          return { ...entry, ...standing };
      }
    });
  }

  async detail(row: number, addition = 0): Promise<RowDetail> {
    const { address, resultAddress, addresses } = this.outline.entries[row] ?? {};
    const output = resultAddress ?? addresses?.[addition];
    const events = await this.#find([address, output]);
    const call = address && events.get(address);
    return {
      input: call?.type === "toolCall" ? excerptOf(inputText(call.input), SHOWN_CHARACTERS) : null,
      output: output ? excerptOf(textOf(events.get(output)), SHOWN_CHARACTERS) : null,
    };
  }

  #opensTurn(index: number): boolean {
    const { entries } = this.outline;
    if (!isAgents(entries[index])) return entries[index]?.kind === "prompt";
    let before = index - 1;
    while (entries[before]?.kind === "injected") before--;
    return !isAgents(entries[before]);
  }

  async #find(addresses: (Address | undefined)[]): Promise<Map<Address, TextEvent | undefined>> {
    const { texts } = this.outline;
    const found = new Map(addresses.flatMap((address) => (address ? [[address, texts.get(address)]] : [])));
    const missing = [...found].flatMap(([address, event]) => (event ? [] : lineOf(address)));
    if (missing.length === 0) return found;

    const first = Math.min(...missing);
    const addresser = new Addresser();
    let readAhead = 0;
    await this.follower.replay(
      [first, Math.max(...missing)],
      (event, { line }) => {
        if (!hasText(event)) return;
        const address = addresser.next(event, line);
        const size = texts.put(address, event);
        if (line >= first) readAhead += size;
        if (found.has(address)) found.set(address, event);
      },
      // The cache is left with what comes before and after, since the reader may go either way.
      () => readAhead > texts.capacity / 2,
    );
    return found;
  }
}
