// Which rows count. It is a function of the rows alone: their order does not matter, nor how often each is stored.
import { DAY } from "../../../model/time";
import { fieldsOf, HAD_CLOCK_ID, IS_COPY, IS_ESTIMATE, type Owner, type Row } from "./batch";

export interface OwnedRow {
  row: Row;
  /** The same object for every row of one owner. */
  owner: Owner;
  revision: number;
}

const has = ({ row }: OwnedRow, flag: number) => Number((row.flags & flag) !== 0);
const tokensIn = ({ row }: OwnedRow) => row.input + row.cacheRead + row.cacheWrite + row.output;
const createdAt = ({ owner }: OwnedRow) => owner.createdAt ?? Number.MAX_SAFE_INTEGER;
const tieBreaker = ({ owner, row }: OwnedRow) => JSON.stringify([owner.id, owner.parentId, fieldsOf(row), row.kind]);

/** Sorts the rows of one request so that the one to count is first. */
const bestFirst = (a: OwnedRow, b: OwnedRow): number =>
  has(a, IS_COPY) - has(b, IS_COPY) ||
  Number(a.owner.parentId !== null) - Number(b.owner.parentId !== null) ||
  has(a, IS_ESTIMATE) - has(b, IS_ESTIMATE) ||
  b.row.at - a.row.at ||
  tokensIn(b) - tokensIn(a) ||
  createdAt(a) - createdAt(b) ||
  (tieBreaker(a) < tieBreaker(b) ? -1 : 1);

/** Revision 1 gave one id to a gateway's replies in different sessions, and told them apart by their times. */
const areDifferentRequests = (a: OwnedRow, b: OwnedRow) =>
  a.revision === 1 &&
  b.revision === 1 &&
  a.owner !== b.owner &&
  !has(a, IS_COPY) &&
  !has(b, IS_COPY) &&
  Math.abs(a.row.at - b.row.at) > DAY;

function grouped<Key>(rows: OwnedRow[], keyOf: (row: Row) => Key): Map<Key, OwnedRow[]> {
  const groups = new Map<Key, OwnedRow[]>();
  for (const owned of rows) {
    const key = keyOf(owned.row);
    if (!groups.get(key)?.push(owned)) groups.set(key, [owned]);
  }
  return groups;
}

const usageKey = ({ kind, input, cacheRead, cacheWrite, output }: Row) =>
  `${kind[0]} ${input} ${cacheRead} ${cacheWrite} ${output}`;

/** The rows that a later count of the same request has replaced. */
function correctedAmong(rows: OwnedRow[], byId: Map<number, OwnedRow[]>): Set<OwnedRow> {
  const corrected = new Set<OwnedRow>();
  const firstRevision = grouped(
    rows.filter(({ revision }) => revision === 1),
    usageKey,
  );
  for (const later of rows) {
    const { row, owner, revision } = later;
    for (const old of byId.get(row.id) ?? []) {
      // An estimate must not replace a recorded figure. Revision 1 marked neither, but dated its estimates later.
      const mayReplace = !has(later, IS_ESTIMATE) || old.row.at > row.at;
      if (old.owner === owner && old.revision < revision && mayReplace) corrected.add(old);
    }
    if (row.formerId !== 0 && row.formerId !== row.id) {
      for (const old of byId.get(row.formerId) ?? [])
        if (old.owner === owner || (has(later, IS_COPY) && old.row.at === row.at)) corrected.add(old);
    }
    if (firstRevision.size > 0 && has(later, HAD_CLOCK_ID))
      for (const old of firstRevision.get(usageKey(row)) ?? []) if (old.owner === owner) corrected.add(old);
  }
  return corrected;
}

/** True of nearly every transcript's rows, and much quicker to find out than what replaces what. */
function areUnrelated(rows: OwnedRow[]): boolean {
  const ids = new Float64Array(rows.length);
  for (let index = 0; index < rows.length; index++) {
    const { row, revision } = rows[index] as OwnedRow;
    if (revision === 1 || row.formerId !== 0) return false;
    ids[index] = row.id;
  }
  return ids.sort().every((id, index) => index === 0 || id !== ids[index - 1]);
}

/** One row for each request. It must be given every row that shares an id with any of them. */
export function countOnce(rows: OwnedRow[]): OwnedRow[] {
  if (areUnrelated(rows)) return rows;
  const byId = grouped(rows, ({ id }) => id);
  const corrected = correctedAmong(rows, byId);
  if (byId.size === rows.length && corrected.size === 0) return rows;
  return [...byId.values()].flatMap((sameId) => {
    const counted: OwnedRow[] = [];
    for (const candidate of sameId.filter((owned) => !corrected.has(owned)).sort(bestFirst))
      if (counted.every((other) => areDifferentRequests(candidate, other))) counted.push(candidate);
    return counted;
  });
}
