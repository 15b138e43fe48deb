// Keeps a count in step with the ledger. Its methods must run one at a time.
import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { isGone, unreadable } from "../system/errors";
import { RequestCount } from "./count";
import { Ledger, type Part } from "./ledger";
import { decodeBatches, encodeBatches } from "./part";
import type { Batch } from "./rows";
import { loadTotals, saveTotals, type Totals, totalsFile } from "./saved-totals";

/** The totals are saved again once they lack this many parts. */
const UNTOTALLED_PARTS = 8;
const LEAST_ROW_BYTES = 16;

const noTotals = (): Totals => ({ count: new RequestCount(), parts: new Set() });
const loadLock = () => import("../index/lock");

const damaged = (file: string): Problem => ({
  path: file,
  message: "A part of the usage history is damaged, and is set aside. What deleted transcripts spent in it is missing.",
  fix: "Transcripts still on disk are counted again. Put back a copy from a backup as a .part file, or delete this one.",
  affectsFigures: false,
});

export class LedgerSync {
  readonly ledger: Ledger;
  /** Holds only what can be worked out again. */
  readonly cacheFolder: string;
  #totals = noTotals();
  /** The parts that the saved totals hold, as far as this process knows. */
  #totalled = new Set<string>();
  /** Whether the count took a read of the whole ledger, which saved totals would spare the next process. */
  #wasRecounted = false;
  #isOpen = false;
  /** Read from transcripts, and not yet in the count. */
  #waiting: Batch[] = [];
  #lacksPrices = false;

  constructor(
    private readonly folder: string,
    private readonly report: ReportProblems,
  ) {
    this.ledger = new Ledger(folder);
    this.cacheFolder = path.join(folder, "cache");
  }

  get count(): RequestCount {
    return this.#totals.count;
  }

