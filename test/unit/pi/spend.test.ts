import path from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { piUsage } from "../../builders/pi.mjs";
import { World } from "../../support/world";
import { NOON, spent, tokensBySession } from "../usage/spending";

const spendOf = (world, { file }) => world.events("pi", file, ["spend"], { needs: "figures" });

describe("a subagent", () => {
  it("is listed under its parent, as is its own, and counts toward the main session", async () => {
    const world = new World();
    const session = world.pi().prompt("Go").call(1000, "subagent");
    const subagent = session.subagent().prompt("Look").call(2000, "subagent");
    subagent.subagent("ffff0000").turn(4000, "Look closer");
    expect((await world.only()).subagents).toMatchObject([
      {
        id: subagent.id,
        title: "Look",
        activity: "working",
        context: { tokens: 2000, window: 200_000 },
        subagents: [{ title: "Look closer", liveness: "dead" }],
      },
    ]);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 7000 });
  });

  it("counts once if the tool result repeats its usage, and is linked from there", async () => {
    const world = new World();
    const session = world.pi({ clock: NOON }).prompt("Go").call(1000, "subagent");
    const subagent = session.subagent().turn(2000);
    const details = { results: [{ sessionFile: subagent.file }] };
    session.message("toolResult", { toolCallId: session.callId, usage: piUsage(2000), details });
    const { id, timestamp } = session.entries.at(-1);
    expect((await spent(world)).total).toMatchObject({ replies: 2, usd: 0.003, tokens: { input: 2000 } });
    expect((await spendOf(world, session)).at(-1).formerId).toBe(`${id} ${timestamp}`);
    expect(await world.events("pi", session.file, ["toolResult"])).toMatchObject([{ subagentId: subagent.id }]);
  });

  it("is counted from the tool result if its transcript is kept elsewhere", async () => {
    const world = new World();
    const session = world.pi({ clock: NOON }).prompt("Go").call(1000, "subagent");
    const details = { results: [{ sessionFile: "/tmp/run-0/session.jsonl" }] };
    session.message("toolResult", { toolCallId: session.callId, usage: piUsage(2000), details });
    expect(await tokensBySession(world)).toEqual({ [session.id]: 3000 });
  });

  it("that is a fork adds only its own replies, and is named after its task", async () => {
    const world = new World();
    const session = world.pi({ clock: NOON }).turn(1000);
    const folder = path.join(session.file.replace(/\.jsonl$/, ""), "forks");
    session.fork({ folder, clock: NOON + HOUR }).turn(2000, "Review it");
    expect((await world.only()).subagents).toMatchObject([{ title: "Review it" }]);
    expect(await tokensBySession(world)).toEqual({ [session.id]: 3000 });
  });

  it("is found in a flat folder of sessions", async () => {
    const world = new World();
    const folder = path.join(world.home, "flat");
    world.variables.PI_CODING_AGENT_SESSION_DIR = folder;
    world.pi({ folder }).turn(1000).subagent().turn(2000);
    expect((await world.only()).subagents).toMatchObject([{ context: { tokens: 2000, window: 200_000 } }]);
  });
});

it("names the ids that entries had before Pi migrated them from format 1, and none for later entries", async () => {
  const world = new World();
  const session = world.pi().turn(1000).turn(2000);
  const migrate = session.asFormat1();
  const before = await spendOf(world, session);
  expect(before.map(({ formerId }) => formerId)).toEqual([undefined, undefined]);
  migrate();
  session.message("system", { content: "Be brief" }).turn(3000);
  const formerIds = (await spendOf(world, session)).map(({ formerId }) => formerId);
  expect(formerIds).toEqual([...before.map(({ id }) => id), undefined]);
});
