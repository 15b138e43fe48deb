import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { readEntry } from "../../src/index/entry";
import { write } from "../builders/files.mjs";
import { literal, OpenCodeDatabase, providersWith } from "../builders/opencode.mjs";
import { SOAK } from "../support/faults";
import { NEVER_STOPPED, onLinux, snapshotOf } from "../support/world";
import { LONG_AGO, withOpenCode } from "../unit/opencode/setting";

const SECRET = "sk-planted-0123456789";
const runs = (count) => ({ numRuns: count * SOAK });

function richHistory() {
  const setting = withOpenCode();
  const { database } = setting;
  const session = database.together(() =>
    database.session({ clock: LONG_AGO }).turn(10_000, "Café", { cost: 1 }).step(20_000).compact(21_000, 2).prompt(),
  );
  database.together(() =>
    session
      .begin()
      .fail("No")
      .prompt()
      .begin()
      .call("question", { questions: [{}] })
      .undo(6),
  );
  return { ...setting, session };
}

/** Nothing throws, nothing impossible comes out, and no complaint is unexpected. */
async function expectSanity({ world, read, session }, expected) {
  const { sessions, problems } = await world.list({}, "unsaved");
  expect(problems.filter(({ message }) => !expected.test(message))).toEqual([]);
  for (const { context, totals } of sessions) {
    for (const figure of [context.tokens ?? 0, context.percent ?? 0, ...Object.values(totals)])
      expect(figure >= 0 && Number.isFinite(figure)).toBe(true);
  }
  await read(session).catch((error) => expect(error.message).toMatch(expected));
}

it("any history, read at any moments, gives the events and facts of one read", async () => {
  const { database, transcripts, read } = withOpenCode();
  const isOpen = ({ messages }) => {
    const time = messages.findLast(({ data }) => data.role === "assistant")?.data.time;
    return time !== undefined && !time.completed;
  };
  const isCalling = ({ messages }) =>
    messages
      .findLast(({ data }) => data.role === "assistant")
      .parts.some(({ data }) => data.state?.status === "running");
  const steps = {
    prompt: (session) => session.prompt(),
    crash: (session) => session.prompt().begin(),
    compact: (session) => isOpen(session) || session.compact(9000, 1),
    work(session) {
      if (!isOpen(session)) session.begin();
      else if (isCalling(session)) session.result();
      else session.say("Looking").call("bash", {});
    },
    finish: (session) => (isOpen(session) ? session.finish(5000 + session.messages.length) : session.begin()),
    fail: (session) => isOpen(session) && session.fail("No"),
    undo: (session) => session.messages.length > 1 && session.deleteFrom(session.messages.length - 1),
  };
  const batches = fc.array(fc.array(fc.constantFrom(...Object.keys(steps)), { minLength: 1, maxLength: 3 }), {
    minLength: 1,
    maxLength: 8,
  });
  // These say how things stand at the end of a read.
  const lasting = (events) => events.filter(({ type }) => !["activity", "details", "progress", "cost"].includes(type));

  const property = fc.asyncProperty(batches, async (script) => {
    const session = database.session({ clock: LONG_AGO });
    const request = { unit: session.unit, rebuildNumber: 0 };
    let [events, from, previous] = [[], undefined, undefined];
    for (const batch of script) {
      database.together(() => batch.map((name) => steps[name](session)));
      const next = await read(session, { from });
      [events, from] = [next.start === "cursor" ? [...events, ...next.events] : next.events, next.bookmark];
      previous = await readEntry(transcripts, { ...request, previous }, NEVER_STOPPED);
    }
    expect(lasting(events)).toEqual(lasting((await read(session)).events));
    expect(previous.facts).toEqual((await readEntry(transcripts, request, NEVER_STOPPED)).facts);
  });
  await fc.assert(property, runs(60));
});

it("survives any value in any field of a message or part", async () => {
  const setting = richHistory();
  const placesIn = (value) =>
    Object.entries(value).flatMap(([key, member]) => [
      [value, key],
      ...(member instanceof Object ? placesIn(member) : []),
    ]);
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(-1, 1e308, 2 ** 53 - 1, "", "__proto__", undefined),
  );
  const property = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(), odd), { minLength: 3, maxLength: 8 }),
    async (edits) => {
      const messages = structuredClone(setting.session.messages);
      const rows = messages.flatMap((message) => [
        ["message", message],
        ...message.parts.map((part) => ["part", part]),
      ]);
      const places = rows.flatMap(([, row]) => [[row, "data"], ...placesIn(row.data)]);
      for (const [place, value] of edits) {
        const [holder, key] = places[place % places.length];
        holder[key] = value;
      }
      const updates = rows.map(
        ([table, { id, data }]) => `UPDATE ${table} SET data = ${literal(data ?? "")} WHERE id = '${id}';`,
      );
      setting.database.run(`BEGIN; ${updates.join("")} COMMIT;`);
      await expectSanity(setting, /skipped|Format drift/);
    },
  );
  await fc.assert(property, runs(80));
});

it.each([
  "session.title",
  "session.directory",
  "session.parent_id",
  "session.revert",
  "session.cost",
  "session.time_created",
  "session.time_updated",
  "message.time_created",
  "message.data",
  "part.data",
])("survives a value of any type in %s", async (name) => {
  const setting = richHistory();
  const [table, column] = name.split(".");
  for (const value of ["x'00ff'", "'text'", "-1", "1.5", "9e999", "-9e999", "9223372036854775807", "''"]) {
    setting.database.run(`UPDATE ${table} SET ${column} = ${value};`);
    await expectSanity(setting, /skipped|out of order/);
  }
});

