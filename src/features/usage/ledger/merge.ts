// Following a session saves a batch for each turn, whose heading is ten times its rows. A join makes one of them all.
import type { Mark } from "../../../model/sink";
import { type Batch, RowPacker, unpackRows, updateOwner } from "./batch";

/** A window or a saved index that is a few reads behind still finds its mark. One that does not reads again. */
const RECENT_READS = 3;

/** Reads from A to B and from B to C become one from A to C. */
function mergeReads(reads: Batch["reads"]): Batch["reads"] {
  const startOf = new Map<Mark, Mark>();
  for (const [from, to] of reads) startOf.set(to, Math.min(startOf.get(from) ?? from, startOf.get(to) ?? Infinity));
  const continued = new Set(reads.map(([from]) => from));
  return [...startOf]
    .filter(([to], index) => !continued.has(to) || index >= startOf.size - RECENT_READS)
    .map(([to, from]) => [from, to]);
}

function mergeOwn([first, ...others]: [Batch, ...Batch[]]): Batch {
  if (others.length === 0) return first;
  const [owner, { revision }] = [{ ...first.owner }, first];
  const [packer, known] = [new RowPacker(), new Set<string>()];
  for (const batch of [first, ...others]) {
    updateOwner(owner, batch.owner);
    for (const row of unpackRows(batch.rows)) {
      const text = Object.values(row).join();
      if (!known.has(text)) packer.add(row);
      known.add(text);
    }
  }
  return {
    owner,
    revision,
    reads: mergeReads([first, ...others].flatMap(({ reads }) => reads)),
    rows: packer.finish(),
  };
}

/** One batch for each owner and revision. They count as the given ones do. */
export function mergeBatches(batches: Batch[]): Batch[] {
  const groups = new Map<string, [Batch, ...Batch[]]>();
  for (const batch of batches) {
    const { agent, id, parentId } = batch.owner;
    const key = JSON.stringify([agent, id, parentId, batch.revision]);
    if (!groups.get(key)?.push(batch)) groups.set(key, [batch]);
  }
  return [...groups.values()].map(mergeOwn);
}
