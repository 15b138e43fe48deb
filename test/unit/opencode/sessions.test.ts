import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { pressureOf } from "../../../src/model/forecast";
import { write } from "../../builders/files.mjs";
import { OpenCodeDatabase, providersWith, writeCatalogue } from "../../builders/opencode.mjs";
import { LONG_AGO, withOpenCode } from "./setting";

it("lists a session with its database, title, subagent and Resume, and no empty one", async () => {
  const { world, dir, database } = withOpenCode();
  const session = database.session({ clock: LONG_AGO }).turn(30_000, "Tidy the shop", { cost: 0.5 });
  database.session({ parent: session, title: "Look around", clock: LONG_AGO }).turn(9000);
  database.session();
  expect(await world.only()).toMatchObject({
    agent: "opencode",
    id: session.id,
    title: "Tidy the shop",
    cwd: "/work/app",
    model: "large",
    transcript: database.file,
    context: { tokens: 30_000, window: 200_000, percent: 15, estimate: false, windowSource: "model" },
    cost: { usd: 0.5 },
    resume: { args: ["--session", session.id], env: { XDG_DATA_HOME: path.dirname(dir), OPENCODE_DB: null } },
    subagents: [{ title: "Look around", context: { tokens: 9000 } }],
  });
  session.set({ title: "Shop tidying" });
  expect((await world.only()).title).toBe("Shop tidying");
});

it("finds a database that a variable or a channel names", async () => {
  const { world } = withOpenCode();
  const database = new OpenCodeDatabase(path.join(world.home, "data", "opencode"), { name: "opencode-dev.db" });
  database.session().turn(30_000);
  for (world.variables of [{ XDG_DATA_HOME: path.join(world.home, "data") }, { OPENCODE_DB: database.file }])
    expect((await world.only()).resume.env.OPENCODE_DB).toBe(database.file);
});

it("reads a database of any name that OPENCODE_DB gives, and no other beside it", async () => {
  const { world, dir } = withOpenCode();
  const database = new OpenCodeDatabase(path.join(world.home, "data"), { name: "work.db" });
  database.session().turn(30_000);
  write(path.join(world.home, "data", "notes.db"), "not a database");
  world.variables = { OPENCODE_DB: database.file };
  expect(await world.list()).toMatchObject({
    sessions: [{ transcript: database.file, resume: { env: { OPENCODE_DB: database.file } } }],
    problems: [],
  });
  expect((await world.cli("doctor")).stdout).not.toContain("holds no database");

  const relative = new OpenCodeDatabase(path.join(dir, "mine"), { name: "side.sqlite" });
  relative.session().turn(40_000);
  world.variables = { OPENCODE_DB: path.join("mine", "side.sqlite") };
  expect((await world.only()).transcript).toBe(relative.file);
});

it("keeps the figure and model of the last reply with output", async () => {
  const { world, database } = withOpenCode();
  const session = database.session().turn(30_000);
  session.model = "other";
  session
    .turn(50_000, "Think", { counts: { output: 0, reasoning: 100 } })
    .prompt()
    .begin()
    .fail("No")
    .prompt()
    .begin();
  expect(await world.only()).toMatchObject({ model: "large", turns: 1, context: { tokens: 30_000, caveats: [] } });
  session.update({ tokens: { input: 60_000, output: 5 } });
  expect(await world.only()).toMatchObject({ model: "other", context: { tokens: 60_005, percent: null } });
});

it("says that the fill after a compaction is the old one, and gives it no forecast or pressure", async () => {
  const { world, database } = withOpenCode();
  const session = database.session().turn(167_000);
  expect(pressureOf(await world.only())).toBe("error");
  session.compact(167_500);
  const compacted = await world.only();
  expect(compacted).toMatchObject({ forecast: null, context: { tokens: 167_500, estimate: true, oldFill: true } });
  expect(compacted.context.caveats).toEqual([expect.stringContaining("before the compaction")]);
  expect(pressureOf(compacted)).toBeNull();
  session.turn(167_900);
  expect(pressureOf(await world.only())).toBe("error");
});

