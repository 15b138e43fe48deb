// A database that moves on to something that we do not read marks its figures. One that only grows does not.
import { describe, expect, it } from "vitest";
import { MINUTE } from "../../../src/model/time";
import { withOpenCode, withOpenCode2 } from "./setting";

const MARKED = { estimate: true, caveats: [expect.stringContaining("not understood")] };
const DRIFTED = { sessions: [{ context: MARKED }], problems: [{ affectsFigures: true }] };
const UNMARKED = { sessions: [{ context: { estimate: false, caveats: [] } }], problems: [] };

describe.each([1, 2])("version %i", (version) => {
  const table = version === 1 ? "session" : "session_v2";

  async function listed() {
    const setting = version === 1 ? withOpenCode() : withOpenCode2();
    const options = { clock: Date.now() - 5 * MINUTE };
    const session = (setting.begin?.(options) ?? setting.database.session(options)).turn(30_000).at(undefined);
    await setting.world.list();
    const add = (type, fields) =>
      version === 1 ? session.message({ role: type, ...fields }) : session.message(type, fields);
    return { ...setting, session, add };
  }

  it("renamed types of message mark the figure, and new bookkeeping does not", async () => {
    const { world, add } = await listed();
    for (const type of ["bookmark", "label"]) add(type, { name: "Here" });
    expect(await world.list()).toMatchObject(UNMARKED);
    for (const input of [40_000, 50_000]) add("response", { tokens: { input } });
    expect(await world.list()).toMatchObject(DRIFTED);
  });

  it.each([
    ["session_v3", "id, title, time_updated", () => `'ses_new', 'New', ${Date.now()}`],
    ["chat_entry", "session_id, type, data, time_created", (id) => `'${id}', 'reply', '{}', ${Date.now()}`],
  ])("new rows in a table %s are a problem", async (name, columns, values) => {
    const { world, database, session } = await listed();
    database.run(`CREATE TABLE ${name} (${columns});`);
    expect(await world.list()).toMatchObject(UNMARKED);
    database.run(`INSERT INTO ${name} VALUES (${values(session.id)});`);
    expect(await world.list()).toMatchObject({
      sessions: [{ context: MARKED }],
      problems: [{ path: database.file, message: expect.stringContaining(name), affectsFigures: true }],
    });
  });

  it("a table of tags and a backup are none", async () => {
    const { world, database, session } = await listed();
    database.run(`CREATE TABLE session_tag (session_id, name, time_created);
      INSERT INTO session_tag VALUES ('${session.id}', 'work', ${Date.now()});
      CREATE TABLE session_backup AS SELECT * FROM ${table};`);
    expect(await world.list()).toMatchObject(UNMARKED);
  });

  it("a session that changes with no new message is marked until its next turn", async () => {
    const { world, database, session } = await listed();
    database.run(`UPDATE ${table} SET time_updated = ${Date.now()}; UPDATE event_sequence SET seq = seq + 12;`);
    expect(await world.list()).toMatchObject(DRIFTED);
    session.turn(40_000);
    expect(await world.list()).toMatchObject(UNMARKED);
  });

  it("but not for new titles, undos and redos, or changes that only move its counter", async () => {
    const { world, database, session } = await listed();
    for (const title of ["A", "B", "C", "D"]) {
      for (const change of [
        () => session.set({ title }),
        () => session.undo(2).undo(),
        () => database.run("UPDATE event_sequence SET seq = seq + 50;"),
      ]) {
        change();
        expect(await world.list()).toMatchObject(UNMARKED);
      }
    }
  });

  it("the loss of its table of sessions is a problem", async () => {
    const { world, database } = await listed();
    database.run(`ALTER TABLE ${table} RENAME TO work;`);
    expect(await world.list()).toMatchObject({
      sessions: [{ context: { caveats: [expect.stringContaining("cannot be read")] } }],
      problems: [{ message: expect.stringContaining(`no table ${table}`), affectsFigures: true }],
    });
  });
});

it("a turn of version 2 that ended with no row is marked at the first look", async () => {
  const { world, begin } = withOpenCode2();
  const session = begin({ clock: Date.now() - 5 * MINUTE }).turn(30_000);
  session.set({ time_updated: Date.now() - 1, time_idle: Date.now() });
  expect(await world.list()).toMatchObject(DRIFTED);
});

it("a session of a preview of version 2 is marked, and not taken for an empty one", async () => {
  const { world, database } = withOpenCode();
  const { id } = database.session();
  database.run(
    `CREATE TABLE session_message (session_id, type); INSERT INTO session_message VALUES ('${id}', 'assistant');`,
  );
  expect(await world.list()).toMatchObject(DRIFTED);
});
