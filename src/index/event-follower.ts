import type { Position, SessionEvent } from "../model/events";
import { KeyedQueue } from "../system/keyed-queue";
import type { Bookmark, Transcripts } from "./transcripts";

export interface Reducer {
  add(event: SessionEvent, position: Position): void;
}

/** Keeps a reducer up to date with one transcript's events, text included. After the first read it reads only what is new. */
export class EventFollower<Kept extends Reducer> {
  readonly #queue = new KeyedQueue();
  #reducer: Kept;
  #bookmark: Bookmark | undefined;

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
    private readonly createReducer: () => Kept,
  ) {
    this.#reducer = createReducer();
  }

  read(): Promise<Kept> {
    return this.#queue.run(this.unit, async (control) => {
      const from = this.#bookmark;
      // If this read fails halfway, the reducer is ahead of the bookmark, and the next read must start again.
      this.#bookmark = undefined;
      this.#bookmark = await this.transcripts.read(this.unit, { ...control, needs: "text", from }, (start) => {
        if (start !== "cursor") this.#reducer = this.createReducer();
        return (event, position) => this.#reducer.add(event, position);
      });
      return this.#reducer;
    });
  }
}
