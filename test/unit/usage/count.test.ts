import fc from "fast-check";
import { expect, it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { RequestCount } from "../../../src/usage/count";
import { hashId } from "../../../src/usage/hash-id";
import { scheduleFor } from "../../../src/usage/price-table";
import { Reporter } from "../../../src/usage/report";
import { PricedCount } from "../../../src/usage/report-total";
import { NOON } from "./spending";

const KINDS = ["claude-sonnet-4-5", "claude-opus-4-6"].map((model) => [model, null]);
const SCHEDULES = KINDS.map(scheduleFor);
const OWNERS = [
  ["a", null, 1],
  ["b", null, 1],
  ["c", null, null],
  ["helper", "a", 2],
  ["helper", "b", 0],
].map(([id, parentId, createdAt]) => ({
  agent: "claude",
  id,
  parentId,
  homes: ["/h"],
  folder: "/p",
  seenAt: 0,
  createdAt,
}));

const row = fc
  .tuple(fc.nat(12), fc.nat(2), fc.nat(1), fc.constantFrom(10, 150_000, 250_000), fc.nat(2))
  .map(([id, hours, flags, input, output]) => [id, NOON + hours * HOUR, 0, flags, input, 0, 0, output, 0, 0, 0, 0]);
const batch = fc.record({
  owner: fc.constantFrom(...OWNERS),
  kinds: fc.constantFrom(...KINDS).map((kind) => [kind]),
  rows: fc.array(row).map((rows) => new Float64Array(rows.flat())),
});

function countOf(batches, isSaved = true) {
  const count = new RequestCount();
  for (const [index, kind] of KINDS.entries()) count.addKind(kind, SCHEDULES[index]);
  for (const added of batches) count.add(added, isSaved);
  return count;
}

const figuresOf = (count) => new Reporter(new PricedCount(count, {}), "UTC").report("session", {}, () => null);

it("has each id once, whatever the order of the batches and however often each comes", () => {
  fc.assert(
    fc.property(fc.array(batch), (batches) => {
      const figures = figuresOf(countOf(batches));
      const ids = batches.flatMap(({ rows }) => [...rows].filter((_, index) => index % 12 === 0));
      expect(figures.total.replies).toBe(new Set(ids).size);
      expect(figuresOf(countOf([...batches.toReversed(), ...batches]))).toEqual(figures);
    }),
  );
});

it("saves just what it takes to get the same figures, and nothing that another process has saved", () => {
  fc.assert(
    fc.property(fc.array(batch), fc.array(batch), (saved, read) => {
      const count = countOf(saved);
      for (const added of read) count.add(added, false);
      const unsaved = [...count.unsaved()];
      expect(figuresOf(countOf([...saved, ...unsaved]))).toEqual(figuresOf(count));
      for (const added of unsaved) count.add(added, true);
      expect([count.hasUnsaved, ...count.unsaved()]).toEqual([false]);
    }),
  );
});

it("tells a million ids apart that differ only in a counter", () => {
  const hashes = Float64Array.from({ length: 1e6 }, (_, index) => hashId("claude", `msg_${index}`)).sort();
  expect(hashes.filter((hash, index) => hash === hashes[index - 1])).toHaveLength(0);
});
