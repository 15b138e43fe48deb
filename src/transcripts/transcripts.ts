// Joins a source to an agent's decoder: records go in, and events come out.
import path from "node:path";
import { splitTranscript } from "../model/embedded";
import type { EventNeeds, OnEvent, Position, SessionEvent } from "../model/events";
import type { Details } from "../model/facts";
import { MINUTE } from "../model/time";
import type { DecoderOutput, FigureFields, Format, Readable } from "./format";
import { parseRecord } from "./json-record";
import { projectionOf } from "./projection";
import type { Cursor, RawRecord, ReadOptions, ReadStart, Source, WatchPlan } from "./source";

/** Clocks differ by this much without either being broken. */
const CLOCK_SLACK_MS = 10 * MINUTE;

/** Where a read ended, and all that is needed to go on from there. */
export interface Bookmark {
  cursor: Cursor;
  /** As JSON text, so that loading the index does not parse what a listing never uses. */
  parserState: string;
}

interface ParserState {
  decoder: unknown;
  lastTime: number | null;
}

export interface FollowOptions extends Pick<ReadOptions, "signal" | "onProgress" | "mayBlock"> {
  needs: EventNeeds;
  /** Without it, or if the transcript no longer fits it, the read starts at the beginning. */
  from?: Bookmark | undefined;
  /** See `Format.initialState`. */
  end?: number | undefined;
}

export interface RangeOptions extends Omit<FollowOptions, "needs"> {
  /** A cheap test of a record's bytes. One that fails it gives only its figures. */
  mayMatter?: (bytes: Buffer) => boolean;
}

/** Called before any event, and again if the read has to start over. Returns the function that takes the events. */
export type BeginEvents = (start: ReadStart) => OnEvent;

class EventWriter implements DecoderOutput {
  #position: Position = { line: 1, offset: 0 };
  readonly #now = Date.now();

  constructor(
    readonly needs: EventNeeds,
    private readonly figures: FigureFields | undefined,
    private readonly state: ParserState,
    private readonly onEvent: OnEvent,
  ) {}

  get line(): number {
    return this.#position.line;
  }

  moveTo(record: RawRecord): void {
    this.#position = record;
  }

  parse(record: RawRecord): object | undefined {
    this.moveTo(record);
    if (record.projected && this.figures?.areEnoughFor(record.projected)) return record.projected;
    const parsed = parseRecord(record.bytes);
    if (parsed === "blank") return undefined;
    if ("record" in parsed) return parsed.record;
    this.emit({ type: "damaged", reason: parsed.flaw });
    return undefined;
  }

  checkTime(at: number | null): number | null {
    if (at === null) return null;
    if (at > this.#now + CLOCK_SLACK_MS) return this.state.lastTime ?? this.#now;
    this.state.lastTime = at;
    return at;
  }

  emit(event: SessionEvent): void {
    this.onEvent(event, this.#position);
  }
}

/** The transcripts in one of an agent's folders. */
export class Transcripts {
  readonly source: Source;
  #format: Promise<Format> | undefined;

  constructor(
    readonly agent: Readable,
    readonly dir: string,
  ) {
    this.source = agent.openSource(dir);
  }

  get watchPlan(): WatchPlan {
    return this.source.watchPlan;
  }

  identify(unit: string): Partial<Details> {
    return this.agent.identify(unit.slice(this.dir.length + 1).split(path.sep));
  }

  /** Reads to the end. */
  follow(transcript: string, options: FollowOptions, begin: BeginEvents): Promise<Bookmark> {
    return this.#read(transcript, options, begin);
  }

  /** As `follow`, but it may skip all except about this many of the last bytes. */
  tail(transcript: string, bytes: number, options: FollowOptions, begin: BeginEvents): Promise<Bookmark> {
    return this.#read(transcript, { ...options, lastBytes: bytes }, begin);
  }

  /** Reads about this many bytes, text included. If more is left, the bookmark's cursor `isPaused`. */
  range(transcript: string, bytes: number, options: RangeOptions, begin: BeginEvents): Promise<Bookmark> {
    return this.#read(transcript, { ...options, needs: "text", pauseAfterBytes: bytes }, begin);
  }

  async #read(
    transcript: string,
    options: FollowOptions & RangeOptions & Omit<ReadOptions, "from">,
    begin: BeginEvents,
  ): Promise<Bookmark> {
    this.#format ??= this.agent.loadFormat();
    const format = await this.#format;
    const { from, needs, end, mayMatter } = options;
    const { file: unit, subagentId } = splitTranscript(transcript);
    const figures = needs === "figures" || mayMatter ? format.figures : undefined;
    const projection = figures && projectionOf(figures.fields);
    let state: ParserState | undefined;
    const cursor = await this.source.read(unit, { ...options, from: from?.cursor, projection }, (start) => {
      const current: ParserState =
        from && start !== "beginning"
          ? JSON.parse(from.parserState)
          : { decoder: format.initialState(this.identify(unit), end), lastTime: null };
      state = current;
      const onEvent = eventsOf(subagentId, begin(start));
      const decoderFor = (need: EventNeeds) =>
        format.createDecoder(
          current.decoder,
          new EventWriter(need, need === "figures" ? figures : undefined, current, onEvent),
        );
      if (!mayMatter) return decoderFor(needs);
      return (records) => {
        const matters = records.map(({ bytes }) => bytes !== null && mayMatter(bytes));
        for (let first = 0, next = 1; next <= records.length; next++) {
          if (matters[next] === matters[first]) continue;
          decoderFor(matters[first] ? needs : "figures")(records.slice(first, next));
          first = next;
        }
      };
    });
    return { cursor, parserState: JSON.stringify(state) };
  }
}

/** Passes on one subagent's events as if they were a transcript's own. Without an id it passes on everything. */
function eventsOf(subagentId: string | undefined, onEvent: OnEvent): OnEvent {
  if (subagentId === undefined) return onEvent;
  return (event, position) => {
    if (event.type === "embedded" && event.subagentId === subagentId) onEvent(event.event, position);
  };
}
