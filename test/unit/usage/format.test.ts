// The ledger is the user's data. If a test here fails, mend the code: the sample must never be written again.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/model/time";
import { ByteWriter } from "../../../src/usage/bytes";
import { checkedBody, withChecksum } from "../../../src/usage/files";
import { hashId } from "../../../src/usage/hash-id";
import { decodeBatches, encodeBatches, PART_FORMAT } from "../../../src/usage/part";
import { ROW_WIDTH } from "../../../src/usage/rows";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";
import { billed, ledgerOf, NOON, spent } from "./spending";

const SAMPLE = fs.readFileSync("test/unit/usage/sample/ledger-1.part");
const API_ID = "msg_01AbCdEfGhIjKlMnOpQrStUv";
const THREAD = "00000000-0000-4000-8000-000000000001";

function withSample() {
  const world = new World();
  write(path.join(ledgerOf(world), "sample.part"), SAMPLE);
  return world;
}

describe("the sample of format 1", () => {
  it("is the one that was released", () => {
    expect(createHash("sha256").update(SAMPLE).digest("hex").slice(0, 16)).toBe("c62e063a58cab0d3");
  });

  it("has these fields", () => {
    const [{ owner, kinds, rows }] = decodeBatches(checkedBody(PART_FORMAT, SAMPLE));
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
    expect(kinds).toEqual([
      ["claude-sonnet-4-6", null],
      ["claude-opus-4-6", "fast"],
    ]);
    expect([...rows]).toEqual([
      ...[hashId("claude", API_ID), NOON, 0, 0, 1000, 20_000, 4000, 500, 0, 0, 0, 0],
      ...[hashId("claude", "2 req_2"), NOON + 2 * HOUR, 0, 0, 0, 0, 30_000, 100, 30_000, 25_000, 2, 0],
      ...[hashId("claude", "3 req_3 1"), NOON + MINUTE, 1, 2, 10_000, 0, 0, 1000, 0, 0, 0, 0],
    ]);
  });

  it("is what this release would write, byte for byte", () => {
    const batches = decodeBatches(checkedBody(PART_FORMAT, SAMPLE));
    expect(withChecksum(PART_FORMAT, encodeBatches(batches))).toEqual(SAMPLE);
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

  it("knows the replies of its transcripts, because their ids are still made the same way", async () => {
    const world = withSample();
    const { total } = await spent(world);
    const counts = { input_tokens: 1000, cache_read_input_tokens: 20_000, cache_creation_input_tokens: 4000 };
    const main = world.claude({ id: "main", clock: NOON });
    main.reply(0, { id: API_ID, ...billed({ ...counts, output_tokens: 500 }) }).reply(10, { id: "2" });
    main.subagent("helper").prompt("Look", { uuid: "prompt-4" }).reply(10, { id: "msg_4", requestId: undefined });
    world.codex({ id: THREAD, clock: NOON }).turn(10_100);
    world.gemini({ id: "chat", clock: NOON }).reply(8000, { id: "reply-1" });
    expect((await world.list()).sessions).toHaveLength(3);
    expect((await spent(world)).total).toEqual(total);
  });

  it("is found damaged whichever byte is changed, and wherever it is cut", () => {
    for (let at = 0; at < SAMPLE.length; at++) {
      const changed = Buffer.from(SAMPLE);
      changed[at] ^= 1;
      expect([changed, SAMPLE.subarray(0, at)].map((file) => checkedBody(PART_FORMAT, file))).toEqual([
        undefined,
        undefined,
      ]);
    }
  });
});

it("fields and flags that a later release adds are passed over", async () => {
  const world = new World();
  const writer = new ByteWriter();
  const owner = { agent: "later", id: "s", parentId: null, homes: [], folder: null, seenAt: NOON, createdAt: null };
  writer.jsonLine({ ...owner, account: "work", kinds: [["claude-sonnet-4-6", null]], count: 2 });
  writer.reserve(20);
  // The flags, the input, and two fields past the last.
  const present = 0b1100_0000_0110;
  for (const number of [1, 2 * NOON, present, 64, 100_000, 7, 7, 2, 0, present, 64, 200_000, 7, 7])
    writer.number(number);
  write(path.join(ledgerOf(world), "later.part"), withChecksum(PART_FORMAT, writer.written));
  expect(await spent(world)).toMatchObject({ rows: [{ key: "later:s", replies: 2, usd: 0.9 }], problems: [] });
});

it("any batches come back as they went in, however their bodies are joined", () => {
  const text = fc.string({ unit: "binary" });
  const row = fc.array(fc.oneof(fc.constant(0), fc.nat(), fc.integer({ min: 0, max: 2 ** 52 })), {
    minLength: ROW_WIDTH,
    maxLength: ROW_WIDTH,
  });
  const batch = fc.record({
    owner: fc.record({
      agent: text,
      id: text,
      parentId: fc.option(text),
      homes: fc.array(text),
      folder: fc.option(text),
      seenAt: fc.nat(),
      createdAt: fc.option(fc.nat()),
    }),
    kinds: fc.array(fc.tuple(fc.option(text), fc.option(text))),
    rows: fc.array(row, { maxLength: 80, size: "max" }).map((rows) => new Float64Array(rows.flat())),
  });
  fc.assert(
    fc.property(fc.array(batch, { maxLength: 3 }), fc.array(batch, { maxLength: 3 }), (first, second) => {
      const body = Buffer.concat([first, second].map(encodeBatches));
      expect([...decodeBatches(body)]).toEqual([...first, ...second]);
    }),
  );
});