describe("the window", () => {
  const contextIn = async (world, settings?) => (await world.only(settings)).context;

  it.each([
    [{ context: 400_000, input: 272_000, output: 128_000 }, {}, 252_000],
    [{ context: 100_000, input: 80_000, output: 8000 }, {}, 72_000],
    [{ context: 100_000, input: 80_000, output: 8000 }, { reserved: 0 }, 80_000],
    [{ context: 200_000, output: 64_000 }, {}, 168_000],
    [{ context: 200_000 }, { auto: false }, null],
  ])("%j with %j compacts at %s", async (limit, compaction, compactsAt) => {
    const { world, database } = withOpenCode();
    database.session().turn(30_000);
    writeCatalogue(world.home, { large: limit });
    write(path.join(world.home, ".config", "opencode", "opencode.json"), { compaction });
    expect(await contextIn(world)).toMatchObject({ window: limit.context, compactsAt });
  });

  it("comes from the last of the settings that gives it, and the user's own outranks them", async () => {
    const { world, database } = withOpenCode();
    const project = path.join(world.home, "code", "app");
    fs.mkdirSync(path.join(project, ".git"), { recursive: true });
    database.session({ cwd: path.join(project, "src") }).turn(30_000);
    const give = (file, context) => {
      const provider = JSON.stringify(providersWith({ large: { context } }));
      write(path.join(world.home, file), `\uFEFF{ // Mine\r\n "provider": ${provider}, "port": {env:PORT}, }`);
    };
    give("code/opencode.json", 1000);
    expect((await contextIn(world)).window).toBe(200_000);
    const files = [".config/opencode/opencode.jsonc", "code/app/opencode.json", "code/app/src/opencode.json"];
    for (const [rank, file] of [...files, "code/app/.opencode/opencode.json"].entries()) {
      give(file, 100_000 + rank);
      expect(await contextIn(world)).toMatchObject({ window: 100_000 + rank, windowSource: "agent-settings" });
    }
    expect((await contextIn(world, { contextWindows: { "acme/large": 60_000 } })).percent).toBe(50);
  });

  it("comes from the catalogue of OPENCODE_MODELS_URL, and not from one left over", async () => {
    const { world, database } = withOpenCode();
    database.session().turn(30_000);
    world.variables = { OPENCODE_MODELS_URL: "https://models.example" };
    expect((await contextIn(world)).window).toBeNull();
    const name = "models-d5901026aedd505c709438b1674293c10bb08442.json";
    write(path.join(world.home, ".cache", "opencode", name), providersWith({ large: { context: 60_000 } }));
    expect((await contextIn(world)).window).toBe(60_000);
    world.variables = { OPENCODE_MODELS_URL: "https://models.opencode.ai" };
    expect((await contextIn(world)).window).toBe(200_000);
  });

  it("is a guess for a provider that replaces the catalogue's", async () => {
    const { world, database } = withOpenCode();
    Object.assign(database.session(), { provider: "github-copilot" }).turn(30_000);
    const { acme } = providersWith({ large: { context: 128_000 } });
    write(path.join(world.home, ".cache", "opencode", "models.json"), { "github-copilot": acme });
    expect(await contextIn(world)).toMatchObject({ windowSource: "guess", caveats: [expect.any(String)] });
  });
});

describe.each([false, true])("following, with the schema of 1.2: %s", (isOld) => {
  it("a commit names only the sessions that it changed", async () => {
    const { database, transcripts } = withOpenCode({ isOld });
    const [session, deleted] = [0, 1, 2].map(() => database.session().turn(5000).prompt().begin());
    await transcripts.source.list(() => {});
    const changed = () => transcripts.source.watchPlan.unitsAt(`${database.file}-wal`);
    for (const change of [() => session.call("bash", {}), () => session.result(), () => session.finish(6000)]) {
      change();
      expect(await changed()).toEqual([session.unit]);
    }
    database.checkpoint();
    expect(await changed()).toEqual([]);
    deleted.delete();
    expect(await changed()).toEqual([deleted.unit]);
  });

  it("shows a new session, its turns, an undo and its deletion as they happen", async () => {
    const { world, database } = withOpenCode({ isOld });
    const watch = await world.watch({}, { events: true });
    const session = database.session().turn(30_000);
    const tokens = () => watch.session(session)?.context.tokens;
    await expect.poll(tokens, { timeout: 8000 }).toBe(30_000);
    session.turn(40_000);
    await expect.poll(tokens, { timeout: 8000 }).toBe(40_000);
    session.deleteFrom(3).prompt();
    await expect.poll(tokens, { timeout: 8000 }).toBe(30_000);
    session.delete();
    await expect.poll(tokens, { timeout: 8000 }).toBeUndefined();
  });
});

it("a new turn reads only from the last reply on", async () => {
  const { database, read } = withOpenCode();
  const session = database.session().turn(5000).turn(6000).turn(7000);
  const { bookmark } = await read(session);
  // Reading this row again would report it.
  database.run(`UPDATE message SET data = 'spoiled' WHERE id = '${session.messages[3].id}';`);
  const { start, of } = await read(session.turn(8000), { from: bookmark });
  expect([start, of("turn", "damaged")]).toMatchObject(["cursor", [{ tokens: 8000 }]]);
});

it("is stale after a turn that has not been read, and not after a new title", async () => {
  const { world, database } = withOpenCode();
  const session = database.session({ clock: LONG_AGO }).turn(30_000);
  await world.list();
  session.set({ title: "Renamed" });
  expect((await world.only({}, "cached")).stale).toBeNull();
  session.at(LONG_AGO + 3_600_000).turn(40_000);
  const { stale, context } = await world.only({}, "cached");
  expect([Math.round(stale.behindMs / 60_000), context.tokens]).toEqual([60, 30_000]);
});

it("names the unit of a session and of its subagent, for the timeline", async () => {
  const { world, database } = withOpenCode();
  const parent = database.session().turn(30_000);
  const child = database.session({ parent }).turn(9000);
  const engine = world.engine();
  const [session] = await engine.list("fresh");
  const units = [session, ...session.subagents].map((member) => engine.sourceOf(member).unit);
  expect(units).toEqual([parent.unit, child.unit]);
});

it("is named by the first prompt that the user typed, however early others come", async () => {
  const { world, database } = withOpenCode();
  const session = database.session().prompt("", { type: "text", text: "A note", synthetic: true }).reply(5000);
  session.turn(6000, " ").turn(7000, "Fix the login").turn(8000, "And the logout").turn(9000);
  expect((await world.only()).title).toBe("Fix the login");
});
