import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { recordOn } from "../model/json-line";
import { ifGone } from "../system/errors";
import type { HeldLock } from "./lock";
import type { Entry } from "./read";

/** Raise it whenever an entry's shape, or what a fold makes of a record, changes. Other versions' files are left alone. */
const INDEX_NAME = "index.v1.json";
const LAST_RESCAN_NAME = "last-rescan.json";

const lastRescan = z.object({ at: z.number().min(0).max(8e15), error: z.string().nullable() });
export type LastRescan = z.output<typeof lastRescan>;

const sha1 = (data: string | Buffer) => createHash("sha1").update(data).digest("hex");
const prefixFor = (entries: string | Buffer) => `{"sha1":"${sha1(entries)}","entries":`;
const PREFIX_LENGTH = prefixFor("").length;

/** What is saved about one root. Anyone may read it; only the lock's holder writes. */
export class Store {
  readonly folder: string;
  readonly indexFile: string;
  #seen: string | undefined;

  constructor(stateDir: string, agentId: string, root: string) {
    this.folder = path.join(stateDir, "roots", `${agentId}-${sha1(root).slice(0, 16)}`);
    this.indexFile = path.join(this.folder, INDEX_NAME);
  }

  /** The checksum stands in for a schema: what it matches, this format version wrote. */
  async loadIfChanged(): Promise<Entry[] | "unchanged" | "absent" | "damaged"> {
    const signature = await this.#signature();
    if (signature === undefined) return "absent";
    if (signature === this.#seen) return "unchanged";
    const bytes = await fs.readFile(this.indexFile);
    this.#seen = signature;
    const entries = bytes.subarray(PREFIX_LENGTH, -1);
    const isWhole = bytes.toString("latin1", 0, PREFIX_LENGTH) === prefixFor(entries) && bytes.at(-1) === 0x7d;
    return isWhole ? JSON.parse(entries.toString()) : "damaged";
  }

  async save(lock: HeldLock, entries: Entry[]): Promise<void> {
    const json = JSON.stringify(entries);
    await lock.publish(INDEX_NAME, `${prefixFor(json)}${json}}`);
    this.#seen = await this.#signature();
  }

  /** A damaged record only means that nothing is throttled. */
  async lastRescan(): Promise<LastRescan | undefined> {
    const bytes = await fs.readFile(path.join(this.folder, LAST_RESCAN_NAME)).catch(ifGone);
    return bytes && lastRescan.safeParse(recordOn(bytes)).data;
  }

  recordRescan(lock: HeldLock, record: LastRescan): Promise<void> {
    return lock.publish(LAST_RESCAN_NAME, JSON.stringify(record));
  }

  async #signature(): Promise<string | undefined> {
    const stat = await fs.stat(this.indexFile).catch(ifGone);
    return stat && `${stat.ino} ${stat.size} ${stat.mtimeMs}`;
  }
}
