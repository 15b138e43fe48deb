import { splitTranscript } from "../model/embedded";
import type { OnEvent, Position, SessionEvent } from "../model/events";
import { KeyedQueue } from "../system/keyed-queue";
import type { WorkControl } from "../system/watchdog";
import { SlicedReader } from "./sliced-reader";
import type { Transcripts } from "./transcripts";

/** More lines than any transcript has. */
const LINES_PER_BASE = 2 ** 32;

export interface Reducer {
  add(event: SessionEvent, position: Position): void;
  /** Called after the events of a base, which is a transcript that the next one continues from. */
  endBase?(): void;
}

class Rewritten extends Error {}

/** Adds `shift` to every line that an event names. */
function shifted(shift: number, onEvent: OnEvent): OnEvent {
  if (shift === 0) return onEvent;
  const move = (ranges: [number, number][]) =>
    ranges.map(([first, last]): [number, number] => [first + shift, last + shift]);
  return (event, { line, offset }) => {
    const position = { line: line + shift, offset };
    if (event.type === "rewind")
      onEvent({ ...event, dropped: move(event.dropped), restored: move(event.restored ?? []) }, position);
    else onEvent(event.type === "kept" ? { ...event, lines: move(event.lines) } : event, position);
  };
}

/**
 * Keeps a reducer up to date with one transcript's events, text included. After the first read it reads only what is new.
 * The events of its bases come first. Their lines are below zero, so that all lines are in order and its own are unchanged.
 */
export class EventFollower<Kept extends Reducer> {
  readonly #queue = new KeyedQueue();
  readonly #closing = new AbortController();
  #reducer: Kept;
  /** One reader for each base, and last the transcript's own. Empty until a read has succeeded. */
  #readers: SlicedReader[] = [];

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
    private readonly createReducer: () => Kept,
    readonly bases: Base[] = [],
  ) {
    this.#reducer = createReducer();
  }

  /** The transcript's version when it was last read. */
  get version(): string {
    return this.#readers.at(-1)?.version ?? "";
  }

  read(): Promise<Kept> {
    return this.#run("read", async (control) => {
      if (!(await this.#readOn(control))) await this.#readAll(control);
      return this.#reducer;
    });
  }

  /** As `SlicedReader.replay`. The reducer does not see these events. */
  replay([first, last]: [number, number], onEvent: OnEvent, hasEnough: () => boolean): Promise<void> {
    return this.#run("replay", async (control) => {
      for (const [index, reader] of this.#readers.entries()) {
        const shift = this.#shiftOf(index);
        if (last > shift && first < shift + LINES_PER_BASE)
          await reader.replay(control, [first - shift, last - shift], shifted(shift, onEvent), hasEnough);
      }
    });
  }

  /** The transcript that holds a line, and its number there. */
  locate(line: number): { unit: string; line: number } {
    const index = this.bases.length + Math.floor(line / LINES_PER_BASE);
    return { unit: this.bases[index]?.unit ?? this.unit, line: line - this.#shiftOf(index) };
  }

  /** Ends any read that is under way. */
  close(): void {
    this.#closing.abort();
  }

  #shiftOf(index: number): number {
    return (index - this.bases.length) * LINES_PER_BASE;
  }

  #run<Result>(key: string, task: (control: WorkControl) => Promise<Result>): Promise<Result> {
    return this.#queue.run(key, ({ signal, onProgress }) =>
      task({ signal: AbortSignal.any([signal, this.#closing.signal]), onProgress }),
    );
  }

  /** False if there is nothing to go on from, or the transcript no longer begins with what was read. */
  async #readOn(control: WorkControl): Promise<boolean> {
    const own = this.#readers.at(-1);
    if (!own) return false;
    // Some kinds of storage can only be read whole.
    const { file } = splitTranscript(this.unit);
    const stamp = (await this.transcripts.source.stamps([file], control.onProgress)).get(file);
    if (typeof stamp === "object" && stamp.version === own.version) return true;
    const refuse = () => {
      throw new Rewritten();
    };
    return own
      .read(control, refuse, (event, position) => this.#reducer.add(event, position))
      .then(
        () => true,
        (error) => (error instanceof Rewritten ? false : Promise.reject(error)),
      );
  }

  /** The old reducer and readers stay until the new ones are complete. */
  async #readAll(control: WorkControl): Promise<void> {
    const readers = [...this.bases, { unit: this.unit, end: undefined }].map(
      ({ unit, end }) => new SlicedReader(this.transcripts, unit, end),
    );
    let reducer = this.createReducer();
    for (const [index, reader] of readers.entries()) {
      let hasBegun = false;
      const onBeginning = () => {
        if (hasBegun && index > 0) throw new Error("it was rewritten while it was read");
        if (hasBegun) reducer = this.createReducer();
        hasBegun = true;
      };
      const onEvent: OnEvent = (event, position) => reducer.add(event, position);
      await reader.read(control, onBeginning, shifted(this.#shiftOf(index), onEvent));
      if (index < this.bases.length) reducer.endBase?.();
    }
    this.#reducer = reducer;
    this.#readers = readers;
  }
}

/** The part of a transcript that a later one, such as a fork, continues from without copying it. */
export interface Base {
  unit: string;
  /** See `Details.base`. */
  end: number;
}