it("survives damage anywhere in the database, and recovers when it is mended", async () => {
  const setting = richHistory();
  const { file } = setting.database;
  setting.database.checkpoint();
  const whole = fs.readFileSync(file);
  const pages = whole.length / 4096;
  // Page headers and the ends of pages are where the structure is.
  const offset = fc.oneof(fc.nat(120), fc.integer({ min: 3000, max: 4095 }));
  const flips = fc.array(fc.tuple(fc.nat(pages - 1), offset, fc.nat(255)), { maxLength: 12 });
  const property = fc.asyncProperty(
    flips,
    fc.option(fc.nat(whole.length), { freq: 2, nil: undefined }),
    async (edits, length) => {
      const bytes = Buffer.from(whole);
      for (const [page, at, value] of edits) bytes[page * 4096 + at] = value;
      fs.renameSync(write(`${file}.new`, bytes.subarray(0, length)), file);
      await expectSanity(setting, /SQLite says|schema is not|skipped|out of order|no longer there|Format drift/);
    },
  );
  await fc.assert(property, runs(150));
  write(file, whole);
  expect(await setting.world.list()).toMatchObject({ sessions: [{ context: { tokens: 21_000 } }], problems: [] });
});

it("a log that is cut or damaged anywhere gives a state that was once committed", async () => {
  const { world, database } = withOpenCode();
  const session = database.session({ clock: LONG_AGO }).turn(5000);
  database.checkpoint();
  for (const tokens of [6000, 7000, 8000]) session.turn(tokens);
  const whole = fs.readFileSync(`${database.file}-wal`);
  const property = fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), async (at, isCut) => {
    const bytes = Buffer.from(whole);
    bytes[at] ^= 1;
    // A new main file, so that nothing is remembered of the last log.
    const dir = fs.mkdtempSync(path.join(world.home, "copy-"));
    fs.copyFileSync(database.file, path.join(dir, "opencode.db"));
    write(path.join(dir, "opencode.db-wal"), isCut ? whole.subarray(0, at) : bytes);
    const { turns, context } = await world.only({ "opencode.dirs": [dir] }, "unsaved");
    expect(turns).toBeLessThan(4);
    expect(context.tokens).toBe(4000 + 1000 * turns);
  });
  await fc.assert(property, runs(40));
});

it.each([
  ["ALTER TABLE message RENAME COLUMN data TO body;", "it has no column message.data"],
  ["DROP TABLE part;", "it has no table part"],
])("an unknown schema is one named problem, and keeps what was read: %s", async (change, cause) => {
  const { world, database } = withOpenCode();
  for (const tokens of [5000, 6000]) database.session().turn(tokens);
  await world.list();
  database.run(change);
  const { sessions, problems } = await world.list();
  expect(problems).toMatchObject([{ path: database.file, message: expect.stringContaining(cause) }]);
  expect(sessions.map(({ context }) => context.caveats.join())).toEqual(
    Array(2).fill(expect.stringMatching(/cannot be read/)),
  );
});

it.runIf(onLinux)("a database that is empty, foreign, a folder or a pipe costs no other", async () => {
  const { world, dir, database } = withOpenCode();
  database.session().turn(5000);
  write(path.join(dir, "opencode-empty.db"), "");
  write(path.join(dir, "opencode-foreign.db"), "Not a database. ".repeat(100));
  fs.mkdirSync(path.join(dir, "opencode-folder.db"));
  execFileSync("mkfifo", [path.join(dir, "opencode-pipe.db")]);
  const { sessions, problems } = await world.list();
  expect(sessions).toHaveLength(1);
  expect(problems.map((problem) => path.basename(problem.path, ".db")).sort()).toEqual([
    "opencode-folder",
    "opencode-foreign",
    "opencode-pipe",
  ]);
});

it("a deleted database takes its sessions with it", async () => {
  const { world, dir, database } = withOpenCode();
  database.session().turn(5000);
  await world.only();
  for (const name of fs.readdirSync(dir)) fs.rmSync(path.join(dir, name));
  expect(await world.list()).toEqual({ sessions: [], problems: [] });
});

it("no secret reaches the state folder, Doctor, JSON or an error, and no file of OpenCode's changes", async () => {
  const { world, dir, database } = withOpenCode();
  const project = path.join(world.home, "app");
  database.session({ cwd: project }).turn(30_000).step(31_000, "bash", {}, SECRET).begin().fail(`Bad key ${SECRET}`);
  database.run(`INSERT INTO credential VALUES ('acme', '${SECRET}');`);
  write(path.join(dir, "auth.json"), { acme: { key: SECRET } });
  const provider = providersWith({ large: { context: 100_000 } }, { options: { apiKey: SECRET } });
  write(path.join(world.home, ".config", "opencode", "opencode.json"), { provider, compaction: { auto: SECRET } });
  write(path.join(project, "opencode.json"), `{ "apiKey": ${SECRET} }`);
  write(path.join(world.home, ".cache", "opencode", "models.json"), SECRET);
  const broken = new OpenCodeDatabase(dir, { name: "opencode-broken.db" });
  broken.run(`PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE ''${SECRET}''' WHERE name = 'part';`);

  const before = snapshotOf(dir);
  const outputs = [];
  for (const args of [["sessions"], ["sessions", "--json"], ["doctor"], ["doctor", "--json"], ["rescan", "--force"]])
    outputs.push(await world.cli(...args));
  const { sessions, problems } = JSON.parse(outputs[1].stdout);
  expect([sessions[0].context.percent, problems.length]).toEqual([31, 3]);
  const saved = Object.keys(snapshotOf(world.state)).map((file) => fs.readFileSync(file, "utf8"));
  expect(saved.join()).toContain(sessions[0].id);
  expect(JSON.stringify([outputs, saved])).not.toContain("planted");
  expect(snapshotOf(dir)).toEqual(before);
});
