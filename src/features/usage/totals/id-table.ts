// Finds the tally that already has a row with an id, among any number of rows, by reading a page or two.
// An entry is 64 bits: 40 of the id, then the tally's key. A chance match only has two tallies counted together.
import { checkedBody, WRAPPER_BYTES, withChecksum } from "../../../system/checksum";
import { ByteReader, ByteWriter } from "../ledger/bytes";
import { NewIds } from "./new-ids";
import { OutdatedError, type Slices } from "./slices";
import type { TallyKey } from "./tallies";

const PAGE_ENTRIES = 512;
/** How many are kept between counts. */
const KEPT_PAGES = 1024;
/** A saved file takes in the ones before it until they are this many times its size, so that there are few. */
const GROWTH = 4;

/** A file of entries in order: a list with the upper half of each page's first entry and its end, then the pages. */
export interface IdFile {
  name: string;
  entries: number;
}

const pageCount = (entries: number) => Math.ceil(entries / PAGE_ENTRIES);
const bytesOf = (words: Uint32Array) => new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
const wordsOf = (bytes: Buffer, count: number) => new Uint32Array(bytes.buffer, bytes.byteOffset, count);
const startOf = (list: Uint32Array, page: number) =>
  page === 0 ? WRAPPER_BYTES + list.byteLength : (list[list.length / 2 + page - 1] as number);

/** Of `count` items in order, each of `width` words, how many have a last word below this value. */
function countBelow(value: number, words: Uint32Array, count: number, width: number): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((words[width * middle + width - 1] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The lower halves, and then each upper half less the one before it, which saves a quarter of a large file. */
function encodePage(words: Uint32Array): Buffer {
  const lowers = new Uint32Array(words.length / 2);
  const steps = new ByteWriter();
  steps.reserve(lowers.length);
  for (let at = 0; at < words.length; at += 2) {
    lowers[at / 2] = words[at] as number;
    steps.number((words[at + 1] as number) - (at > 0 ? (words[at - 1] as number) : 0));
  }
  return withChecksum(Buffer.concat([bytesOf(lowers), steps.written]));
}

function decodePage(body: Buffer, count: number): Uint32Array {
  const [lowers, steps] = [wordsOf(body, count), new ByteReader(body.subarray(4 * count))];
  const words = new Uint32Array(2 * count);
  for (let at = 0, upper = 0; at < count; at++) {
    upper += steps.number();
    words[2 * at] = lowers[at] as number;
    words[2 * at + 1] = upper;
  }
  return words;
}

export class IdTable {
  #unsaved = new NewIds();
  readonly #pages = new Map<IdFile, Map<number, Uint32Array>>();

  constructor(
    private readonly slices: Slices,
    public files: IdFile[] = [],
  ) {}

  /** Returns the key that the id was first given. If there is none, it gets this one. */
  claim(id: number, key: TallyKey): TallyKey | undefined {
    const upper = id >>> 0;
    const tag = (id / 2 ** 32) & 255;
    let first = this.#unsaved.get(upper, tag);
    for (const file of this.files) first ??= this.#find(file, upper, tag);
    if (first === undefined) this.#unsaved.add((tag << 24) | key, upper);
    return first;
  }

  /** For the end of a count. During one, each page is kept: a whole history that is copied in needs all many times. */
  releasePages(): void {
    for (const pages of this.#pages.values()) if (pages.size > KEPT_PAGES) pages.clear();
  }

  /** Writes the new entries, if there are any, with those of the smaller files. */
  async save(name: string, write: (content: Buffer) => Promise<void>): Promise<void> {
    let entries = this.#unsaved.size;
    if (entries === 0) return;
    const kept = [...this.files];
    while ((kept.at(-1)?.entries ?? Infinity) < GROWTH * entries) entries += kept.pop()?.entries ?? 0;

    // The lower half of an entry comes first.
    const words = new Uint32Array(2 * entries);
    this.#unsaved.copyTo(words);
    let end = 2 * this.#unsaved.size;
    for (const file of this.files.slice(kept.length)) {
      for (let page = 0; page < pageCount(file.entries); page++) {
        const own = this.#page(file, page);
        words.set(own, end);
        end += own.length;
      }
    }
    new BigUint64Array(words.buffer).sort();

    const count = pageCount(entries);
    const list = new Uint32Array(2 * count);
    const pages = Array.from({ length: count }, (_, page) => {
      const own = words.subarray(2 * PAGE_ENTRIES * page, 2 * PAGE_ENTRIES * (page + 1));
      const bytes = encodePage(own);
      list[page] = own[1] as number;
      list[count + page] = startOf(list, page) + bytes.length;
      return bytes;
    });
    await write(Buffer.concat([withChecksum(bytesOf(list)), ...pages]));
    this.files = [...kept, { name, entries }];
    this.#unsaved = new NewIds();
    this.#pages.clear();
  }

  #find(file: IdFile, upper: number, tag: number): TallyKey | undefined {
    const [firsts, count] = [this.#list(file), pageCount(file.entries)];
    // Entries with this upper half may begin on the page before the first that starts with it.
    const first = Math.max(0, countBelow(upper, firsts, count, 1) - 1);
    for (let page = first; page < count && (firsts[page] as number) <= upper; page++) {
      const words = this.#page(file, page);
      for (let at = 2 * countBelow(upper, words, words.length / 2, 2); words[at + 1] === upper; at += 2) {
        const lower = words[at] as number;
        if (lower >>> 24 === tag) return lower % 2 ** 24;
      }
    }
    return undefined;
  }

  #list(file: IdFile): Uint32Array {
    const count = 2 * pageCount(file.entries);
    return this.#read(file, 0, WRAPPER_BYTES + 4 * count, (body) => wordsOf(body, count));
  }

  #page(file: IdFile, page: number): Uint32Array {
    const list = this.#list(file);
    const count = Math.min(PAGE_ENTRIES, file.entries - page * PAGE_ENTRIES);
    return this.#read(file, startOf(list, page), startOf(list, page + 1), (body) => decodePage(body, count));
  }

  #read(file: IdFile, offset: number, end: number, decode: (body: Buffer) => Uint32Array): Uint32Array {
    const pages = this.#pages.get(file) ?? new Map<number, Uint32Array>();
    const known = pages.get(offset);
    if (known) return known;
    const body = checkedBody(this.slices.read(file.name, { offset, length: end - offset }));
    if (!body) throw new OutdatedError(file.name);
    const words = decode(body);
    this.#pages.set(file, pages.set(offset, words));
    return words;
  }
}
