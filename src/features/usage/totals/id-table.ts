// Finds the tally that already has a row with an id, among any number of rows, by reading a page or two.
// An entry is 64 bits: 40 of the id, then the tally's key. A chance match only has two tallies counted together.
import { checkedBody, WRAPPER_BYTES, withChecksum } from "../../../system/checksum";
import { OutdatedError, type Slices } from "./slices";
import type { TallyKey } from "./tallies";

const PAGE_ENTRIES = 512;
const CACHED_PAGES = 1024;
/** A saved file takes in the ones before it until they are this many times its size, so that there are few. */
const GROWTH = 4;

/** A file of entries in order: first the upper half of each page's first entry, then the pages. */
export interface IdFile {
  name: string;
  entries: number;
}

const emptyMaps = () => Array.from({ length: 256 }, () => new Map<number, TallyKey>());
const pageCount = (entries: number) => Math.ceil(entries / PAGE_ENTRIES);
const bytesOf = (words: Uint32Array) => new Uint8Array(words.buffer, words.byteOffset, words.byteLength);

export class IdTable {
  /** What no file has yet: by 8 bits of the id, then by its other 32. One `Map` could not hold ten years of them. */
  #unsaved = emptyMaps();
  readonly #pages = new Map<string, Uint32Array>();

  constructor(
    private readonly slices: Slices,
    public files: IdFile[] = [],
  ) {}

  /** Returns the key that the id was first given. If there is none, it gets this one. */
  claim(id: number, key: TallyKey): TallyKey | undefined {
    const upper = id >>> 0;
    const tag = (id / 2 ** 32) & 255;
    const unsaved = this.#unsaved[tag] as Map<number, TallyKey>;
    let first = unsaved.get(upper | 0);
    for (const file of this.files) first ??= this.#find(file, upper, tag);
    if (first === undefined) unsaved.set(upper | 0, key);
    return first;
  }

  /** Writes the new entries, if there are any, with those of the smaller files. */
  async save(name: string, write: (content: Buffer) => Promise<void>): Promise<void> {
    let entries = this.#unsaved.reduce((sum, { size }) => sum + size, 0);
    if (entries === 0) return;
    const kept = [...this.files];
    while ((kept.at(-1)?.entries ?? Infinity) < GROWTH * entries) entries += kept.pop()?.entries ?? 0;

    // The lower half of an entry comes first.
    const words = new Uint32Array(2 * entries);
    let end = 0;
    for (const [tag, unsaved] of this.#unsaved.entries()) {
      unsaved.forEach((key, upper) => {
        words[end++] = (tag << 24) | key;
        words[end++] = upper;
      });
    }
    for (const file of this.files.slice(kept.length)) {
      for (let page = 0; page < pageCount(file.entries); page++) {
        const own = this.#page(file, page);
        words.set(own, end);
        end += own.length;
      }
    }
    new BigUint64Array(words.buffer).sort();

    const pages = Array.from({ length: pageCount(entries) }, (_, page) =>
      words.subarray(2 * PAGE_ENTRIES * page, 2 * PAGE_ENTRIES * (page + 1)),
    );
    const firsts = Uint32Array.from(pages, (page) => page[1] as number);
    await write(Buffer.concat([firsts, ...pages].map((page) => withChecksum(bytesOf(page)))));
    this.files = [...kept, { name, entries }];
    this.#unsaved = emptyMaps();
    this.#pages.clear();
  }

  #find(file: IdFile, upper: number, tag: number): TallyKey | undefined {
    const firsts = this.#page(file, -1);
    let [page, above] = [0, firsts.length];
    while (above - page > 1) {
      const middle = (page + above) >>> 1;
      if ((firsts[middle] as number) < upper) page = middle;
      else above = middle;
    }
    for (; page < firsts.length && (firsts[page] as number) <= upper; page++) {
      const words = this.#page(file, page);
      for (let at = words.indexOf(upper); at >= 0; at = words.indexOf(upper, at + 1)) {
        const lower = words[at - 1] ?? 0;
        if (at % 2 === 1 && lower >>> 24 === tag) return lower % 2 ** 24;
      }
    }
    return undefined;
  }

  /** Page -1 is the list of first entries. */
  #page({ name, entries }: IdFile, page: number): Uint32Array {
    const known = this.#pages.get(`${name} ${page}`);
    if (known) return known;
    const listBytes = WRAPPER_BYTES + 4 * pageCount(entries);
    const offset = listBytes + page * (WRAPPER_BYTES + 8 * PAGE_ENTRIES);
    const length = WRAPPER_BYTES + 8 * Math.min(PAGE_ENTRIES, entries - page * PAGE_ENTRIES);
    const body = checkedBody(this.slices.read(name, page < 0 ? { offset: 0, length: listBytes } : { offset, length }));
    if (!body) throw new OutdatedError(name);
    if (this.#pages.size >= CACHED_PAGES) this.#pages.clear();
    const words = new Uint32Array(body.buffer, body.byteOffset, body.length / 4);
    this.#pages.set(`${name} ${page}`, words);
    return words;
  }
}
