// What one process has learned of a database, kept in the state folder to spare the next: the index of a long log, so
// that only new frames are checked, and the answers to a few queries, so that an unchanged database needs no engine.
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { version } from "../../../package.json";
import { DAY, SECOND } from "../../model/time";
import { checkedBody, shortHash, withChecksum } from "../../system/checksum";
import { removeOldFiles } from "../../system/old-files";
import { writeWhole } from "../../system/write-whole";
import type { WalIndex } from "./wal";

/** SQLite restarts its log at about this size when it can, and checking so much takes a few milliseconds. */
const LONG_LOG_BYTES = 5 * 2 ** 20;

/** Undefined if the file is missing, unreadable or damaged. The work is then done again, and saving names any fault. */
async function load(file: string): Promise<Buffer | undefined> {
  const [stat, bytes] = await Promise.all([fs.stat(file), fs.readFile(file)]).catch(() => []);
  // A power cut can lose frames that had been checked, so nothing from before the last boot is trusted.
  if (!stat || !bytes || Date.now() - stat.mtimeMs > os.uptime() * SECOND) return undefined;
  return checkedBody(bytes);
}

async function save(file: string, contents: Buffer): Promise<void> {
  await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  // What earlier releases, deleted databases and killed writers left.
  await removeOldFiles(path.dirname(file), 30 * DAY);
  await writeWhole(file, withChecksum(contents));
}

interface Answers {
  /** The state of the database for which the answers hold. */
  state: string;
  byName: Record<string, unknown>;
}

export class SavedWork {
  readonly #stem: string;
  /** How far into the present log the saved index reaches. */
  #logEnd = 0;
  #answers: Answers | undefined;
  #hasNewAnswers = false;

  constructor(stateDir: string, database: string) {
    // Another release may make something else of the same database.
    this.#stem = path.join(stateDir, "databases", shortHash(`${version} ${database}`));
  }

  /** Gives a new index of a log of this size what was saved of it. */
  async restore(wal: WalIndex, log: number, size: number): Promise<void> {
    const saved = size >= LONG_LOG_BYTES && (await load(`${this.#stem}.frames`));
    if (saved) wal.restore(saved, log);
    this.#logEnd = wal.end;
  }

  async answer(state: string, name: string): Promise<unknown> {
    this.#answers ??= JSON.parse(`${(await load(`${this.#stem}.answers`)) ?? '{"state":""}'}`) as Answers;
    return this.#answers.state === state ? this.#answers.byName[name] : undefined;
  }

  keep(state: string, name: string, answer: unknown): void {
    if (this.#answers?.state !== state) this.#answers = { state, byName: {} };
    this.#answers.byName[name] = answer;
    this.#hasNewAnswers = true;
  }

  async save(wal: WalIndex): Promise<void> {
    if (wal.end - this.#logEnd >= LONG_LOG_BYTES) {
      await save(`${this.#stem}.frames`, wal.serialise());
      this.#logEnd = wal.end;
    }
    if (this.#hasNewAnswers) await save(`${this.#stem}.answers`, Buffer.from(JSON.stringify(this.#answers)));
    this.#hasNewAnswers = false;
  }
}
