// A source is one kind of storage. A unit is one transcript in it, named by a path.
import type { EventNeeds, Position } from "../model/events";
import type { Problem } from "../model/problem";
import type { WorkControl } from "../system/watchdog";
import type { Projected, Projection } from "./projection";

/** One record, as JSON text. */
export interface RawRecord extends Position {
  /** Valid only until the call that receives it returns. Null for a record past the size limit. */
  readonly bytes: Buffer | null;
  /** The fields that the read's `projection` lists, if the source applied it. */
  readonly projected?: Projected | undefined;
}

/** What a quick look tells about a unit. */
export interface Stamp {
  /** Changes whenever the unit does. */
  version: string;
  size: number;
  modifiedAt: number;
}

/** How far a unit has been read. Plain JSON, to which a source adds fields that only it understands. */
export interface Cursor {
  /** The unit's `Stamp.version` when it was read. */
  version: string;
  /** Of two cursors that both fit a unit, the one with the larger offset has read further. */
  offset: number;
  /** When the unit was created, if its storage knows. */
  createdAt?: number;
  /** When it was last written, likewise. */
  modifiedAt?: number;
  /** The read stopped before the end: see `pauseAfterBytes`. */
  isPaused?: boolean;
}

export interface ReadOptions extends WorkControl {
  from?: Cursor | undefined;
  /** Lets the source skip all but about this many of the last bytes. */
  lastBytes?: number | undefined;
  /** With `figures`, the source may leave out what holds only text. */
  needs?: EventNeeds;
  /** Lets a source of lines parse the listed fields as it cuts them. */
  projection?: Projection | undefined;
  /** Lets the source stop after about this many bytes, with a cursor to go on from. */
  pauseAfterBytes?: number | undefined;
  /** For a thread that has nothing else to do. */
  mayBlock?: boolean | undefined;
}

/** Where a read starts. After `middle` some records are missing, and line numbers mean nothing. */
export type ReadStart = "beginning" | "cursor" | "middle";

/** Called before any record, and again if the read has to start over. Returns the function that takes the records. */
export type BeginRead = (start: ReadStart) => (records: RawRecord[]) => void;

/** When each folder that sessions share last gained or lost a name. */
export type FolderTimes = Record<string, number>;

export interface UnitListing {
  units: string[];
  problems: Problem[];
  folders?: FolderTimes;
  /** Files that are no transcripts, but whose being written suggests that a conversation went on. */
  clues?: string[];
}

/** Lets a listing leave out units that are not new. */
export interface ListScope {
  /** From an earlier listing. */
  since: FolderTimes;
  /** The folders that belong to these units' sessions are listed in any case. */
  near: string[];
  /** The folders that are named after other sessions may be left out. */
  onlyIds?: ReadonlySet<string>;
}

/** What to watch for changes to a source's units. */
export interface WatchPlan {
  folders: string[];
  enters(folder: string): boolean;
  isWatched(file: string): boolean;
  /** The units that may have changed with a watched file. */
  unitsAt(file: string): Promise<string[]>;
}

export interface Source {
  readonly watchPlan: WatchPlan;
  /** A part that cannot be listed is a problem, and costs no other part. */
  list(onProgress: () => void, scope?: ListScope): Promise<UnitListing>;
  /** A unit that gives no answer is left out. Reading it will tell why. */
  stamps(units: string[], onProgress: () => void): Promise<Map<string, Stamp | "gone">>;
  /** Whether a read could go on from this cursor. */
  fits(unit: string, cursor: Cursor): Promise<boolean>;
  /** Reads on from the cursor, or from the beginning if that no longer fits. Throws ENOENT if the unit is gone. */
  read(unit: string, options: ReadOptions, begin: BeginRead): Promise<Cursor>;
  /** Whether the test, which is given runs of whole records, may pass one. Undefined if a read would tell as quickly. */
  mayHold?(unit: string, options: ReadOptions, test: (bytes: Buffer) => boolean): Promise<boolean | undefined>;
}
