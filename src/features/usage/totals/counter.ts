// Keeps the totals equal to the ledger's parts and the batches that are not saved yet.

import fs from "node:fs/promises";
import { setImmediate as nextTask } from "node:timers/promises";
import { errorMessage, type Problem, type ReportProblems } from "../../../model/problem";
import { isGone, unreadable } from "../../../system/errors";
import type { Batch } from "../ledger/batch";
import type { Ledger, Part } from "../ledger/ledger";
import { decodePart } from "../ledger/part";
import { loadPriceTable } from "../prices";
import { loadTotals, totalsFile } from "./saved-totals";
import { OutdatedError, Slices } from "./slices";
import type { Location } from "./tallies";
import { type CountedPart, Totals } from "./totals";

/** How long counting goes on before a live update gets its turn. */
const SLICE_MS = 10;
/** Each further attempt needs another process to have joined parts at that very moment. */
const ATTEMPTS = 6;

const damaged = (file: string, { format }: CountedPart): Problem => ({
  code: "usage-damaged",
  path: file,
  message:
    "A part of the usage history is damaged or incomplete. What a deleted transcript spent may be missing or wrong.",
  fix: `If it is being copied in, wait. Otherwise put back a copy from a backup, or delete it: ${
    format === 1 ? "that loses all the deleted transcripts in it" : "what is whole in it is copied to another part"
  }.`,
  affectsFigures: true,
});

/** Batches that wait to be saved, each with the lookup of its owner's folder if it needs one. */
export type Unsaved = Map<Batch, Promise<string | null> | undefined>;

export class Counter {
  /** Undefined until the ledger has been counted once. */
  totals: Totals | undefined;
  /** The signatures of the parts that the saved totals hold, as far as this process knows. */
  savedParts = new Set<string>();
  lacksPrices = false;
  readonly slices: Slices;
  #yieldedAt = 0;
  /** What the next `catchUp` goes on from. Each that proves to be outdated gives way to the next. */
  #start: "own" | "saved" | "nothing" = "saved";

  constructor(
    private readonly ledger: Ledger,
    private readonly report: ReportProblems,
  ) {
    this.slices = new Slices(ledger.folder);
  }

  async catchUp(unsaved: Unsaved, attemptsLeft = ATTEMPTS): Promise<Totals> {
    const start = this.#start;
    const totals = (start === "own" && this.totals) || (await this.#load());
    try {
      // If this fails halfway, the totals hold only some of a part.
      if (start === "own") this.#start = "saved";
      await this.#extend(totals, unsaved).finally(() => this.slices.close());
    } catch (error) {
      if (!(error instanceof OutdatedError) || attemptsLeft === 1) throw error;
      if (start === "saved") this.recountAll();
      await this.ledger.list();
      return this.catchUp(unsaved, attemptsLeft - 1);
    }
    totals.ids.releasePages();
    this.#start = "own";
    this.totals = totals;
    const damagedParts = [...totals.parts.values()].filter(({ isDamaged }) => isDamaged);
    this.report(
      "damaged usage",
      damagedParts.map((part) => damaged(this.ledger.fileOf(part), part)),
    );
    return totals;
  }

  /** Has the next `catchUp` start from nothing. */
  recountAll(): void {
    this.#start = "nothing";
  }

  async #load(): Promise<Totals> {
    const { folder } = this.ledger;
    const problems: Problem[] = [];
    const note = (error: unknown) =>
      void problems.push({ ...unreadable(totalsFile(folder), error), affectsFigures: false });
    const saved = this.#start === "nothing" ? undefined : await loadTotals(folder).catch(note);
    this.report("usage totals", problems);
    this.savedParts = new Set(saved?.parts.map(({ signature }) => signature));
    return new Totals(this.slices, saved);
  }

  async #extend(totals: Totals, unsaved: Unsaved): Promise<void> {
    const uncounted = new Map(this.ledger.parts.map((part) => [part.signature, part]));
    for (const { signature, name } of totals.parts.values())
      if (!uncounted.delete(signature)) throw new OutdatedError(name);
    const problems: Problem[] = [];
    for (const part of uncounted.values()) await this.#addPart(totals, part, problems);
    this.report("unreadable usage", problems);
    for (const [batch, folder] of unsaved) {
      if (totals.unsaved.has(batch)) continue;
      if (folder) batch.owner.folder = await folder;
      await this.#add(totals, batch);
    }
    while (totals.recountNext()) await this.#yieldIfDue();
  }

  async #addPart(totals: Totals, part: Part, problems: Problem[]): Promise<void> {
    const file = this.ledger.fileOf(part);
    const bytes = await fs.readFile(file).catch((error) => {
      if (isGone(error)) throw new OutdatedError(part.name, error);
      problems.push(unreadable(file, error));
    });
    if (!bytes) return;
    const content = decodePart(bytes);
    const number = totals.addPart(part, content);
    for (const { batch, offset, length } of content.batches)
      await this.#add(totals, batch, { part: number, offset, length });
  }

  /** Without the price table, tokens are still counted. */
  async #add(totals: Totals, batch: Batch, location?: Location): Promise<void> {
    for (const kind of batch.rows.kinds) {
      if (totals.indexOfKind(kind) >= 0) continue;
      try {
        totals.kinds.push({ kind, schedule: (await loadPriceTable()).scheduleFor(kind) });
      } catch (error) {
        this.lacksPrices = true;
        totals.kinds.push({ kind, schedule: [] });
        const message = `The price table cannot be read: ${errorMessage(error)}`;
        this.report("prices", [
          { code: "unreadable", path: "prices", message, fix: "Install Context Ring again.", affectsFigures: true },
        ]);
      }
    }
    totals.add(batch, location);
    await this.#yieldIfDue();
  }

  async #yieldIfDue(): Promise<void> {
    if (performance.now() - this.#yieldedAt < SLICE_MS) return;
    await nextTask();
    this.#yieldedAt = performance.now();
  }
}
