import type { FoldListener } from "../agents/agent";
import { PATIENCE_MS, withWatchdog } from "../index/patience";
import { type Entry, readTranscript, type Source } from "../index/read";
import type { Cause, Jump, Timeline } from "../model/timeline";

const JUMPS_SHOWN = 25;
const CAUSES_PER_TURN = 20;

class Collector implements FoldListener {
  readonly timeline: Timeline = { fills: [], compactions: [], jumps: [] };
  /** By the turn in which they will show. */
  readonly #causes = new Map<number, Cause[]>();
  line = 0;

  onLine(): void {
    this.line++;
  }

  onCause(turn: number, name: string, target: string | null): void {
    this.#causes.set(
      turn,
      [...(this.#causes.get(turn) ?? []), { name, target, line: this.line }].slice(0, CAUSES_PER_TURN),
    );
  }

  onCompaction(): void {
    this.timeline.compactions.push(this.timeline.fills.length);
  }

  onTurn(_at: number, tokens: number): void {
    const { fills, jumps } = this.timeline;
    const growth = tokens - (fills.at(-1) ?? 0);
    const turn = fills.push(tokens);
    const jump: Jump = { turn, growth, line: this.line, causes: this.#causes.get(turn) ?? [] };
    this.#causes.delete(turn);
    if (growth <= (jumps[JUMPS_SHOWN - 1]?.growth ?? 0)) return;
    jumps.push(jump);
    jumps.sort((a, b) => b.growth - a.growth).splice(JUMPS_SHOWN);
  }
}

/** One transcript's whole history, which the index does not keep. After the first read it reads only what is new. */
export class TimelineReader {
  #collector = new Collector();
  #entry: Entry | undefined;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(readonly source: Source) {}

  read(): Promise<Timeline> {
    const next = () => withWatchdog(PATIENCE_MS, (onProgress) => this.#readOn(onProgress));
    const timeline = this.#reading.then(next, next);
    this.#reading = timeline;
    return timeline;
  }

  async #readOn(onProgress: () => void): Promise<Timeline> {
    const previous = this.#entry;
    // If this read fails halfway, the collector is ahead of the entry, and the next must start again.
    this.#entry = undefined;
    // The newline that ends a record which was already counted is not a line of its own.
    const resumed = previous?.cursor.midLine ? undefined : previous;
    const source = {
      ...this.source,
      onProgress,
      listener: this.#collector,
      blank: () => {
        this.#collector = source.listener = new Collector();
        return this.source.blank();
      },
    };
    this.#entry = await readTranscript(source, resumed);
    return this.#collector.timeline;
  }
}
