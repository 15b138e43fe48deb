// What an agent must provide for its transcripts to be read as events.
import type { EventNeeds, SessionEvent } from "../model/events";
import type { Details } from "../model/facts";
import type { FieldList, Projected } from "./projection";
import type { RawRecord, Source } from "./source";

export interface Readable {
  readonly id: string;
  readonly name: string;
  openSource(dir: string): Source;
  /** What a transcript's name says about it. The path is in segments below the agent's folder. */
  identify(unit: string[]): Partial<Details>;
  /** Loads its code on first use, so that an agent that is absent or unchanged costs nothing. */
  loadFormat(): Promise<Format>;
}

/** Turns records into events. `State` is what it must remember between reads: plain JSON, with no conversation text. */
export interface Format<State = unknown> {
  /** With `end`, the decoder ignores all that follows that point: see `Details.base`. */
  initialState(identity: Partial<Details>, end?: number): State;
  /** The result must not depend on how records are split into batches or reads. */
  createDecoder(state: State, output: DecoderOutput): (records: RawRecord[]) => void;
  /** Spares a read of figures the parsing of text. */
  readonly figures?: FigureFields;
}

/** What a decoder reads of its commonest records when only figures are needed. */
export interface FigureFields {
  fields: FieldList;
  /** Takes a record that has only those fields. If the decoder would read more of it, the record is parsed whole. */
  areEnoughFor(record: Projected): boolean;
}

export interface DecoderOutput {
  readonly needs: EventNeeds;
  /** Of the record that the next events come from. */
  readonly line: number;
  /** Makes this the record that the next events come from. */
  moveTo(record: RawRecord): void;
  /** Moves to a record and parses it. Undefined if it is blank or damaged, which is reported. */
  parse(record: RawRecord): object | undefined;
  /** A record's time, unless that lies in the future: then the last one that did not. */
  checkTime(at: number | null): number | null;
  emit(event: SessionEvent): void;
}