  /** Whether the ledger, as last listed, has changed since it was counted. */
  get isBehind(): boolean {
    const [{ parts }, counted] = [this.ledger, this.#totals.parts];
    return !this.#isOpen || parts.length !== counted.size || parts.some(({ signature }) => !counted.has(signature));
  }

  /** Adds a batch from a transcript, if that needs nothing from the disk. */
  tryAdd(batch: Batch): boolean {
    const { count } = this;
    const canAdd = !this.isBehind && count.canDeduplicate(batch) && count.unknownKinds(batch).length === 0;
    if (canAdd) count.add(batch, false);
    return canAdd;
  }

  /** Holds a batch for the next `catchUp`. This one may be called at any time. */
  hold(batch: Batch): void {
    this.#waiting.push(batch);
  }

  /** Counts the parts that have appeared, and the batches that wait. */
  async catchUp(): Promise<void> {
    if (this.isBehind && !(await this.#extend(this.#totals))) await this.#reopen();
    while (this.#waiting.length > 0) {
      const batch = this.#waiting[0] as Batch;
      if (!this.count.canDeduplicate(batch)) await this.#recount();
      await this.#add(this.count, batch, false);
      this.#waiting.shift();
    }
    this.report("damaged usage", this.ledger.damagedFiles.map(damaged));
  }

  /** Writes what the ledger lacks. */
  async save(): Promise<void> {
    await this.ledger.list();
    await this.catchUp();
    await this.ledger.mark();
    await this.catchUp();
    if (!this.count.hasUnsaved) return;
    const part = await this.ledger.append(encodeBatches(this.count.unsaved()));
    this.count.markSaved();
    this.#totals.parts.add(part.signature);
  }

  /** Joins small parts, and saves the totals if that would spare the next process much. */
  async tidy(): Promise<void> {
    await this.catchUp();
    const { ledger } = this;
    // A join outdates the saved totals, so it waits until new ones can follow it.
    if (ledger.smallParts.length > 0 && this.#canSaveTotals) await this.#joinSmallParts();
    const { count, parts } = this.#totals;
    const untotalled = [...parts].filter((part) => !this.#totalled.has(part)).length;
    const isUsable = this.#totalled.size > 0 && [...this.#totalled].every((part) => parts.has(part));
    if (parts.size === 0 || (isUsable && !this.#wasRecounted && untotalled < UNTOTALLED_PARTS)) return;
    count.dropOldRows();
    if (!this.#canSaveTotals) return;
    await saveTotals(this.cacheFolder, this.#totals);
    this.#totalled = new Set(parts);
    this.#wasRecounted = false;
    await ledger.removeLeftovers();
  }

  async forget(): Promise<void> {
    const lock = await (await loadLock()).acquireLock(this.folder);
    if (!lock) throw new Error("Another window or process is tidying the usage history. Try again in a moment.");
    try {
      await this.ledger.erase();
      this.#totals = noTotals();
      this.#waiting = [];
      await fs.rm(this.cacheFolder, { recursive: true, force: true, maxRetries: 3 });
    } finally {
      await lock.release();
    }
    await this.catchUp();
  }

  /** Another process would take an unsaved row in the totals for one in the ledger, and so never write it. */
  get #canSaveTotals(): boolean {
    return !this.count.hasUnsaved && !this.#lacksPrices;
  }

  /** Under the lock that `forget` takes, so that a join cannot bring back what was forgotten. */
  async #joinSmallParts(): Promise<void> {
    const { parts } = this.#totals;
    const small = this.ledger.smallParts.filter(({ signature }) => parts.has(signature));
    const lock = small.length > 1 && (await (await loadLock()).acquireLock(this.folder));
    if (!lock) return;
    const joined = await this.ledger.join(small).finally(lock.release);
    if (!joined) return this.catchUp();
    for (const { signature } of small) parts.delete(signature);
    parts.add(joined.signature);
  }

  /** Starts from the saved totals if they fit the ledger, and else from nothing. */
  async #reopen(): Promise<void> {
    const problems: Problem[] = [];
    const saved = await loadTotals(this.cacheFolder).catch((error) => {
      problems.push({ ...unreadable(totalsFile(this.cacheFolder), error), affectsFigures: false });
    });
    this.report("usage totals", problems);
    this.#totalled = new Set(saved?.parts);
    if (saved && (await this.#extend(saved, true))) this.#replace(saved);
    else await this.#recount();
  }

  async #recount(): Promise<void> {
    let totals: Totals;
    do {
      totals = noTotals();
      totals.count.reserve(Math.ceil(this.ledger.parts.reduce((sum, { bytes }) => sum + bytes, 0) / LEAST_ROW_BYTES));
    } while (!(await this.#extend(totals, true)));
    this.#wasRecounted = true;
    this.#replace(totals);
  }

  #replace(totals: Totals): void {
    this.#waiting = [...this.#waiting, ...this.count.unsaved()];
    this.#totals = totals;
    this.#isOpen = true;
  }

  /** Adds the parts that the totals lack. False if they hold one that has gone, or cannot take one. */
  async #extend({ count, parts: counted }: Totals, isOpening = false): Promise<boolean> {
    const { parts } = this.ledger;
    const added = parts.filter(({ signature }) => !counted.has(signature));
    if (!(this.#isOpen || isOpening) || parts.length - added.length < counted.size) return false;
    const problems: Problem[] = [];
    for (const part of added) {
      const body = await this.#read(part, problems);
      if (body === "gone") return false;
      if (!body) continue;
      for (const batch of decodeBatches(body)) {
        if (!count.canDeduplicate(batch)) return false;
        await this.#add(count, batch, true);
      }
      counted.add(part.signature);
    }
    this.report("unreadable usage", problems);
    return true;
  }

  async #read(part: Part, problems: Problem[]): Promise<Buffer | "gone" | undefined> {
    try {
      return await this.ledger.read(part);
    } catch (error) {
      if (isGone(error)) return this.ledger.list().then(() => "gone" as const);
      problems.push(unreadable(this.ledger.folder, error));
      return undefined;
    }
  }

  /** Without the price table, tokens are still counted. */
  async #add(count: RequestCount, batch: Batch, isSaved: boolean): Promise<void> {
    for (const kind of count.unknownKinds(batch)) {
      try {
        count.addKind(kind, (await import("./price-table.js")).scheduleFor(kind));
      } catch (error) {
        this.#lacksPrices = true;
        count.addKind(kind, []);
        const message = `The price table cannot be read: ${errorMessage(error)}`;
        this.report("prices", [{ path: "prices", message, fix: "Install Context Ring again.", affectsFigures: true }]);
      }
    }
    count.add(batch, isSaved);
  }
}
