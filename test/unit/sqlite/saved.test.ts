import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { OpenCodeDatabase } from "../../builders/opencode.mjs";
import { scratchFolder } from "../../support/world";

/** A database whose one number is only in a log of 10 MB, which a first process has checked and saved. */
async function withLongLog() {
  const [writer, state] = [new OpenCodeDatabase(scratchFolder()), scratchFolder()];
  const write = (sql) => writer.run(`PRAGMA wal_autocheckpoint = 0; ${sql}`);
  const fill = (n) => write(`UPDATE a SET n = ${n}; INSERT INTO event VALUES (random(), zeroblob(1e7));`);
  write("CREATE TABLE a (n); INSERT INTO a VALUES (0);");
  fill(1);
  const query = vi.fn((sql) => sql.all("SELECT n FROM a"));

  /** What a new process reads, and whether it checked the whole log: only then is there progress to report. */
  async function open() {
    vi.resetModules();
    const { LiveDatabase } = await import("../../../src/transcripts/sqlite/database");
    const [database, onProgress] = [LiveDatabase.at(writer.file, ["a"], state), vi.fn()];
    const [[n]] = await database.answer("n", query, onProgress);
    await database.save();
    return { n, checksAll: onProgress.mock.calls.length > 0 };
  }

  expect(await open()).toEqual({ n: 1, checksAll: true });
  const name = fs.readdirSync(path.join(state, "databases")).find((name) => name.endsWith(".frames"));
  return { writer, write, fill, open, query, saved: path.join(state, "databases", name) };
}

it("a later process checks only the frames that are new, and does not save so few", async () => {
  const { write, open, saved } = await withLongLog();
  const before = fs.readFileSync(saved);
  expect(await open()).toEqual({ n: 1, checksAll: false });
  write("UPDATE a SET n = 2;");
  expect(await open()).toEqual({ n: 2, checksAll: false });
  expect(fs.readFileSync(saved).equals(before)).toBe(true);
});

it("does not trust what was saved of a log that has restarted", async () => {
  const { writer, fill, open } = await withLongLog();
  writer.checkpoint();
  for (const n of [2, 3]) fill(n);
  expect(await open()).toEqual({ n: 3, checksAll: true });
});

it("nor of one that lost its end and then grew again", async () => {
  const { writer, fill, open } = await withLongLog();
  fs.truncateSync(`${writer.file}-wal`, 1e6);
  fs.rmSync(`${writer.file}-shm`, { force: true });
  for (const n of [2, 3]) fill(n);
  expect(await open()).toEqual({ n: 3, checksAll: true });
});

it("nor a damaged file, or one from before the last boot", async () => {
  const { open, saved } = await withLongLog();
  fs.writeFileSync(saved, fs.readFileSync(saved).fill(0, 100));
  expect(await open()).toEqual({ n: 1, checksAll: true });
  const uptime = vi.spyOn(os, "uptime").mockReturnValue(-1);
  onTestFinished(() => uptime.mockRestore());
  expect(await open()).toEqual({ n: 1, checksAll: true });
});

it("an answer is kept for as long as the database is unchanged, with or without a log", async () => {
  const { writer, write, open, query } = await withLongLog();
  const closing = (n) => writer.run(`.dbconfig no_ckpt_on_close off\nUPDATE a SET n = ${n};`);
  for (const [n, change] of [
    [2, (n) => write(`UPDATE a SET n = ${n};`)],
    [3, closing],
    [4, closing],
  ]) {
    change(n);
    query.mockClear();
    expect([(await open()).n, (await open()).n]).toEqual([n, n]);
    expect(query).toHaveBeenCalledOnce();
  }
});
