import type { OnEvent } from "../model/events";
import type { WorkControl } from "../system/watchdog";
import { readUntil } from "./read-until";
import type { Bookmark, Transcripts } from "./transcripts";

/** The least that lies between two places from which a transcript can be read again. */
const SLICE_BYTES = 2 ** 20;
/** Each place holds its decoder's state, which can be large. This keeps them all to a small part of the transcript. */
const BYTES_PER_STATE_BYTE = 32;

const sliceAfter = (bookmark: Bookmark | undefined) =>
  Math.max(SLICE_BYTES, BYTES_PER_STATE_BYTE * (bookmark?.parserState.length ?? 0));

/** Reads one transcript's events with their text, and keeps the places from which any part of it can be read again. */
export class SlicedReader {
  #bookmark: Bookmark | undefined;
  /** Each with the line of the last event before it. */
  #checkpoints: { bookmark: Bookmark; lastLine: number }[] = [];
  #lastLine = 0;

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
    private readonly end?: number,
  ) {}

  /** Of the transcript, when it was last read. */
  get version(): string {
    return this.#bookmark?.cursor.version ?? "";
  }

  /** Reads what is new. `onBeginning` is called whenever the events that follow are the transcript's first. */
  async read(control: WorkControl, onBeginning: () => void, onEvent: OnEvent): Promise<void> {
    let mayPause = true;
    do {
      const from = this.#bookmark;
      const bytes = mayPause ? sliceAfter(from) : Infinity;
      // If this read fails halfway, its events are ahead of the bookmark, and the next read must start again.
      this.#bookmark = undefined;
      this.#bookmark = await this.transcripts.range(this.unit, bytes, { ...control, from, end: this.end }, (start) => {
        if (start !== "cursor") {
          this.#checkpoints = [];
          this.#lastLine = 0;
          // A file that is replaced between slices again and again would never be read to its end.
          if (from?.cursor.isPaused) mayPause = false;
          onBeginning();
        }
        return (event, position) => {
          this.#lastLine = position.line;
          onEvent(event, position);
        };
      });
      const before = this.#checkpoints.at(-1)?.bookmark;
      if (this.#bookmark.cursor.offset - (before?.cursor.offset ?? 0) >= sliceAfter(before))
        this.#checkpoints.push({ bookmark: this.#bookmark, lastLine: this.#lastLine });
    } while (this.#bookmark.cursor.isPaused);
  }

  /**
   * Reads the events of some lines again, with some of their neighbours.
   * A source that cannot pause starts at its beginning, and goes on past those lines until `hasEnough`.
   */
  async replay(
    control: WorkControl,
    [first, last]: [number, number],
    onEvent: OnEvent,
    hasEnough: () => boolean,
  ): Promise<void> {
    let from = this.#checkpoints.findLast(({ lastLine }) => lastLine < first)?.bookmark;
    let isPast = false;
    await readUntil(control.signal, async (signal, stop) => {
      const take: OnEvent = (event, position) => {
        isPast = position.line > last;
        if (isPast && hasEnough()) stop();
        else onEvent(event, position);
      };
      do {
        const options = { ...control, signal, from, end: this.end };
        const next: Bookmark = await this.transcripts.range(this.unit, SLICE_BYTES, options, () => take);
        from = next.cursor.offset > (from?.cursor.offset ?? 0) ? next : undefined;
      } while (from?.cursor.isPaused && !isPast);
    });
  }
}
