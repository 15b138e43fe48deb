// Counts each request once. Of the rows that share an id the best one counts, by an order that is the same everywhere,
// so the result does not depend on which is added first, or how often.
import { DAY } from "../model/time";
import { Owners } from "./owners";
import type { Schedule } from "./prices";
import { IS_UNSAVED, OWNER, Requests } from "./requests";
import {
  AT,
  type Batch,
  compareAge,
  FLAGS,
  fieldOf,
  ID,
  INPUT,
  IS_COPY,
  KIND,
  type Kind,
  OUTPUT,
  type Owner,
  ROW_WIDTH,
} from "./rows";
import { QuarterHourSums } from "./sums";

/** Rows that share an id are at most this far apart. */
const SAME_ID_MS = DAY;
/** How far behind the newest request another may be, and still be added without reading the whole ledger. */
const RECENT_MS = DAY;

export interface CountState {
  owners: Owner[];
  kinds: Kind[];
  schedules: Schedule[];
  /** Requests before this are in the sums only. */
  rowsSince: number;
  requests: Float64Array;
  sums: Float64Array;
}

function tokensIn(rows: Float64Array, row: number): number {
  let tokens = 0;
  for (let field = INPUT; field <= OUTPUT; field++) tokens += fieldOf(rows, row + field);
  return tokens;
}

export class RequestCount {
  readonly owners: Owners;
  readonly kinds: Kind[];
  readonly schedules: Schedule[];
  readonly sums: QuarterHourSums;
  /** The owners whose sums have changed. Whoever shows them clears it. */
  readonly changed = new Set<number>();
  #requests: Requests;
  #rowsSince: number;
  #unsavedRows = 0;
  /** The owners that the ledger does not know, or knows in another place. */
  readonly #unsavedOwners = new Set<number>();

  constructor(state?: CountState) {
    this.owners = new Owners(state?.owners);
    this.kinds = state?.kinds ?? [];
    this.schedules = state?.schedules ?? [];
    this.sums = new QuarterHourSums(state?.sums);
    this.#requests = new Requests(state?.requests);
    this.#rowsSince = state?.rowsSince ?? 0;
  }

