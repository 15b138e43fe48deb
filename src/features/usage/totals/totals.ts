// The sums of some of the ledger's batches. A batch whose ids are all new is simply added. Any other has the few
// tallies that share its ids counted again from their rows, so the result is always what `countOnce` gives.
import {
  type Batch,
  IS_COPY,
  isSameKind,
  isSameOwner,
  type Kind,
  type Owner,
  unpackRows,
  updateOwner,
} from "../ledger/batch";
import { countOnce, type OwnedRow } from "../ledger/count";
import type { Part } from "../ledger/ledger";
import { Marks } from "../ledger/marks";
import { batchIn, type PartContent } from "../ledger/part";
import { type IdFile, IdTable } from "./id-table";
import { OutdatedError, type Slices } from "./slices";
import { addRow, type PricedKind, type Sum } from "./sums";
import { keyOf, type Location, type SavedTallies, Tallies, type Tally, type TallyKey } from "./tallies";

export type CountedPart = Part & Pick<PartContent, "format" | "isDamaged"> & { number: number };

export interface SavedTotals {
  parts: CountedPart[];
  kinds: PricedKind[];
  idFiles: IdFile[];
  /** In order. */
  marks: Float64Array;
  tallies: SavedTallies;
}

export type MainSession = Pick<Owner, "agent" | "id" | "folder">;

type KnownIds = "none" | "its own" | "others'";

function addOnce(keys: TallyKey[], key: TallyKey): void {
  if (!keys.includes(key)) keys.push(key);
}

export class Totals {
  /** The parts that are in it, by number. */
  readonly parts: Map<number, CountedPart>;
  readonly kinds: PricedKind[];
  /** Of the saved batches only. */
  readonly marks: Marks;
  readonly tallies: Tallies;
  readonly ids: IdTable;
  /** The owners whose sums have changed. Whoever shows them clears it. */
  readonly changed = new Set<Owner>();
  /** The batches that are in it and not in the ledger. */
  readonly unsaved = new Set<Batch>();
  readonly #toRecount = new Set<TallyKey>();

  constructor(
    private readonly slices: Slices,
    saved?: SavedTotals,
  ) {
    this.parts = new Map(saved?.parts.map((part) => [part.number, part]));
    this.kinds = saved?.kinds ?? [];
    this.marks = new Marks(saved?.marks);
    this.tallies = new Tallies(saved?.tallies);
    this.ids = new IdTable(slices, saved?.idFiles);
  }

  indexOfKind(kind: Kind): number {
    return this.kinds.findIndex((known) => isSameKind(known.kind, kind));
  }

  /** Returns the number by which its batches' locations name it. */
  addPart(part: Part, { format, isDamaged }: Omit<PartContent, "batches">): number {
    const number = [...this.parts.keys()].reduce((most, other) => Math.max(most, other + 1), 0);
    this.parts.set(number, { ...part, format, isDamaged, number });
    return number;
  }

  /** Its kinds must have been added. The sums are right again once `recountNext` returns false. */
  add(batch: Batch, location?: Location): void {
    if (location) this.marks.add(batch);
    else this.unsaved.add(batch);
    const tally = this.#tallyFor(batch);
    if (!tally) return;
    const owner = this.#addOwner(tally, batch.owner);
    if (batch.rows.count === 0) return;

    const rows = unpackRows(batch.rows).map((row) => ({ row, owner, revision: batch.revision }));
    tally.mayBeCorrected ||= batch.revision === 1 || rows.some(({ row }) => row.formerId !== 0);
    const known = this.#claimIds(tally, rows);
    const isFirst = tally.batches.push(location ?? batch) === 1;
    if (known === "none" && !tally.mayBeCorrected) this.#sum(rows);
    else if (known !== "others'" && isFirst) this.#sum(countOnce(rows));
    else this.#toRecount.add(tally.key);
  }

  /** Notes that batches are now kept elsewhere, as others that count the same. */
  move(from: [Batch, Location?][], to: [Batch, Location][]): void {
    for (const [batch, location] of from) {
      this.unsaved.delete(batch);
      if (batch.rows.count === 0) continue;
      const tally = this.tallies.edit(keyOf(batch.owner.agent, batch.owner.id));
      const isMoved = (held: Location | Batch) => ("part" in held ? held.part === location?.part : held === batch);
      tally.batches = tally.batches.filter((held) => !isMoved(held));
    }
    for (const [batch, location] of to) {
      this.marks.add(batch);
      if (batch.rows.count > 0) this.tallies.edit(keyOf(batch.owner.agent, batch.owner.id)).batches.push(location);
    }
  }

