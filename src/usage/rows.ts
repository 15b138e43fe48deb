// Requests as rows of numbers. A year of heavy use has millions, which objects would hold in ten times the memory.

/** Where each field is in a row. */
export const ID = 0;
export const AT = 1;
/** An index into the batch's, or the count's, kinds. */
export const KIND = 2;
export const FLAGS = 3;
export const INPUT = 4;
export const CACHE_READ = 5;
export const CACHE_WRITE = 6;
export const OUTPUT = 7;
export const HOUR_CACHE_WRITE = 8;
export const EXPIRED_CACHE_WRITE = 9;
export const WEB_SEARCHES = 10;
/** The agent's own figure. An agent that knows no price records 0. */
export const OWN_NANODOLLARS = 11;
export const ROW_WIDTH = 12;

export const IS_COPY = 1;
export const IS_EXTRA = 2;

/** Sums of whole nanodollars are exact, so they do not depend on the order in which transcripts are read. */
export const NANODOLLARS = 1e9;

/** What decides a request's prices. */
export type Kind = [model: string | null, tier: string | null];

/** The session or subagent that a transcript belongs to. */
export interface Owner {
  agent: string;
  id: string;
  parentId: string | null;
  /** The agent's folders, each an account, in which its transcript has been. */
  homes: readonly string[];
  /** Its project. */
  folder: string | null;
  /** When `folder` was read. A session can move, and the latest look wins. */
  seenAt: number;
  /** When its transcript was created, if known. It tells an original from a copy that does not say it is one. */
  createdAt: number | null;
}

/** Some of one owner's requests. */
export interface Batch {
  owner: Owner;
  kinds: Kind[];
  rows: Float64Array;
}

/** Above zero if the first transcript is the older. One of unknown age is the newest. */
export const compareAge = (ours: Owner, theirs: Owner): number =>
  (theirs.createdAt ?? Number.MAX_SAFE_INTEGER) - (ours.createdAt ?? Number.MAX_SAFE_INTEGER);

export const fieldOf = (numbers: Float64Array, index: number): number => numbers[index] as number;
