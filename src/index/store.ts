import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { setImmediate as nextTask } from "node:timers/promises";
import { LAST_TIME } from "../model/time";
import { recordIn } from "../sources/json-record";
import { versionOf } from "../sources/open-file";
import { ifGone } from "../system/errors";
import type { Entry } from "./entry";
import type { HeldLock } from "./lock";

/** Raise it whenever an entry's shape, or what a decoder makes of a record, changes. */
export const INDEX_NAME = "index.v2.json";
/** Left alone while a release that writes them may still be in use. */
export const OLDER_INDEX_NAMES = ["index.v1.json"];
export const LAST_RESCAN_NAME = "last-rescan.json";

export interface SavedIndex {
  /** First, so that it can be found without parsing the rest. */
  root: string;
  rebuildNumber: number;
  /** False if a scan saved it on the way, and has more to read. */
  isComplete: boolean;
  entries: Entry[];
}

export interface LastRescan {
  at: number;
  error: string | null;
}

/** How many entries are serialised before a live update gets its turn. */
const SLICE = 100;

const sha1 = (data: string | Buffer) => createHash("sha1").update(data).digest("hex");
const prefixFor = (checksum: string) => `{"sha1":"${checksum}","index":`;
const PREFIX_LENGTH = prefixFor(sha1("")).length;

/** As pure ASCII the index loads in half the time. */
const asciiJson = (value: unknown) =>
  JSON.stringify(value).replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

function* jsonSlices({ entries, ...head }: SavedIndex): Generator<string> {
  yield `${asciiJson(head).slice(0, -1)},"entries":[`;
  for (let start = 0; start < entries.length; start += SLICE)
    yield `${start > 0 ? "," : ""}${asciiJson(entries.slice(start, start + SLICE)).slice(1, -1)}`;
  yield "]}";
}

async function serialise(index: SavedIndex): Promise<Buffer[]> {
  const hash = createHash("sha1");
  const slices: Buffer[] = [];
  for (const json of jsonSlices(index)) {
    const slice = Buffer.from(json, "latin1");
    hash.update(slice);
    slices.push(slice);
    await nextTask();
  }
  return [Buffer.from(prefixFor(hash.digest("hex"))), ...slices, Buffer.from("}")];
}

export const rootsFolder = (stateDir: string): string => path.join(stateDir, "roots");

/** What is saved about one root. Anyone may read it; only the lock's holder writes. */
export class Store {
  readonly folder: string;
  readonly indexFile: string;
  #seen: string | undefined;
  /** Never rejects: `save` throws the failure. */
  #publishing: Promise<void> | undefined;

  constructor(stateDir: string, agentId: string, root: string) {
    this.folder = path.join(rootsFolder(stateDir), `${agentId}-${sha1(root).slice(0, 16)}`);
    this.indexFile = path.join(this.folder, INDEX_NAME);
  }

  /** There is no schema check: a matching checksum means that this format version wrote it. */
  async loadIfChanged(): Promise<SavedIndex | "unchanged" | "absent" | "damaged"> {
    // The watcher can report our own save before it is noted as seen.
    await this.#publishing;
    const signature = await this.#signature();
    if (signature === undefined) return "absent";
    if (signature === this.#seen) return "unchanged";
    const bytes = await fs.readFile(this.indexFile);
    this.#seen = signature;
    const index = bytes.subarray(PREFIX_LENGTH, -1);
    const isWhole = bytes.toString("latin1", 0, PREFIX_LENGTH) === prefixFor(sha1(index)) && bytes.at(-1) === 0x7d;
    return isWhole ? JSON.parse(index.toString("latin1")) : "damaged";
  }

  async save(lock: HeldLock, index: SavedIndex): Promise<void> {
    const slices = await serialise(index);
    const publishing = lock.publish(INDEX_NAME, slices).then(async () => {
      this.#seen = await this.#signature();
    });
    this.#publishing = publishing.catch(() => {});
    await publishing;
  }

  async hasOlderIndex(): Promise<boolean> {
    const names = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    return OLDER_INDEX_NAMES.some((name) => names.includes(name));
  }

  /** A damaged record only means that nothing is throttled. */
  async lastRescan(): Promise<LastRescan | undefined> {
    const bytes = await fs.readFile(path.join(this.folder, LAST_RESCAN_NAME)).catch(ifGone);
    const { at, error }: { at?: unknown; error?: unknown } = (bytes && recordIn(bytes)) ?? {};
    const isValid =
      typeof at === "number" && at >= 0 && at <= LAST_TIME && (error === null || typeof error === "string");
    return isValid ? { at, error } : undefined;
  }

  recordRescan(lock: HeldLock, record: LastRescan): Promise<void> {
    return lock.publish(LAST_RESCAN_NAME, JSON.stringify(record));
  }

  async #signature(): Promise<string | undefined> {
    const stat = await fs.stat(this.indexFile).catch(ifGone);
    return stat && versionOf(stat);
  }
}
