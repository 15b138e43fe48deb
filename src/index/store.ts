import { readFile, readFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { LAST_TIME } from "../model/time";
import { checkedBody, sha1, shortHash, withChecksum } from "../system/checksum";
import { ifGone } from "../system/errors";
import type { HeldLock } from "../system/lock";
import { recordIn } from "../transcripts/json-record";
import { versionOf } from "../transcripts/open-file";
import type { FolderTimes } from "../transcripts/source";
import { INDEX_FORMAT } from "./entry";
import { decodeShard, encodeShard, type ShardRecord } from "./shard";

export const INDEX_NAME = `index.v${INDEX_FORMAT}`;
export const HEAD_NAME = `${INDEX_NAME}.head`;
export const LAST_RESCAN_NAME = "last-rescan.json";

const FILES_AT_ONCE = 8;

/** What every reader of the index needs. It is written last, so other processes need only watch this file. */
export interface Head {
  root: string;
  rebuildNumber: number;
  /** False if a scan saved it on the way, and has more to read. */
  isComplete: boolean;
  /** As of the listing that the entries come from. */
  folders: FolderTimes;
  /** The transcripts that were active last, each with its main session's id. */
  recent: [unit: string, mainId: string][];
}

/** A checksum by each shard's name. */
type SavedHead = Head & { shards: Record<string, string> };

export interface LastRescan {
  at: number;
  error: string | null;
}

/** The callback form costs half as much, which shows over hundreds of files. */
const readQuickly = promisify(readFile);

export const rootsFolder = (stateDir: string): string => path.join(stateDir, "roots");

/** Undefined if it is damaged. */
export function decodeHead(file: Buffer): SavedHead | undefined {
  const body = checkedBody(file);
  return body && JSON.parse(body.toString());
}

/** The files that are saved about one root. Anyone may read them; only the lock's holder writes. */
export class Store {
  readonly folder: string;
  readonly headFile: string;
  /** As last loaded or saved. */
  #shards: SavedHead["shards"] = {};
  #seen: string | undefined;
  /** Never rejects: `save` throws the failure. */
  #publishing: Promise<void> | undefined;

  constructor(stateDir: string, agentId: string, root: string) {
    this.folder = path.join(rootsFolder(stateDir), `${agentId}-${sha1(root).toString("hex", 0, 8)}`);
    this.headFile = path.join(this.folder, HEAD_NAME);
  }

  get shardNames(): string[] {
    return Object.keys(this.#shards);
  }

  /** With the names of the shards that have changed since the last call. */
  async loadHead(): Promise<(Head & { changedShards: string[] }) | "unchanged" | "absent" | "damaged"> {
    // The watcher can report our own save before it is noted as seen.
    await this.#publishing;
    const signature = await this.#signature();
    if (signature !== undefined && signature === this.#seen) return "unchanged";
    const saved = signature === undefined ? undefined : decodeHead(await fs.readFile(this.headFile));
    const before = this.#shards;
    this.#seen = signature;
    this.#shards = saved?.shards ?? {};
    if (!saved) return signature === undefined ? "absent" : "damaged";
    return { ...saved, changedShards: this.shardNames.filter((name) => this.#shards[name] !== before[name]) };
  }

  /** Undefined if it is damaged or missing. */
  async loadShard(name: string): Promise<ReturnType<typeof decodeShard>> {
    const file = await readQuickly(this.#fileOf(name)).catch(ifGone);
    return file && decodeShard(file);
  }

  /** The records with one key. It blocks, so that a lookup can call it. */
  loadRecords(name: string, key: string): ReturnType<typeof decodeShard> {
    try {
      return decodeShard(readFileSync(this.#fileOf(name)), key);
    } catch (error) {
      return ifGone(error);
    }
  }

  /** Replaces these shards, and leaves the others as they are. */
  async save(lock: HeldLock, head: Head, names: string[], recordsOf: (name: string) => ShardRecord[]): Promise<void> {
    const shards = { ...this.#shards };
    await fs.mkdir(path.join(this.folder, INDEX_NAME), { recursive: true, mode: 0o700 });
    await pLimit(FILES_AT_ONCE).map(names, (name) => {
      const file = encodeShard(recordsOf(name));
      // The file begins with its checksum.
      shards[name] = shortHash(file.subarray(0, 16));
      return lock.publish(path.join(INDEX_NAME, name), file);
    });
    const body = Buffer.from(JSON.stringify({ ...head, shards } satisfies SavedHead));
    const publishing = lock.publish(HEAD_NAME, withChecksum(body)).then(async () => {
      this.#shards = shards;
      this.#seen = await this.#signature();
    });
    this.#publishing = publishing.catch(() => {});
    await publishing;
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

  #fileOf(shard: string): string {
    return path.join(this.folder, INDEX_NAME, shard);
  }

  async #signature(): Promise<string | undefined> {
    const stat = await fs.stat(this.headFile).catch(ifGone);
    return stat && versionOf(stat);
  }
}
