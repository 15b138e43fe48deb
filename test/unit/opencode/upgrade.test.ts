import { expect, it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { OpenCode2Session, upgrade } from "../../builders/opencode2.mjs";
import { onLinux } from "../../support/world";
import { LONG_AGO, withOpenCode } from "./setting";

/** A session of version 1 that has been listed and counted, and then migrated. */
async function upgraded() {
  const setting = withOpenCode();
  const original = setting.database.session({ clock: LONG_AGO }).turn(20_000, "Tidy the shop");
  const replies = async () => (await setting.world.json("usage")).total.replies;
  await replies();
  const [copy] = upgrade(setting.database, [original], LONG_AGO + HOUR);
  return { ...setting, original, copy, replies };
}

it("a migrated session is one session, and each of its replies counts and is found once", async () => {
  const { world, database, copy, replies } = await upgraded();
  expect(await world.list()).toMatchObject({ sessions: [{ context: { tokens: 20_000 } }], problems: [] });
  expect(await replies()).toBe(1);
  expect((await world.json("search", "Here you are")).hits).toHaveLength(1);

  copy.turn(150_000);
  expect((await world.only()).context).toMatchObject({ tokens: 150_000, percent: 75, compactsAt: 170_000 });
  copy.fork().turn(160_000);
  new OpenCode2Session(database).turn(90_000);
  expect((await world.list()).sessions.map(({ context }) => context.tokens).sort()).toEqual([150_000, 160_000, 90_000]);
  expect(await replies()).toBe(4);
});

it("shows the copy that was used last, by the rules of its version, and counts both", async () => {
  const { world, original, copy, replies } = await upgraded();
  copy.at(LONG_AGO + 2 * HOUR).turn(30_000, "In two");
  original.at(LONG_AGO + 3 * HOUR).turn(40_000, "In one");
  expect((await world.only()).context).toMatchObject({ tokens: 40_000, compactsAt: 168_000 });
  expect((await world.json("search", "In two")).hits).toHaveLength(1);
  copy.at(LONG_AGO + 4 * HOUR).turn(50_000);
  expect(await world.list()).toMatchObject({ sessions: [{ context: { tokens: 50_000 } }], problems: [] });
  expect(await replies()).toBe(4);
});

it("a session that version 2 deletes is gone until version 1 uses it, and its usage stays", async () => {
  const { world, database, original, copy, replies } = await upgraded();
  copy.delete();
  expect((await world.list()).sessions).toEqual([]);
  expect(await replies()).toBe(1);
  original.at(undefined).turn(25_000);
  database.session().turn(5000);
  expect((await world.list()).sessions).toHaveLength(2);
});

it.runIf(onLinux)("the service of version 2 does not keep a session of version 1 alive", async () => {
  const { world, original, hold } = await upgraded();
  const { pid } = await hold();
  world.system = { ...world.system, invocations: async () => [{ pid, args: ["opencode", "serve", "--service"] }] };
  original.at(undefined).prompt();
  expect((await world.only()).liveness).toBe("dead");
});
