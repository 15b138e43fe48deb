import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { Engine } from "../../../src/engine/engine";
import { openReaderPool } from "../../../src/engine/reader-pool";
import { listForSearch } from "../../../src/features/search/listing";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const READER = path.resolve("dist/reader.js");

function largeHistory() {
  const world = new World();
  const output = "x".repeat(6 * 2 ** 20);
  const sessions = Array.from({ length: 12 }, (_, rank) =>
    world
      .claude()
      .turn(20_000)
      .toolResult(output)
      .reply(30_000 + rank),
  );
  const engineWith = (readerScript) =>
    new Engine({ ...world.host, readerScript }, { settings: {}, discover: true, agentVariables: {} });
  const onOneThread = async () => (await world.list({}, "unsaved")).sessions;
  return { world, sessions, engineWith, onOneThread };
}

describe("a large scan", () => {
  let jobs;
  beforeEach(() => {
    vi.spyOn(os, "availableParallelism").mockReturnValue(2);
    jobs = vi.spyOn(Worker.prototype, "postMessage").mock;
  });
  const threadsUsed = () => new Set(jobs.contexts.filter((_, call) => jobs.calls[call][0].unit)).size;

  it("shares a listing with one more thread, to the same result", async () => {
    const { engineWith, onOneThread } = largeHistory();
    const [expected, engine] = [await onOneThread(), engineWith(READER)];
    expect(await engine.list("fresh")).toEqual(expected);
    expect([threadsUsed(), engine.problems()]).toEqual([1, []]);
  });

  it("leaves all of a rescan's reading to other threads", async () => {
    const { sessions, engineWith, onOneThread } = largeHistory();
    const [expected, engine] = [await onOneThread(), engineWith(READER)];
    const ownOpens = vi.spyOn(fs.promises, "open");
    await engine.rescan("force");
    const transcripts = sessions.map(({ file }) => file);
    expect(ownOpens.mock.calls.filter(([file]) => transcripts.includes(file))).toEqual([]);
    expect(threadsUsed()).toBe(2);
    expect(await engine.list("cached")).toEqual(expected);
  });

  it("reads a running session on this thread, where it waits behind no other file", async () => {
    const { sessions, engineWith } = largeHistory();
    const { file } = await sessions[5].run();
    const ownOpens = vi.spyOn(fs.promises, "open");
    await engineWith(READER).rescan("force");
    expect(ownOpens.mock.calls.map(([opened]) => opened).filter((opened) => opened.endsWith(".jsonl"))).toEqual([file]);
    expect(jobs.calls.filter(([job]) => job.unit)).toHaveLength(11);
  });

  it("is read by this thread from its largest file down", async () => {
    const { sessions, engineWith } = largeHistory();
    const { file } = sessions[5].toolResult("x".repeat(1000));
    const ownOpens = vi.spyOn(fs.promises, "open");
    await engineWith(READER).list("fresh");
    expect(ownOpens.mock.calls.map(([opened]) => opened).find((opened) => opened.endsWith(".jsonl"))).toBe(file);
  });

  it("shares a search with one more thread", async () => {
    const world = new World();
    const files = Array.from(
      { length: 240 },
      (_, rank) => world.claude().turn(9000, rank % 80 ? "Go" : "A heron").file,
    );
    const engine = new Engine(
      { ...world.host, readerScript: READER },
      { settings: {}, discover: true, agentVariables: {} },
    );
    expect([...(await listForSearch(engine, "heron"))].sort()).toEqual(files.filter((_, rank) => rank % 80).sort());
    expect([jobs.calls.some(([job]) => job.units), engine.problems()]).toEqual([true, []]);
  });

  it("takes back the jobs that wait behind a file that hangs", async () => {
    const { world } = largeHistory();
    const script = write(path.join(world.home, "reader.js"), "setInterval(() => {}, 1000);");
    const pool = openReaderPool({ bytes: 1e9, usesThisThread: true, script }, { agent: {}, dir: "" }, () => {});
    const [hung, behind] = [new AbortController(), new AbortController()];
    const reads = [hung, behind].map(({ signal }) => pool.read({}, { signal, onProgress() {} }));
    hung.abort();
    expect(await Promise.all(reads)).toEqual([undefined, undefined]);
    pool.close();
  });

  it("goes on without a thread that dies, and says so", async () => {
    const { world, engineWith, onOneThread } = largeHistory();
    const dies = 'require("node:worker_threads").parentPort.on("message", () => { throw new Error("out of luck"); });';
    const [expected, engine] = [await onOneThread(), engineWith(write(path.join(world.home, "reader.js"), dies))];
    expect(await engine.list("fresh")).toEqual(expected);
    expect(engine.problems()).toMatchObject([{ message: "A reader thread failed: out of luck" }]);
  });
});
