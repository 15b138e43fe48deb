import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const MARK = expect.stringContaining("not understood");

it.each([
  ["copilot", "types", /"type":"/g],
  ["copilot", "usage records", /"type":"session\./g],
  ["pi", "types", /"type":"/g],
  ["pi", "roles", /"role":"/g],
  ["qwen", "types", /"type":"/g],
])("%s is marked once its %s are renamed", async (agent, _, name) => {
  const world = new World();
  const session = world[agent]().turn(1000);
  const known = fs.readFileSync(session.file, "utf8");
  const later = fs.readFileSync(session.turn(2000).turn(3000).file, "utf8").slice(known.length);
  write(session.file, known + later.replace(name, "$&new_"));
  expect((await world.only()).context).toMatchObject({ estimate: true, caveats: expect.arrayContaining([MARK]) });
  expect(await world.events(agent, session.file, ["unknownRecord"])).not.toEqual([]);
});

describe.each([
  ["copilot", "record", ["hook.start", "model.messages_snapshot", "session.info"]],
  ["pi", "entry", ["label", "custom"]],
  ["qwen", "system", ["file_history_snapshot", "at_command"]],
])("%s", (agent, add, ignored) => {
  it("is not marked for two new kinds of bookkeeping", async () => {
    const world = new World();
    const session = world[agent]().turn(1000);
    for (const type of ["weather", "mood", ...ignored]) session[add](type, {});
    expect((await world.only()).context).toMatchObject({ tokens: 1000, estimate: false });
    expect(await world.events(agent, session.file, ["unknownRecord"], { needs: "figures" })).toHaveLength(2);
  });
});
