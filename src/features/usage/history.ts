// The ledger, its totals and what is not saved yet, kept in step. The async methods must run one at a time.
import fs from "node:fs/promises";
import path from "node:path";
import type { ReportProblems } from "../../model/problem";
import type { Mark } from "../../model/sink";
import { shortHash } from "../../system/checksum";
import type { Batch } from "./ledger/batch";
import { Ledger, type Part } from "./ledger/ledger";
import { mergeBatches } from "./ledger/merge";
import { decodePart, encodePart } from "./ledger/part";
import { Counter, type Unsaved } from "./totals/counter";
import { CACHE_FOLDER, saveTotals } from "./totals/saved-totals";
import { OutdatedError } from "./totals/slices";
import type { Location } from "./totals/tallies";
import type { CountedPart, Totals } from "./totals/totals";

/** Small parts are joined once there are this many. Large ones are never written again. */
const JOIN = { parts: 16, belowBytes: 256 * 1024 };
/** The totals are saved again once a new process would have to count this much beside them. */
const UNTOTALLED = { parts: 16, bytes: 32 * 1024 };
const RESCUED = "rescued-";

const loadLock = () => import("../../system/lock");
const rescuedName = ({ signature }: Part) => RESCUED + shortHash(signature);

export class History {
  readonly ledger: Ledger;
  readonly #counter: Counter;
  readonly #unsaved: Unsaved = new Map();
  /** The marks that are reached only by way of unsaved batches. */
  readonly #unsavedMarks = new Set<Mark>();

  constructor(folder: string, report: ReportProblems) {
    this.ledger = new Ledger(folder);
    this.#counter = new Counter(this.ledger, report);
  }

  /** Undefined until the ledger has been counted once. */
  get totals(): Totals | undefined {
    return this.#counter.totals;
  }

  get hasUnsaved(): boolean {
    return this.#unsaved.size > 0;
  }

  hasReached(mark: Mark): boolean {
    return this.#unsavedMarks.has(mark) || this.totals?.marks.reached.has(mark) === true;
  }

  /** Takes a batch for the next `catchUp`. This may be called at any time. */
  hold(batch: Batch, folder?: Promise<string | null>): void {
    if (batch.reads.every(([, to]) => this.hasReached(to))) return;
    this.#unsaved.set(batch, folder);
    this.#noteReads(batch);
  }

  /** Counts the parts that have been listed, and the batches that are held. */
  async catchUp(): Promise<Totals> {
    const before = this.totals;
    const totals = await this.#counter.catchUp(this.#unsaved);
    if (totals !== before) this.#noteAllReads();
    return totals;
  }

  async save(): Promise<void> {
    if (!this.hasUnsaved) return;
    await this.ledger.list();
    await this.#saveHeld(await this.catchUp());
  }

