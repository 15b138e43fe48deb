import type { OnEvent, Position, SessionEvent } from "../model/events";
import { KeyedQueue } from "../system/keyed-queue";
import type { Bookmark, Transcripts } from "./transcripts";

/** The least that lies between two places from which a transcript can be read again. */
const SLICE_BYTES = 2 ** 20;

export interface Reducer {
  add(event: SessionEvent, position: Position): void;
}

/** Keeps a reducer up to date with one transcript's events, text included. After the first read it reads only what is new. */
export class EventFollower<Kept extends Reducer> {
  readonly #queue = new KeyedQueue();
  #reducer: Kept;
  #bookmark: Bookmark | undefined;
  /** Each with the line of the last event before it. */
  #checkpoints: { bookmark: Bookmark; lastLine: number }[] = [];
  #lastLine = 0;
  #isClosed = false;

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
    private readonly createReducer: () => Kept,
  ) {
    this.#reducer = createReducer();
  }

  /** Of the transcript, when it was last read. */
  get version(): string {
    return this.#bookmark?.cursor.version ?? "";
  }

  read(): Promise<Kept> {
    return this.#queue.run("read", async (control) => {
      // Some kinds of storage can only be read whole.
      const stamp =
        this.#bookmark && (await this.transcripts.source.stamps([this.unit], control.onProgress)).get(this.unit);
      if (typeof stamp === "object" && stamp.version === this.version) return this.#reducer;

      let pauseAfterBytes: number | undefined = SLICE_BYTES;
      do {
        const from = this.#bookmark;
        // If this read fails halfway, the reducer is ahead of the bookmark, and the next read must start again.
        this.#bookmark = undefined;
        const options = { ...control, needs: "text" as const, from, pauseAfterBytes };
        this.#bookmark = await this.transcripts.read(this.unit, options, (start) => {
          if (start !== "cursor") this.#startOver();
          // A file that is replaced between slices again and again would never be read to its end.
          if (start !== "cursor" && from?.cursor.isPaused) pauseAfterBytes = undefined;
          return (event, position) => {
            this.#lastLine = position.line;
            this.#reducer.add(event, position);
          };
        });
        if (this.#bookmark.cursor.offset - (this.#checkpoints.at(-1)?.bookmark.cursor.offset ?? 0) >= SLICE_BYTES)
          this.#checkpoints.push({ bookmark: this.#bookmark, lastLine: this.#lastLine });
      } while (this.#bookmark.cursor.isPaused && !this.#isClosed);
      return this.#reducer;
    });
  }

  /**
   * Reads the events of some lines again, with some of their neighbours. The reducer does not see them.
   * A source that cannot pause starts at its beginning, and goes on past those lines until `hasEnough`.
   */
  replay([first, last]: [number, number], onEvent: OnEvent, hasEnough: () => boolean): Promise<void> {
    return this.#queue.run("replay", async ({ signal, onProgress }) => {
      const enough = new AbortController();
      const control = { signal: AbortSignal.any([signal, enough.signal]), onProgress };
      let from = this.#checkpoints.findLast(({ lastLine }) => lastLine < first)?.bookmark;
      let isPast = false;
      const take: OnEvent = (event, position) => {
        isPast = position.line > last;
        if (isPast && hasEnough()) enough.abort();
        else onEvent(event, position);
      };
      try {
        do {
          const options = { ...control, needs: "text" as const, from, pauseAfterBytes: SLICE_BYTES };
          const next: Bookmark = await this.transcripts.read(this.unit, options, () => take);
          from = next.cursor.offset > (from?.cursor.offset ?? 0) ? next : undefined;
        } while (from?.cursor.isPaused && !isPast);
      } catch (error) {
        if (!enough.signal.aborted) throw error;
      }
    });
  }

  /** Ends a read that is under way, at its next pause. */
  close(): void {
    this.#isClosed = true;
  }

  #startOver(): void {
    this.#reducer = this.createReducer();
    this.#checkpoints = [];
    this.#lastLine = 0;
  }
}
