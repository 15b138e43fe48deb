// What the ledger stores, and how it is written. Every later release must read this: see docs/contributing/ledger.md.
import { splitHost } from "../../../model/hosts";
import type { Mark } from "../../../model/sink";
import { ByteReader, ByteWriter } from "./bytes";

/** Raise it when a decoder counts a request differently. Rows of a higher revision then replace the stored ones. */
export const REVISION = 2;

export const IS_COPY = 1;
export const IS_EXTRA = 2;
export const IS_ESTIMATE = 4;
export const HAD_CLOCK_ID = 8;

/** Sums of whole nanodollars are exact, so they do not depend on the order in which transcripts are read. */
export const NANODOLLARS = 1e9;

/** What decides a request's prices. */
export type Kind = [model: string | null, tier: string | null];

/** One billed request. `Spend` describes the fields. */
export interface Row {
  id: number;
  at: number;
  kind: Kind;
  flags: number;
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
  hourCacheWrite: number;
  expiredCacheWrite: number;
  webSearches: number;
  /** The agent's own figure, in nanodollars. An agent that knows no price records 0. */
  ownCost: number;
  /** 0 if there is none. */
  formerId: number;
}

/** The session or subagent that a transcript belongs to. */
export interface Owner {
  agent: string;
  id: string;
  parentId: string | null;
  /** The agent's folders, each an account, in which its transcript has been. Another host's are as `onHost` writes them. */
  homes: readonly string[];
  /** Where it worked. */
  folder: string | null;
  /** When `folder` was read. A session can move, and the latest look wins, but this machine's before a host's. */
  seenAt: number;
  /** When its transcript was created, if known. It tells an original from a copy that does not say it is one. */
  createdAt: number | null;
}

/** Rows stay in their stored form, about 23 bytes each, except while they are being counted. */
export interface PackedRows {
  kinds: Kind[];
  count: number;
  bytes: Uint8Array;
}

/** Some of one owner's requests. */
export interface Batch {
  owner: Owner;
  revision: number;
  /** The stretches of its transcripts whose rows are all in this batch. */
  reads: [from: Mark, to: Mark][];
  rows: PackedRows;
}

export const isSameKind = (a: Kind, b: Kind): boolean => a[0] === b[0] && a[1] === b[1];

export const isSameOwner = (a: Owner, b: Owner): boolean =>
  a.id === b.id && a.agent === b.agent && a.parentId === b.parentId;

/** Null if it has been seen on this machine, whichever other hosts can see it too. */
export function hostOf({ homes }: Owner, preferred: string[] = []): string | null {
  const hosts = homes.map((home) => splitHost(home).host);
  if (hosts.includes(null)) return null;
  return preferred.find((name) => hosts.includes(name)) ?? hosts.sort()[0] ?? null;
}

/** Adds what another batch says of the same owner. The order of the batches does not matter. */
export function updateOwner(known: Owner, { homes, folder, seenAt, createdAt }: Owner): void {
  if (createdAt !== null) known.createdAt = Math.min(createdAt, known.createdAt ?? createdAt);
  if (homes.some((home) => !known.homes.includes(home))) known.homes = [...new Set([...known.homes, ...homes])];
  if (folder === null) return;
  const isHere = (place: string) => Number(splitHost(place).host === null);
  const isBetter = (than: string) =>
    (isHere(folder) - isHere(than) || seenAt - known.seenAt || (folder < than ? 1 : 0)) > 0;
  if (known.folder === null || isBetter(known.folder)) Object.assign(known, { folder, seenAt });
}

/** A row's fields after its id and time, in the order of the bits of its mask. */
export const fieldsOf = (row: Row, kindIndex = 0): number[] => [
  kindIndex,
  row.flags,
  row.input,
  row.cacheRead,
  row.cacheWrite,
  row.output,
  row.hourCacheWrite,
  row.expiredCacheWrite,
  row.webSearches,
  row.ownCost,
  row.formerId,
];
const FIELD_COUNT = 11;

export class RowPacker {
  readonly #writer = new ByteWriter();
  readonly #kinds: Kind[] = [];
  #count = 0;
  #lastAt = 0;

  add(row: Row): void {
    const writer = this.#writer;
    const known = this.#kinds.findIndex((kind) => isSameKind(kind, row.kind));
    const fields = fieldsOf(row, known < 0 ? this.#kinds.push(row.kind) - 1 : known);
    writer.reserve(FIELD_COUNT + 3);
    writer.number(row.id);
    writer.signed(row.at - this.#lastAt);
    writer.number(fields.reduce((mask, value, bit) => (value === 0 ? mask : mask | (1 << bit)), 0));
    for (const value of fields) if (value !== 0) writer.number(value);
    this.#lastAt = row.at;
    this.#count++;
  }

  finish(): PackedRows {
    return { kinds: this.#kinds, count: this.#count, bytes: new Uint8Array(this.#writer.written) };
  }
}

/** Throws if the bytes are not that many rows, which only damage to a part of format 1 can cause. */
export function unpackRows({ kinds, count, bytes }: PackedRows): Row[] {
  const reader = new ByteReader(bytes);
  const rows: Row[] = [];
  let [at, mask] = [0, 0];
  const field = (bit: number) => (mask & (1 << bit) ? reader.number() : 0);
  while (!reader.isAtEnd) {
    const id = reader.number();
    at += reader.signed();
    mask = reader.number();
    const kind = kinds[field(0)];
    if (!kind) break;
    rows.push({
      id,
      at,
      kind,
      flags: field(1),
      input: field(2),
      cacheRead: field(3),
      cacheWrite: field(4),
      output: field(5),
      hourCacheWrite: field(6),
      expiredCacheWrite: field(7),
      webSearches: field(8),
      ownCost: field(9),
      formerId: field(10),
    });
    // A later release may add fields.
    for (let bit = FIELD_COUNT; bit < 32 && mask >>> bit !== 0; bit++) field(bit);
  }
  if (rows.length !== count || reader.offset !== bytes.length) throw new RangeError("its rows are damaged");
  return rows;
}

type Heading = Owner & Omit<PackedRows, "bytes"> & Partial<Pick<Batch, "revision" | "reads">>;

export function encodeBatch({ owner, revision, reads, rows: { kinds, count, bytes } }: Batch): Buffer {
  const { agent, id, parentId, homes, folder, seenAt, createdAt } = owner;
  const heading: Heading = { agent, id, parentId, homes, folder, seenAt, createdAt, kinds, count, revision, reads };
  return Buffer.concat([Buffer.from(`${JSON.stringify(heading)}\n`), bytes]);
}

export function decodeBatch(body: Buffer): Batch {
  const rowsAt = body.indexOf("\n") + 1;
  const heading: Heading = JSON.parse(body.toString("utf8", 0, rowsAt));
  const { agent, id, parentId, homes, folder, seenAt, createdAt, kinds, count, revision = 1, reads = [] } = heading;
  const owner = { agent, id, parentId, homes, folder, seenAt, createdAt };
  return { owner, revision, reads, rows: { kinds, count, bytes: body.subarray(rowsAt) } };
}