  get state(): CountState {
    const { owners, kinds, schedules, sums } = this;
    const requests = this.#requests.used;
    return { owners: owners.list, kinds, schedules, rowsSince: this.#rowsSince, requests, sums: sums.used };
  }

  /** Whether it holds every row, and so can take a request of any age. */
  get isWhole(): boolean {
    return this.#rowsSince === 0;
  }

  get hasUnsaved(): boolean {
    return this.#unsavedRows > 0 || this.#unsavedOwners.size > 0;
  }

  /** Whether it holds every row that could share an id with one of these. */
  canDeduplicate({ rows }: Batch): boolean {
    if (this.isWhole) return true;
    for (let row = 0; row < rows.length; row += ROW_WIDTH)
      if (fieldOf(rows, row + AT) < this.#rowsSince + SAME_ID_MS) return false;
    return true;
  }

  unknownKinds({ kinds }: Batch): Kind[] {
    return kinds.filter((kind) => this.#indexOf(kind) < 0);
  }

  addKind(kind: Kind, schedule: Schedule): void {
    if (this.#indexOf(kind) >= 0) return;
    this.kinds.push(kind);
    this.schedules.push(schedule);
  }

  reserve(rows: number): void {
    this.#requests.reserve(rows);
  }

  /** It must be able to deduplicate the batch, and know its kinds. `isSaved` if the batch comes from the ledger. */
  add({ owner: described, kinds, rows }: Batch, isSaved: boolean): void {
    const owner = this.#addOwner(described, rows.length > 0, isSaved);
    if (owner === undefined || rows.length === 0) return;
    const kindIndexes = kinds.map((kind) => this.#indexOf(kind));
    const requests = this.#requests;
    requests.reserve(rows.length / ROW_WIDTH);
    const { numbers } = requests;
    let hasChanged = false;

    for (let row = 0; row < rows.length; row += ROW_WIDTH) {
      const firstNew = requests.end;
      const kind = kindIndexes[fieldOf(rows, row + KIND)] as number;
      const kept = requests.rowFor(fieldOf(rows, row + ID));
      if (kept < firstNew) {
        const lead = this.#compareRows(rows, row, owner, kind, kept);
        if (lead === 0 && isSaved) this.#setUnsaved(kept, 0);
        if (lead <= 0) continue;
        this.changed.add(fieldOf(numbers, kept + OWNER));
        this.#sum(kept, -1);
      }
      for (let field = AT; field < ROW_WIDTH; field++) numbers[kept + field] = fieldOf(rows, row + field);
      numbers[kept + KIND] = kind;
      numbers[kept + OWNER] = owner;
      this.#setUnsaved(kept, isSaved ? 0 : 1);
      this.#sum(kept, 1);
      hasChanged = true;
    }
    if (hasChanged) this.changed.add(owner);
  }

  /** What the ledger lacks, by owner. */
  *unsaved(): Generator<Batch> {
    if (!this.hasUnsaved) return;
    const { numbers, end, width } = this.#requests;
    const byOwner = new Map([...this.#unsavedOwners].map((owner) => [owner, [] as number[]]));
    for (let row = 0; row < end; row += width) {
      const owner = fieldOf(numbers, row + OWNER);
      if (numbers[row + IS_UNSAVED] && !byOwner.get(owner)?.push(row)) byOwner.set(owner, [row]);
    }

    for (const [owner, own] of byOwner) {
      const rows = new Float64Array(own.length * ROW_WIDTH);
      const used: number[] = [];
      for (let index = 0, to = 0; index < own.length; index++, to += ROW_WIDTH) {
        const from = own[index] as number;
        for (let field = 0; field < ROW_WIDTH; field++) rows[to + field] = fieldOf(numbers, from + field);
        const kind = fieldOf(numbers, from + KIND);
        if (!used.includes(kind)) used.push(kind);
        rows[to + KIND] = used.indexOf(kind);
      }
      yield { owner: this.owners.get(owner), kinds: used.map((kind) => this.kinds[kind] as Kind), rows };
    }
  }

  markSaved(): void {
    const { numbers, end, width } = this.#requests;
    for (let row = 0; row < end; row += width) numbers[row + IS_UNSAVED] = 0;
    this.#unsavedRows = 0;
    this.#unsavedOwners.clear();
  }

  /** Lets go of the rows that new requests are unlikely to meet. Their sums stay. */
  dropOldRows(): void {
    const { numbers, end, width } = this.#requests;
    let newest = 0;
    for (let row = 0; row < end; row += width) newest = Math.max(newest, fieldOf(numbers, row + AT));
    const since = Math.max(this.#rowsSince, Math.min(newest, Date.now()) - RECENT_MS - SAME_ID_MS);
    const kept = this.#requests.since(since);
    if (kept.end === end) return;
    this.#requests = kept;
    this.#rowsSince = since;
  }

  #indexOf([model, tier]: Kind): number {
    return this.kinds.findIndex((known) => known[0] === model && known[1] === tier);
  }

  /** A subagent is kept even with no requests, since it may link one of its own to the main session. */
  #addOwner(described: Owner, hasRows: boolean, isSaved: boolean): number | undefined {
    const known = this.owners.find(described);
    if (known === undefined && !hasRows && described.parentId === null) return undefined;
    const owner = known ?? this.owners.add(described);
    const isNewOrMoved = known === undefined || this.owners.update(known, described);
    if (isNewOrMoved) this.changed.add(owner);
    if (isNewOrMoved && !isSaved) this.#unsavedOwners.add(owner);
    const { folder, homes } = this.owners.get(owner);
    if (isSaved && described.folder === folder && described.homes.length === homes.length)
      this.#unsavedOwners.delete(owner);
    return owner;
  }

  #setUnsaved(row: number, isUnsaved: 0 | 1): void {
    const { numbers } = this.#requests;
    this.#unsavedRows += isUnsaved - fieldOf(numbers, row + IS_UNSAVED);
    numbers[row + IS_UNSAVED] = isUnsaved;
  }

  #sum(row: number, sign: 1 | -1): void {
    const { numbers } = this.#requests;
    const schedule = this.schedules[fieldOf(numbers, row + KIND)] as Schedule;
    this.sums.add(numbers, row, fieldOf(numbers, row + OWNER), schedule, sign);
  }

  /**
   * Above zero if a batch's row is better than the one that is kept, and zero if they are the same. An original beats
   * a copy, a session beats a subagent that replays it, a later record beats an earlier, and an older file a newer.
   */
  #compareRows(rows: Float64Array, row: number, owner: number, kind: number, kept: number): number {
    const { numbers } = this.#requests;
    const [ours, theirs] = [this.owners.get(owner), this.owners.get(fieldOf(numbers, kept + OWNER))];
    let lead =
      (fieldOf(numbers, kept + FLAGS) & IS_COPY) - (fieldOf(rows, row + FLAGS) & IS_COPY) ||
      Number(theirs.parentId !== null) - Number(ours.parentId !== null) ||
      fieldOf(rows, row + AT) - fieldOf(numbers, kept + AT) ||
      tokensIn(rows, row) - tokensIn(numbers, kept) ||
      compareAge(ours, theirs) ||
      (ours === theirs ? 0 : `${ours.id} ${ours.parentId}` < `${theirs.id} ${theirs.parentId}` ? 1 : -1);
    for (let field = FLAGS; lead === 0 && field < ROW_WIDTH; field++)
      lead = fieldOf(rows, row + field) - fieldOf(numbers, kept + field);
    const keptKind = fieldOf(numbers, kept + KIND);
    if (lead !== 0 || kind === keptKind) return lead;
    return JSON.stringify(this.kinds[kind]) < JSON.stringify(this.kinds[keptKind]) ? 1 : -1;
  }
}
