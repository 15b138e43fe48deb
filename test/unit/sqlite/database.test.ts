import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { LiveDatabase } from "../../../src/transcripts/sqlite/database";
import { OpenCodeDatabase } from "../../builders/opencode.mjs";
import { onLinux, scratchFolder, snapshotOf } from "../../support/world";

/** Two tables on different pages, which every transaction leaves with the same number. */
function twins(pageSize = 4096) {
  const writer = new OpenCodeDatabase(scratchFolder());
  writer.run(`PRAGMA journal_mode = DELETE; PRAGMA page_size = ${pageSize}; VACUUM; PRAGMA journal_mode = WAL;`);
  writer.run("CREATE TABLE a (n); CREATE TABLE b (n); INSERT INTO a VALUES (0); INSERT INTO b VALUES (0);");
  writer.checkpoint();
  const database = LiveDatabase.at(writer.file, ["a", "b", "session"]);
  const snapshot = (query) => database.snapshot(query, () => {});
  return {
    writer,
    snapshot,
    log: `${writer.file}-wal`,
    raise: () => writer.run("BEGIN; UPDATE a SET n = n + 1; UPDATE b SET n = n + 1; COMMIT;"),
    read: (between = () => {}) =>
      snapshot((sql) => {
        const a = sql.all("SELECT n FROM a");
        between();
        return [a, sql.all("SELECT n FROM b")].flat(2);
      }),
  };
}

it.each([512, 4096, 65_536])(
  "sees each commit in the log, with pages of %i bytes, and touches no file",
  async (size) => {
    const { writer, raise, read } = twins(size);
    for (const expected of [1, 2]) {
      raise();
      const before = snapshotOf(path.dirname(writer.file));
      expect(await read()).toEqual([expected, expected]);
      expect(snapshotOf(path.dirname(writer.file))).toEqual(before);
    }
  },
);

describe("a write in mid-read gives a retry, never two states mixed", () => {
  const touch = (writer) => writer.run("INSERT INTO event VALUES (random(), '');");
  const removeLog = (writer) => writer.run(".dbconfig no_ckpt_on_close off\nSELECT count(*) FROM a;");
  const cases = {
    "a checkpoint that leaves the log as it is": {
      before: ({ writer }) => touch(writer),
      during: ({ writer }) => writer.checkpoint("PASSIVE"),
    },
    "a checkpoint that empties the log": {
      before: ({ writer }) => touch(writer),
      during: ({ writer }) => writer.checkpoint("TRUNCATE"),
    },
    "a log that restarts over the frames being read": {
      before: ({ raise }) => raise(),
      during({ writer, raise }) {
        writer.checkpoint("TRUNCATE");
        raise();
      },
    },
    "a log that comes and goes": {
      before: ({ writer }) => removeLog(writer),
      during: ({ writer }) => removeLog(writer),
    },
  };

  it.each(Object.entries(cases))("%s", async (_, { before, during }) => {
    const setting = twins();
    before(setting);
    const between = vi.fn().mockImplementationOnce(() => {
      setting.raise();
      during(setting);
    });
    const result = await setting.read(between);
    expect(result).toEqual(await setting.read());
    expect(result[0]).toBe(result[1]);
    expect(between).toHaveBeenCalledTimes(2);
  });

  it("but a commit to other pages does not", async () => {
    const { writer, read } = twins();
    touch(writer);
    const between = vi.fn(() => touch(writer));
    expect(await read(between)).toEqual([0, 0]);
    expect(between).toHaveBeenCalledOnce();
  });

  it("and a database that never holds still is an error", async () => {
    const { writer, raise, read } = twins();
    const disturb = () => {
      raise();
      writer.checkpoint();
    };
    await expect(read(disturb)).rejects.toThrow("kept changing");
  });
});

it("ignores a transaction whose last frame is cut short or fails its checksum", async () => {
  const { raise, read, log } = twins();
  raise();
  raise();
  const whole = fs.readFileSync(log);
  fs.writeFileSync(log, whole.subarray(0, -1));
  expect(await read()).toEqual([1, 1]);
  fs.writeFileSync(log, Buffer.concat([whole.subarray(0, -1), Buffer.from([~whole.at(-1)])]));
  expect(await read()).toEqual([1, 1]);
  fs.writeFileSync(log, whole);
  expect(await read()).toEqual([2, 2]);
});

it("refuses a table that was not named, also through a view, and any write", async () => {
  const { writer, snapshot } = twins();
  writer.run("DROP TABLE b; CREATE VIEW b AS SELECT value AS n FROM credential;");
  const run = (query) => snapshot((sql) => sql.all(query));
  await expect(run("SELECT value FROM credential")).rejects.toThrow("authorization denied");
  await expect(run("SELECT n FROM b")).rejects.toThrow("authorization denied");
  await expect(run("DELETE FROM a")).rejects.toThrow("readonly");
});

describe.runIf(onLinux)("descriptors", () => {
  const descriptorsOf = (file) =>
    fs
      .readdirSync("/proc/self/fd")
      .filter((name) => fs.lstatSync(`/proc/self/fd/${name}`, { throwIfNoEntry: false }))
      .filter((name) => fs.readlinkSync(`/proc/self/fd/${name}`).startsWith(file));

  it("the main file's stays open, unlocked, until the file is gone, and the log's does not", async () => {
    const { writer, raise, read } = twins();
    await read();
    const open = descriptorsOf(writer.file);
    raise();
    await read();
    expect(open).toHaveLength(1);
    expect(descriptorsOf(writer.file)).toEqual(open);
    expect(fs.readFileSync("/proc/locks", "utf8")).not.toContain(`:${fs.statSync(writer.file).ino} `);
    fs.rmSync(writer.file);
    await expect(read()).rejects.toThrow("ENOENT");
    expect(descriptorsOf(writer.file)).toEqual([]);
  });
});

it("reads a file that has replaced the one it had open", async () => {
  const [first, second] = [twins(), twins()];
  await first.read();
  second.raise();
  second.writer.checkpoint();
  fs.renameSync(second.writer.file, first.writer.file);
  expect(await first.read()).toEqual([1, 1]);
});
