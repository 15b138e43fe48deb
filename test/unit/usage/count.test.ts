import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { History } from "../../../src/features/usage/history";
import { isSameOwner, unpackRows } from "../../../src/features/usage/ledger/batch";
import { countOnce } from "../../../src/features/usage/ledger/count";
import { hashId } from "../../../src/features/usage/ledger/hash-id";
import { MarkSet } from "../../../src/features/usage/ledger/mark-set";
import { Marks } from "../../../src/features/usage/ledger/marks";
import { mergeBatches } from "../../../src/features/usage/ledger/merge";
import { IdTable } from "../../../src/features/usage/totals/id-table";
import { Slices } from "../../../src/features/usage/totals/slices";
import { DAY, HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { scratchFolder, stepClock, World } from "../../support/world";
import { forkOf, NOON, packed, spent } from "./spending";

const OWNERS = [
  ["a", null, 1],
  ["b", null, 1],
  ["c", null, null],
  ["helper", "a", 2],
  ["helper", "b", 3],
].map(([id, parentId, createdAt]) => ({
  agent: "claude",
  id,
  parentId,
  homes: ["/h"],
  folder: "/p",
  seenAt: 0,
  createdAt,
}));

const row = fc.record({
  id: fc.integer({ min: 1, max: 12 }),
  at: fc.constantFrom(NOON, NOON + HOUR, NOON + 9 * DAY),
  kind: fc.constantFrom(["claude-sonnet-4-5", null], ["claude-opus-4-6", null]),
  flags: fc.constantFrom(0, 0, 1, 4, 8),
  input: fc.constantFrom(10, 150_000),
  formerId: fc.constantFrom(0, 0, 0, 0, 13, 14),
});
const oldRow = row.chain((made) =>
  fc.constantFrom(made.id, 13, 14).map((id) => ({ ...made, id, flags: made.flags & 1, formerId: 0 })),
);
const batch = fc
  .tuple(fc.constantFrom(...OWNERS), fc.boolean())
  .chain(([owner, isOld]) =>
    fc
      .array(isOld ? oldRow : row, { maxLength: 4 })
      .map((rows) => ({ owner, revision: isOld ? 1 : 2, reads: [], rows: packed(rows) })),
  );

function inputByOwner(counted) {
  const input = OWNERS.map(() => 0);
  for (const { owner, input: tokens } of counted)
    input[OWNERS.findIndex((known) => isSameOwner(known, owner))] += tokens;
  return input;
}

function countedAtOnce(batches) {
  const rows = batches.flatMap(({ owner, revision, rows }) =>
    unpackRows(rows).map((row) => ({ row, revision, owner: OWNERS.find((known) => isSameOwner(known, owner)) })),
  );
  return inputByOwner(countOnce(rows).map(({ owner, row }) => ({ owner, input: row.input })));
}

it("the count is the same whatever the order of the batches, and however often each comes", () => {
  fc.assert(
    fc.property(fc.array(batch), (batches) => {
      expect(countedAtOnce([...batches.toReversed(), ...batches])).toEqual(countedAtOnce(batches));
    }),
    { numRuns: 500 },
  );
});

it("joining batches changes no count", () => {
  fc.assert(
    fc.property(fc.array(batch), fc.array(batch), (joined, others) => {
      expect(countedAtOnce([...mergeBatches(joined), ...others])).toEqual(countedAtOnce([...joined, ...others]));
    }),
    { numRuns: 500 },
  );
});

it("totals that are added to, saved and loaded along the way equal a count of all the rows at once", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(batch, fc.boolean()), { maxLength: 24, size: "max" }), async (steps) => {
      const folder = scratchFolder();
      let history = new History(folder, () => {});
      for (const [index, [added, restarts]] of steps.entries()) {
        history.hold({ ...added, reads: [[0, index + 1]] });
        await history.save();
        await history.tidy();
        if (restarts) history = new History(folder, () => {});
      }
      await history.ledger.list();
      expect(inputByOwner((await history.catchUp()).allSums())).toEqual(countedAtOnce(steps.map(([added]) => added)));
    }),
    { numRuns: 40 },
  );
});

it("a transcript is counted up to a mark only by an unbroken run of reads, in any order and after a join", () => {
  const read = (from, to) => ({ owner: OWNERS[0], revision: 2, reads: [[from, to]], rows: packed([]) });
  const reached = (batches) => {
    const marks = new Marks();
    for (const added of batches) marks.add(added);
    return [...marks.reached.inOrder()];
  };
  expect(reached([read(2, 3), read(0, 1), read(1, 2), read(4, 5)])).toEqual([0, 1, 2, 3]);
  const run = Array.from({ length: 9 }, (_, from) => read(from, from + 1));
  expect(reached(mergeBatches(run))).toEqual([0, 7, 8, 9]);
  expect(reached(mergeBatches(run.slice(1)))).toEqual([0]);
});

it("marks that are added, deleted and saved along the way are those that a Set would hold", () => {
  const step = fc.tuple(fc.constantFrom("add", "add", "delete", "save"), fc.nat(20));
  fc.assert(
    fc.property(fc.array(step, { minLength: 20, maxLength: 60 }), (steps) => {
      const [plain, all] = [new Set(), Array.from({ length: 21 }, (_, mark) => mark)];
      let marks = new MarkSet();
      for (const [action, mark] of steps) {
        if (action === "save") marks = new MarkSet(marks.inOrder());
        else for (const set of [plain, marks]) set[action](mark);
      }
      expect(all.filter((mark) => marks.has(mark))).toEqual(all.filter((mark) => plain.has(mark)));
    }),
  );
});

