// Which files a session has changed and holds, and when: paths, times and digests, and no text. Each entry only ever
// moves forward in time, so reading a part of a transcript twice does no harm.
import * as z from "zod";
import type { Position, SessionEvent } from "../../model/events";
import { shortHash } from "../../system/checksum";
import { copyOf, pathOfInjected } from "../breakdown/labels";
import { pathsLike } from "./disk";
import { type DoneUse, TranscriptOutcomes } from "./outcomes";

const byPath = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value);
const event = z.object({ at: z.number(), id: z.string() });

export const footprintSchema = () =>
  z.object({
    /** The id is the call's. A fork has the same calls as its original. */
    changed: byPath(event),
    /** The files that it read or wrote whole. The id is unused. */
    held: byPath(event),
    /** The id is the digest of the text that it loaded. */
    instructions: byPath(event),
    /** By folder. See `ToolCall.checkouts`. */
    checkouts: byPath(event),
    /** What it read before then may have left its window. */
    droppedAt: z.number(),
    /** By transcript: its version when it was read, and the time before which nothing need be read again. */
    read: byPath(z.object({ version: z.string(), until: z.number() })),
  });
export type Footprint = z.output<ReturnType<typeof footprintSchema>>;
export type Mark = Footprint["changed"][string];

export const emptyFootprint = (): Footprint => ({
  changed: {},
  held: {},
  instructions: {},
  checkouts: {},
  droppedAt: 0,
  read: {},
});

export const digestOf = (text: string): string => shortHash(text.replace(/\s+/g, " ").trim());

/** Adds one transcript's events to a footprint. */
export class FootprintReducer {
  firstAt: number | undefined;
  #lastAt = 0;
  /** By id, the calls that have no result yet. */
  readonly #open = new Map<string, { at: number; checkouts: string[] }>();
  readonly #outcomes = new TranscriptOutcomes((use, subagentId) => this.#addUse(use, subagentId === undefined));

  /** A subagent has a window of its own, so only its changes count. */
  constructor(
    private readonly footprint: Footprint,
    private readonly cwd: string,
    private readonly isMain: boolean,
  ) {}

  /** A later read must begin before any call that is still open, or its result would stand alone. */
  get until(): number {
    return Math.min(this.#lastAt, ...[...this.#open.values()].map(({ at }) => at));
  }

  add(outer: SessionEvent, position: Position): void {
    const event = outer.type === "embedded" ? outer.event : outer;
    if ("at" in event && event.at !== null) {
      this.firstAt ??= event.at;
      this.#lastAt = Math.max(this.#lastAt, event.at);
    }
    this.#outcomes.add(outer, position);
    if (event.type === "toolCall" && (event.files || event.checkouts))
      this.#open.set(event.id, { at: this.#lastAt, checkouts: event.checkouts ?? [] });
    if (event.type === "toolResult") {
      const checkouts = event.isError ? [] : (this.#open.get(event.callId)?.checkouts ?? []);
      for (const folder of checkouts) this.#note("checkouts", folder, event.callId, event.at);
      this.#open.delete(event.callId);
    }
    if (!this.isMain || event !== outer) return;
    if (event.type === "activity" && event.activity?.wasInterrupted) this.#open.clear();
    if (event.type === "compaction" || event.type === "rewind")
      this.footprint.droppedAt = Math.max(this.footprint.droppedAt, event.at ?? this.#lastAt);
    if (event.type !== "injected") return;
    const file = event.path ?? pathOfInjected(event);
    if (file) this.#note("instructions", file, digestOf(event.text), event.at);
  }

  #addUse({ path, action, callId, at }: DoneUse, isOwn: boolean): void {
    if (action !== "read") this.#note("changed", path, callId, at);
    if (this.isMain && isOwn && action !== "edit") this.#note("held", path, "", at);
  }

  #note(
    kind: "changed" | "held" | "instructions" | "checkouts",
    spelled: string,
    id: string,
    time: number | null,
  ): void {
    const [path, at] = [copyOf(pathsLike(this.cwd).resolve(this.cwd, spelled)), time ?? this.#lastAt];
    if (at >= (this.footprint[kind][path]?.at ?? 0)) this.footprint[kind][path] = { at, id: copyOf(id) };
  }
}
