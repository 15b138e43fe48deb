// The ledger is the user's data. If a test here fails, mend the code: the sample must never be written again.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { unpackRows } from "../../../src/features/usage/ledger/batch";
import { ByteWriter } from "../../../src/features/usage/ledger/bytes";
import { hashId } from "../../../src/features/usage/ledger/hash-id";
import { decodePart, encodePart } from "../../../src/features/usage/ledger/part";
import { DAY, HOUR, MINUTE } from "../../../src/model/time";
import { withChecksum } from "../../../src/system/checksum";
import { write } from "../../builders/files.mjs";
import { snapshotOf, World } from "../../support/world";
import { ledgerOf, NOON, packed, spent } from "./spending";

const SAMPLE = fs.readFileSync("test/unit/usage/sample/ledger-1.part");
const API_ID = "msg_01AbCdEfGhIjKlMnOpQrStUv";
const THREAD = "00000000-0000-4000-8000-000000000001";

function flipped(bytes, at) {
  const changed = Buffer.from(bytes);
  changed[at] ^= 1;
  return changed;
}

function withSample() {
  const world = new World();
  write(path.join(world.state, "usage", "ledger.v1", "sample.part"), SAMPLE);
  return world;
}

describe("the sample of format 1", () => {
  it("is the one that was released", () => {
    expect(createHash("sha256").update(SAMPLE).digest("hex").slice(0, 16)).toBe("c62e063a58cab0d3");
  });

  it("has these fields", () => {
    const { owner, rows } = decodePart(SAMPLE).batches[0].batch;
    const [homes, folder] = [["/home/dev/.claude"], "/projects/café"];
    expect(owner).toEqual({
      agent: "claude",
      id: "main",
      parentId: null,
      homes,
      folder,
      seenAt: NOON + DAY,
      createdAt: NOON,
    });
    const [sonnet, opus] = [
      ["claude-sonnet-4-6", null],
      ["claude-opus-4-6", "fast"],
    ];
    expect(unpackRows(rows).map(Object.values)).toEqual([
      [hashId("claude", API_ID), NOON, sonnet, 0, 1000, 20_000, 4000, 500, 0, 0, 0, 0, 0],
      [hashId("claude", "2 req_2"), NOON + 2 * HOUR, sonnet, 0, 0, 0, 30_000, 100, 30_000, 25_000, 2, 0, 0],
      [hashId("claude", "3 req_3 1"), NOON + MINUTE, opus, 2, 10_000, 0, 0, 1000, 0, 0, 0, 0, 0],
    ]);
  });

  it("opens with these figures", async () => {
    expect(await spent(withSample())).toMatchObject({
      rows: [
        { key: "claude:main", project: "/projects/café", replies: 3, usd: 0.983 },
        { key: "opencode:ses_1", project: "C:\\work", replies: 1, usd: 0.25 },
        { key: `codex:${THREAD}`, replies: 1, usd: 0.053 },
        { key: "gemini:chat", replies: 1, usd: 0.011 },
      ],
      total: { tokens: { input: 129_700, cacheRead: 20_000, cacheWrite: 34_000, output: 2100 } },
      cache: { expiredTokens: 25_000 },
      problems: [],
    });
  });

  it("is found damaged whichever byte is changed, and keeps the batches that the damage is not near", () => {
    const count = decodePart(SAMPLE).batches.length;
    for (let at = 0; at < SAMPLE.length; at++) {
      const { isDamaged, batches } = decodePart(flipped(SAMPLE, at));
      expect([isDamaged, decodePart(SAMPLE.subarray(0, at)).isDamaged]).toEqual([true, true]);
      expect(batches.length).toBeGreaterThanOrEqual(count - 2);
    }
  });
});

