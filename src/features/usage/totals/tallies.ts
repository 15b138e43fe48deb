// The totals of each session and subagent. They are decoded a bucket at a time, so a few sessions cost a few buckets.
import type { Batch, Owner } from "../ledger/batch";
import { ByteReader, ByteWriter } from "../ledger/bytes";
import { hashId } from "../ledger/hash-id";
import type { Span } from "../ledger/part";
import { readSum, type Sum, writeSum } from "./sums";

const BUCKETS = 1024;

/** A hash of an owner's agent and id, in 24 bits that are never all set. Owners may share a key, and so a tally. */
export type TallyKey = number;
export const keyOf = (agent: string, id: string): TallyKey => hashId(agent, id) % (2 ** 24 - 1);

/** Where a batch is in the ledger, by the number of its part. */
export type Location = Span & { part: number };

export interface Tally {
  key: TallyKey;
  owners: Owner[];
  /** Those that are not saved yet are held whole. */
  batches: (Location | Batch)[];
  /** The tallies that have a row with the same id as one of its own, as a fork's has. */
  sharesIdsWith: TallyKey[];
  subagents: TallyKey[];
  /** Whether a new row could replace one of its rows that has another id, or be replaced by one. */
  mayBeCorrected: boolean;
  sums: Sum[];
}

/** What many owners have in common is stored once. */
export type Place = [agent: string, homes: readonly string[], folder: string | null];

export interface SavedTallies {
  places: Place[];
  buckets: Buffer[];
  /** The latest quarter of each bucket's sums. */
  lastQuarters: number[];
}

export class Tallies {
  readonly #decoded = new Map<number, Map<TallyKey, Tally>>();
  readonly #edited = new Set<number>();

  constructor(
    private readonly saved: SavedTallies = {
      places: [],
      buckets: Array.from({ length: BUCKETS }, () => Buffer.alloc(0)),
      lastQuarters: Array.from({ length: BUCKETS }, () => 0),
    },
  ) {}

  get(key: TallyKey): Tally | undefined {
    return this.#bucket(key % BUCKETS).get(key);
  }

  /** For a caller that will change it. It is added if there is none. */
  edit(key: TallyKey): Tally {
    let tally = this.get(key);
    if (!tally) {
      tally = { key, owners: [], batches: [], sharesIdsWith: [], subagents: [], mayBeCorrected: false, sums: [] };
      this.#bucket(key % BUCKETS).set(key, tally);
    }
    this.#edited.add(key % BUCKETS);
    return tally;
  }

  /** With `since`, most of those that have no sum in or after that quarter are left out. */
  all(since = 0): Tally[] {
    return this.saved.lastQuarters.flatMap((last, index) =>
      last >= since || this.#edited.has(index) ? [...this.#bucket(index).values()] : [],
    );
  }

  /** A tally, and all that can be reached from it by one kind of link. */
  linked(key: TallyKey, link: "sharesIdsWith" | "subagents"): Tally[] {
    const keys = new Set([key]);
    for (const member of keys) for (const other of this.get(member)?.[link] ?? []) keys.add(other);
    return [...keys].flatMap((member) => this.get(member) ?? []);
  }

  /** The owners whose tallies may be different in the other. */
  ownersDifferingFrom(other: Tallies): Owner[] {
    const differs = (bytes: Buffer, index: number) =>
      this.#edited.has(index) || other.#edited.has(index) || !bytes.equals(other.saved.buckets[index] as Buffer);
    return this.saved.buckets
      .flatMap((bytes, index) => (differs(bytes, index) ? [this.#bucket(index), other.#bucket(index)] : []))
      .flatMap((bucket) => [...bucket.values()].flatMap(({ owners }) => owners));
  }

  /** Every batch must have been saved. */
  encode(): SavedTallies {
    const { places, buckets, lastQuarters } = this.saved;
    const indexes = new Map(places.map((place, index) => [JSON.stringify(place), index]));
    const indexOf = (place: Place) => {
      const key = JSON.stringify(place);
      if (!indexes.has(key)) indexes.set(key, places.push(place) - 1);
      return indexes.get(key) as number;
    };
    for (const index of this.#edited) {
      const tallies = [...this.#bucket(index).values()];
      buckets[index] = encodeBucket(tallies, indexOf);
      lastQuarters[index] = tallies.flatMap(({ sums }) => sums).reduce((last, sum) => Math.max(last, sum.quarter), 0);
    }
    this.#edited.clear();
    return this.saved;
  }

  #bucket(index: number): Map<TallyKey, Tally> {
    let bucket = this.#decoded.get(index);
    if (!bucket) {
      const tallies = decodeBucket(this.saved.buckets[index] as Buffer, this.saved.places);
      bucket = new Map(tallies.map((tally) => [tally.key, tally]));
      this.#decoded.set(index, bucket);
    }
    return bucket;
  }
}

function encodeBucket(tallies: Tally[], indexOf: (place: Place) => number): Buffer {
  const writer = new ByteWriter();
  const put = (...numbers: number[]) => {
    writer.reserve(numbers.length);
    for (const number of numbers) writer.number(number);
  };
  const list = <Item>(items: Item[], write: (item: Item) => void) => {
    put(items.length);
    for (const item of items) write(item);
  };
  const ids: (string | null)[] = [];
  for (const { key, owners, batches, sharesIdsWith, subagents, mayBeCorrected, sums } of tallies) {
    put(key);
    list(owners, ({ agent, id, parentId, homes, folder, seenAt, createdAt }) => {
      ids.push(id, parentId);
      put(indexOf([agent, homes, folder]), seenAt, createdAt ?? 0);
    });
    list(batches as Location[], ({ part, offset, length }) => put(part, offset, length));
    list(sharesIdsWith, put);
    list(subagents, put);
    put(Number(mayBeCorrected));
    list(sums, (sum) => writeSum(writer, sum, owners));
  }
  return Buffer.concat([Buffer.from(`${JSON.stringify(ids)}\n`), writer.written]);
}

function decodeBucket(bytes: Buffer, places: Place[]): Tally[] {
  if (bytes.length === 0) return [];
  const numbersAt = bytes.indexOf("\n") + 1;
  const ids: Iterator<string> = JSON.parse(bytes.toString("utf8", 0, numbersAt)).values();
  const reader = new ByteReader(bytes.subarray(numbersAt));
  const next = () => reader.number();
  const list = <Item>(read: () => Item) => {
    const items = new Array<Item>(next());
    for (let index = 0; index < items.length; index++) items[index] = read();
    return items;
  };
  const tallies: Tally[] = [];
  while (!reader.isAtEnd) {
    const key = next();
    const owners = list((): Owner => {
      const [agent, homes, folder] = places[next()] as Place;
      const [id, parentId] = [ids.next().value, ids.next().value];
      return { agent, id, parentId, homes, folder, seenAt: next(), createdAt: next() || null };
    });
    tallies.push({
      key,
      owners,
      batches: list(() => ({ part: next(), offset: next(), length: next() })),
      sharesIdsWith: list(next),
      subagents: list(next),
      mayBeCorrected: next() === 1,
      sums: list(() => readSum(reader, owners)),
    });
  }
  return tallies;
}
