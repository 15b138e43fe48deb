// How a feature gets what the index reads, without either knowing the other.
import type { SessionEvent } from "./events";
import type { Facts } from "./facts";

/** Reduces the events of one read, on whichever thread does the reading. Its result must survive `postMessage`. */
export interface Collector<Collected = unknown> {
  take(event: SessionEvent): void;
  finish(): Collected;
}

/** Names one state of one transcript, as one format of the index read it. It is the same in every process. */
export type Mark = number;
/** Where a read of a whole transcript starts. */
export const BEGINNING: Mark = 0;

export interface Read {
  path: string;
  /** As they stand after the read. */
  facts: Facts;
  /** When the transcript was created, if its storage knows. */
  createdAt: number | null;
  from: Mark;
  to: Mark;
}

/** Keeps what the reads of one root found. */
export interface Sink<Collected = unknown> {
  createCollector(): Collector<Collected>;
  receive(collected: Collected, read: Read): void;
  /** Whether it holds all that lies before a mark. If not, the index reads that transcript again from its beginning. */
  hasReached(mark: Mark): boolean;
  /** Finds out what other processes have saved. It need not wait for the answer. */
  lookForNews(): void;
  /** A counter that rises whenever the sink may have lost data, so that the index asks `hasReached` again. */
  readonly replacements: number;
  readonly isBusy: boolean;
  /** Resolves once `hasReached` is up to date. */
  settle(): Promise<void>;
  save(): Promise<void>;
}