// The first release with a ledger wrote these, from the transcripts beside them and from one that was then deleted.
// Where it miscounted, the comment says how.
describe.each([
  // A reply was counted with the clock behind, and so on 02-22. Three sessions have a gateway's ids, one of them deleted.
  [
    "claude",
    13,
    { "02-02": 1, "02-22": 1, "03-04": 1, "03-05": 2, "03-09": 1, "03-10": 2, "03-14": 1, "03-15": 3, "03-19": 1 },
  ],
  // Three turns were dated an hour ahead, and counted three times.
  ["codex", 10, { "02-02": 1, "03-04": 3 }],
  ["gemini", 3, { "02-02": 1, "03-04": 2 }],
  ["opencode", 3, { "02-02": 1, "03-04": 2 }],
  // Three calls were stored, and stored again as shares of the totals at an exit four days later.
  ["copilot", 5, { "02-02": 1, "03-04": 3, "03-08": 1 }],
  // Two replies were counted before and after Pi gave them ids.
  ["pi", 5, { "02-02": 1, "03-04": 2 }],
  ["qwen", 3, { "02-02": 1, "03-04": 2 }],
])("a ledger of format 1 for %s", (agent, stored, days) => {
  const sample = path.join("test/unit/usage/sample", agent);
  const repliesByDay = ({ rows }) => Object.fromEntries(rows.map(({ key, replies }) => [key.slice(5), replies]));
  function withLedger() {
    const world = new World();
    fs.cpSync(path.join(sample, "ledger.v1"), path.join(world.state, "usage", "ledger.v1"), { recursive: true });
    return world;
  }

  it("opens whole", async () => {
    expect(await spent(withLedger())).toMatchObject({ total: { replies: stored }, problems: [] });
  });

  it("is corrected, and not doubled, by the transcripts that are still there, for good", async () => {
    const world = withLedger();
    const before = snapshotOf(path.join(world.state, "usage", "ledger.v1"));
    fs.cpSync(path.join(sample, "transcripts"), world.dirs[agent], { recursive: true });
    expect(repliesByDay(await spent(world, "day"))).toEqual(days);
    for (const gone of [world.dirs[agent], path.join(world.state, "usage", "cache")])
      fs.rmSync(gone, { recursive: true });
    expect(repliesByDay(await spent(world, "day"))).toEqual(days);
    expect(snapshotOf(path.join(world.state, "usage", "ledger.v1"))).toEqual(before);
  });
});

describe("the sample of format 2", () => {
  const sample = fs.readFileSync("test/unit/usage/sample/ledger-2.part");
  const batches = decodePart(sample).batches.map(({ batch }) => batch);

  it("is the one that was released, and what this release would write", () => {
    expect(createHash("sha256").update(sample).digest("hex").slice(0, 16)).toBe("2a728575896558aa");
    expect(encodePart(batches.map((batch) => ({ ...batch, rows: packed(unpackRows(batch.rows)) }))).file).toEqual(
      sample,
    );
  });

  it("opens with these figures", async () => {
    const world = new World();
    write(path.join(ledgerOf(world), "sample.part"), sample);
    expect(await spent(world)).toMatchObject({
      rows: [
        { key: "claude:main", project: "/projects/café", replies: 2, usd: 0.603 },
        { key: "pi:other", replies: 1, usd: 0.25 },
      ],
      problems: [],
    });
  });

  it("is found damaged whichever byte is changed and wherever it is cut, and loses at most one batch to a byte", () => {
    for (let at = 0; at < sample.length; at++) {
      const changed = decodePart(flipped(sample, at));
      expect([changed.isDamaged, decodePart(sample.subarray(0, at)).isDamaged]).toEqual([true, true]);
      expect(changed.batches.length).toBeGreaterThanOrEqual(batches.length - 1);
      for (const { batch } of changed.batches) expect(batches).toContainEqual(batch);
    }
  });
});

it("keys, fields and flags that a later release adds are passed over", async () => {
  const world = new World();
  const owner = { agent: "later", id: "s", parentId: null, homes: [], folder: null, seenAt: NOON, createdAt: null };
  const heading = { ...owner, account: "work", kinds: [["claude-sonnet-4-6", null]], count: 2, revision: 3, reads: [] };
  const writer = new ByteWriter();
  writer.reserve(20);
  // The flags, the input, and two fields past the last.
  const present = 0b1_1000_0000_0110;
  for (const number of [1, 2 * NOON, present, 64, 100_000, 7, 7, 2, 0, present, 64, 200_000, 7, 7])
    writer.number(number);
  const body = Buffer.concat([Buffer.from(`${JSON.stringify(heading)}\n`), writer.written]);
  write(
    path.join(ledgerOf(world), "later.part"),
    Buffer.concat([Buffer.from("context-ring ledger 2 1\n"), withChecksum(body)]),
  );
  expect(await spent(world)).toMatchObject({ rows: [{ key: "later:s", replies: 2, usd: 0.9 }], problems: [] });
});

it("any rows come back as they went in", () => {
  const text = fc.option(fc.string({ unit: "binary" }));
  const number = fc.oneof(fc.constant(0), fc.nat(), fc.integer({ min: 0, max: 2 ** 51 }));
  const [template] = unpackRows(decodePart(SAMPLE).batches[0].batch.rows);
  const row = fc.record({
    ...Object.fromEntries(Object.keys(template).map((key) => [key, number])),
    kind: fc.tuple(text, text),
  });
  fc.assert(
    fc.property(fc.array(row, { maxLength: 80, size: "max" }), (rows) => {
      const { file } = encodePart([{ ...decodePart(SAMPLE).batches[0].batch, rows: packed(rows) }]);
      expect(unpackRows(decodePart(file).batches[0].batch.rows)).toEqual(rows);
    }),
  );
});