  /** Writes the batches that no other process has written meanwhile. */
  async #saveHeld(totals: Totals): Promise<void> {
    const held = [...totals.unsaved];
    const lacking = held.filter(({ reads }) => reads.some(([, to]) => !totals.marks.reached.has(to)));
    const saved = lacking.length > 0 ? await this.#append(totals, lacking) : [];
    totals.move(
      held.map((batch) => [batch]),
      saved,
    );
    for (const batch of held) this.#unsaved.delete(batch);
    this.#noteAllReads();
  }

  /** Joins small parts, copies what is whole out of damaged ones, and saves the totals, where each is due. */
  async tidy(): Promise<void> {
    if (!this.#needsTidying(await this.catchUp())) return;
    // `forget` takes this lock too, so that a join cannot bring back what was forgotten.
    const lock = await (await loadLock()).acquireLock(this.ledger.folder);
    if (!lock) return;
    try {
      await this.ledger.list();
      const totals = await this.catchUp();
      await this.#saveHeld(totals);
      for (const part of this.#toRescue(totals)) await this.#rescue(totals, part);
      const small = this.#smallParts(totals);
      if (small.length > 0) await this.#join(totals, small);
      // Other processes find these totals in place before they find the small parts gone.
      await this.#saveTotals(totals).finally(() => this.ledger.remove(small));
      await this.ledger.removeLeftovers();
    } finally {
      await lock.release();
    }
  }

  async forget(): Promise<void> {
    const lock = await (await loadLock()).acquireLock(this.ledger.folder);
    if (!lock) throw new Error("Another window or process is tidying the usage history. Try again in a moment.");
    try {
      await this.ledger.erase();
      this.#unsaved.clear();
      this.#counter.recountAll();
      await fs.rm(path.join(this.ledger.folder, CACHE_FOLDER), { recursive: true, force: true, maxRetries: 3 });
    } finally {
      await lock.release();
    }
    await this.catchUp();
  }

  #noteReads({ reads }: Batch): void {
    for (const [from, to] of reads) if (this.hasReached(from)) this.#unsavedMarks.add(to);
  }

  #noteAllReads(): void {
    this.#unsavedMarks.clear();
    for (const batch of this.#unsaved.keys()) this.#noteReads(batch);
  }

  async #append(totals: Totals, batches: Batch[], stem?: string): Promise<[Batch, Location][]> {
    const { file, spans } = encodePart(batches);
    const part = totals.addPart(await this.ledger.append(file, stem), { format: 2, isDamaged: false });
    return spans.map((span, index) => [batches[index] as Batch, { part, ...span }]);
  }

  #needsTidying(totals: Totals): boolean {
    const { savedParts } = this.#counter;
    const untotalled = [...totals.parts.values()].filter(({ signature }) => !savedParts.has(signature));
    return (
      (savedParts.size === 0 && untotalled.length > 0) ||
      untotalled.length >= UNTOTALLED.parts ||
      untotalled.reduce((sum, { bytes }) => sum + bytes, 0) >= UNTOTALLED.bytes ||
      this.#smallParts(totals).length + this.#toRescue(totals).length > 0
    );
  }

  #smallParts(totals: Totals): CountedPart[] {
    const parts = [...totals.parts.values()];
    // Such a part's name shows that the damaged one has been copied.
    const copies = parts.filter(({ isDamaged }) => isDamaged).map(rescuedName);
    const isJoinable = (part: CountedPart) =>
      part.format === 2 && !part.isDamaged && !copies.some((name) => part.name.includes(name));
    const small = parts.filter((part) => part.bytes < JOIN.belowBytes && isJoinable(part));
    return small.length >= JOIN.parts ? small : [];
  }

  /** Nothing shows which batches of a damaged part of format 1 are right, so those are not copied. */
  #toRescue(totals: Totals): CountedPart[] {
    const isRescued = (part: Part) => this.ledger.parts.some(({ name }) => name.includes(rescuedName(part)));
    return [...totals.parts.values()].filter((part) => part.isDamaged && part.format === 2 && !isRescued(part));
  }

  /** The damaged part stays as it is: it may only be half copied, and then it counts once it is whole. */
  async #rescue(totals: Totals, part: CountedPart): Promise<void> {
    const whole = decodePart(await fs.readFile(this.ledger.fileOf(part))).batches.map(({ batch }) => batch);
    totals.move([], await this.#append(totals, whole, rescuedName(part)));
  }

  async #join(totals: Totals, parts: CountedPart[]): Promise<void> {
    const before: [Batch, Location][] = [];
    for (const part of parts) {
      const { batches, isDamaged } = decodePart(await fs.readFile(this.ledger.fileOf(part)));
      if (isDamaged) {
        // It has decayed since it was counted, and its size and time do not show that.
        this.#counter.recountAll();
        throw new OutdatedError(part.name);
      }
      for (const { batch, ...span } of batches) before.push([batch, { part: part.number, ...span }]);
    }
    const after = await this.#append(totals, mergeBatches(before.map(([batch]) => batch)));
    totals.marks.replace(
      before.map(([batch]) => batch),
      after.map(([batch]) => batch),
    );
    totals.move(before, after);
    for (const { number } of parts) totals.parts.delete(number);
  }

  async #saveTotals(totals: Totals): Promise<void> {
    const counter = this.#counter;
    if (counter.lacksPrices) return;
    try {
      await saveTotals(this.ledger.folder, totals);
    } catch (error) {
      if (!(error instanceof OutdatedError)) throw error;
      counter.recountAll();
      return;
    } finally {
      counter.slices.close();
    }
    counter.savedParts = new Set([...totals.parts.values()].map(({ signature }) => signature));
  }
}