it("the table of ids knows each id's first owner after any number of saves, and reads only a page to tell", async () => {
  const folder = scratchFolder();
  const slices = new Slices(folder);
  const table = new IdTable(slices);
  const ids = Array.from({ length: 30_000 }, (_, index) => hashId("claude", `msg_${index}`));
  for (const [from, to] of [
    [0, 25_000],
    [25_000, 25_001],
    [25_001, 26_000],
    [26_000, 30_000],
  ]) {
    expect(ids.slice(from, to).filter((id, index) => table.claim(id, from + index) !== undefined)).toEqual([]);
    await table.save(`${to}.ids`, async (content) => void write(path.join(folder, `${to}.ids`), content));
  }
  const [loaded, reads] = [new IdTable(slices, table.files), vi.spyOn(slices, "read")];
  loaded.claim(ids[0], 0);
  expect(reads.mock.calls.reduce((sum, [, { length }]) => sum + length, 0)).toBeLessThan(5000);
  expect(ids.filter((id, index) => loaded.claim(id, 2 ** 24 - 2) !== index)).toEqual([]);
  expect(table.files).toHaveLength(2);
  slices.close();
});

it("a history that is copied in reads each page of a large table of ids once", async () => {
  const folder = scratchFolder();
  const slices = new Slices(folder);
  const table = new IdTable(slices);
  const pages = 1200;
  const idOf = (index) => Math.imul(index, 0x9e3779b1) >>> 0;
  for (let index = 0; index < 512 * pages; index++) table.claim(idOf(index), 1);
  await table.save("all.ids", async (content) => void write(path.join(folder, "all.ids"), content));
  const reads = vi.spyOn(slices, "read");
  for (let index = 1; index <= 20 * pages; index++) table.claim(idOf(-index), 2);
  expect(reads.mock.calls.length).toBeLessThanOrEqual(1 + pages);
  slices.close();
});

it("tells a million ids apart that differ only in a counter", () => {
  const hashes = Float64Array.from({ length: 1e6 }, (_, index) => hashId("claude", `msg_${index}`)).sort();
  expect(hashes.filter((hash, index) => hash === hashes[index - 1])).toHaveLength(0);
});

describe("each reply counts once, on its own day, when", () => {
  const repliesByDay = async (world) => (await spent(world, "day")).rows.map(({ key, replies }) => [key, replies]);
  const dropCaches = ({ state }) => {
    for (const cache of ["roots", "usage/cache"]) fs.rmSync(path.join(state, cache), { recursive: true, force: true });
  };
  const touch = ({ file }, at) => fs.utimesSync(file, new Date(at), new Date(at));

  it("Codex's turns are dated ahead, and their file is touched", async () => {
    const world = new World();
    const thread = world
      .codex({ clock: NOON + HOUR })
      .turn(1000)
      .turn(2000)
      .turn(3000);
    for (const seconds of [0, 5, 10]) {
      stepClock(NOON + 1000 * seconds - Date.now());
      touch(thread, Date.now());
      expect(await repliesByDay(world)).toEqual([["2026-03-04", 3]]);
    }
  });

  it.each(["claude", "codex", "gemini", "copilot", "pi", "qwen"])("our clock is behind %s's", async (agent) => {
    const world = new World();
    const session = world[agent]({ clock: NOON - 10 * DAY })
      .turn(1000)
      .at(NOON)
      .turn(2000);
    for (const now of [NOON - HOUR, NOON - 5 * DAY, NOON + DAY]) {
      stepClock(now - Date.now());
      touch(session, now);
      expect(await repliesByDay(world)).toEqual([
        ["2026-02-22", 1],
        ["2026-03-04", 1],
      ]);
    }
  });

  it("a gateway numbers its ids from 1 in each session", async () => {
    const world = new World();
    for (const [day, replies] of [
      [0, 2],
      [0, 2],
      [10, 3],
    ]) {
      const session = world.claude({ clock: NOON + day * DAY });
      for (let nth = 1; nth <= replies; nth++)
        session.prompt("Go").reply(1000, { id: `msg_${nth}`, requestId: `req_${nth}` });
      forkOf(world, session);
      await world.list();
    }
    dropCaches(world);
    expect(await repliesByDay(world)).toEqual([
      ["2026-03-04", 4],
      ["2026-03-14", 3],
    ]);
  });

  it("a copy is dated long after its original", async () => {
    const world = new World();
    const original = world.claude({ clock: NOON }).prompt("Go").reply(1000, { id: "msg_01AbCdEfGhIjKlMnOpQrStUv" });
    await world.list();
    forkOf(world, original, { requestSessionId: original.id, timestamp: new Date(NOON + 90 * DAY).toISOString() });
    expect(await repliesByDay(world)).toEqual([["2026-03-04", 1]]);
  });

  it("a Copilot session exits four days after its calls, its store is removed, and the index is rebuilt", async () => {
    const world = new World();
    const session = world.copilot({ version: "1.0.80", clock: NOON }).turn(2000).turn(3000).turn(4000);
    await world.list();
    session.at(NOON + 4 * DAY).quit(3, 8700);
    for (const name of fs.readdirSync(session.home))
      if (name.startsWith("session-store")) fs.rmSync(path.join(session.home, name));
    dropCaches(world);
    expect(await repliesByDay(world)).toEqual([["2026-03-04", 3]]);
  });

  it("Pi gives ids to the entries of a format-1 session", async () => {
    const world = new World();
    const migrate = world
      .pi({ clock: NOON })
      .turn(1000)
      .at(NOON + 1000)
      .turn(2000)
      .asFormat1();
    await world.list();
    migrate();
    expect(await repliesByDay(world)).toEqual([["2026-03-04", 2]]);
  });
});