  /** Counts one group of tallies again. False if none was waiting. */
  recountNext(): boolean {
    const [key] = this.#toRecount;
    if (key === undefined) return false;
    const group = this.tallies.linked(key, "sharesIdsWith");
    const counted = countOnce(group.flatMap((tally) => tally.batches.flatMap((held) => this.#rowsOf(tally, held))));
    for (const tally of group) {
      this.tallies.edit(tally.key).sums = [];
      this.#toRecount.delete(tally.key);
      for (const owner of tally.owners) this.changed.add(owner);
    }
    this.#sum(counted);
    return true;
  }

  /** `since` is a quarter before which `isWanted` wants nothing. It spares decoding the rest of the history. */
  allSums(isWanted = (_sum: Sum) => true, since = 0): Sum[] {
    const all: Sum[] = [];
    for (const { sums } of this.tallies.all(since)) for (const sum of sums) if (isWanted(sum)) all.push(sum);
    return all;
  }

  /** Those of a main session and its subagents. */
  sumsOf(agent: string, id: string): Sum[] {
    const isOwn = (owner: Owner) => owner.agent === agent && this.mainOf(owner).id === id;
    return this.tallies.linked(keyOf(agent, id), "subagents").flatMap(({ owners, sums }) => {
      const own = owners.filter(isOwn);
      return own.length === owners.length ? sums : sums.filter(({ owner }) => own.includes(owner));
    });
  }

  /** The main session that an owner's requests count toward. Damaged files can name each other as parents. */
  mainOf(first: Owner): MainSession {
    const lineage = [first];
    let [owner, { agent, folder }] = [first, first];
    while (owner.parentId !== null) {
      const id = owner.parentId;
      const parent = this.tallies
        .get(keyOf(agent, id))
        ?.owners.find((other) => other.id === id && other.agent === agent);
      if (!parent || lineage.includes(parent)) return { agent, id, folder };
      lineage.push(parent);
      owner = parent;
      folder = parent.folder ?? folder;
    }
    return { agent, id: owner.id, folder };
  }

  /** Undefined if the batch tells only how far a transcript was read. */
  #tallyFor({ owner, rows }: Batch): Tally | undefined {
    const key = keyOf(owner.agent, owner.id);
    // A subagent is kept even with no requests, since it may link one of its own to the main session.
    return rows.count > 0 || owner.parentId !== null || this.tallies.get(key) ? this.tallies.edit(key) : undefined;
  }

  #addOwner(tally: Tally, described: Owner): Owner {
    let owner = tally.owners.find((known) => isSameOwner(known, described));
    if (!owner) {
      owner = { ...described };
      tally.owners.push(owner);
      if (owner.parentId !== null) addOnce(this.tallies.edit(keyOf(owner.agent, owner.parentId)).subagents, tally.key);
    }
    const { createdAt } = owner;
    updateOwner(owner, described);
    // Its age can decide whose a shared row is.
    if (owner.createdAt !== createdAt) this.#toRecount.add(tally.key);
    this.changed.add(owner);
    return owner;
  }

  /** Links the tally to each that has one of these ids. Returns whose the known ones were, repeats included. */
  #claimIds(tally: Tally, rows: OwnedRow[]): KnownIds {
    let known: KnownIds = "none";
    const claim = (id: number) => {
      const first = this.ids.claim(id, tally.key);
      if (first === tally.key && known === "none") known = "its own";
      if (first === undefined || first === tally.key) return;
      known = "others'";
      addOnce(tally.sharesIdsWith, first);
      addOnce(this.tallies.edit(first).sharesIdsWith, tally.key);
    };
    for (const { row } of rows) {
      claim(row.id);
      if (row.formerId !== 0 && row.flags & IS_COPY) claim(row.formerId);
    }
    return known;
  }

  #rowsOf(tally: Tally, held: Location | Batch): OwnedRow[] {
    const batch = "part" in held ? this.#read(held) : held;
    const owner = tally.owners.find((known) => isSameOwner(known, batch.owner));
    if (!owner) throw new OutdatedError("A part");
    return unpackRows(batch.rows).map((row) => ({ row, owner, revision: batch.revision }));
  }

  #read(location: Location): Batch {
    const part = this.parts.get(location.part);
    const batch = part && batchIn(this.slices.read(part.name, location), part.format);
    if (!batch) throw new OutdatedError(part?.name ?? "A part");
    return batch;
  }

  #sum(rows: OwnedRow[]): void {
    let last: { owner: Owner; kind: Kind; index: number; sums: Sum[] } | undefined;
    for (const { row, owner } of rows) {
      const { kind } = row;
      if (last?.owner !== owner || last.kind !== kind)
        last = {
          owner,
          kind,
          index: this.indexOfKind(kind),
          sums: this.tallies.edit(keyOf(owner.agent, owner.id)).sums,
        };
      addRow(last.sums, owner, row, last.index, this.kinds[last.index]?.schedule ?? []);
    }
  }
}
