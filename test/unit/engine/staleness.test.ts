import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, SECOND } from "../../../src/model/time";
import { snapshotOf, World } from "../../support/world";

const FROZEN = { follow: false, "rescan.automatic": false };

async function indexed(agent = "claude") {
  const world = new World();
  const session = world[agent]({ clock: Date.now() - 12 * HOUR }).turn(20_000);
  await world.list();
  return { world, session: session.at(session.clock + 11 * HOUR) };
}

describe("a session is stale", () => {
  it.each(["claude", "codex", "gemini"])(
    "when %s has completed a newer turn: it keeps its figure and says by how much",
    async (agent) => {
      const { world, session } = await indexed(agent);
      session.turn(90_000);
      const before = snapshotOf(world.home);
      expect(await world.only({}, "cached")).toMatchObject({
        stale: { behindMs: 11 * HOUR },
        context: { tokens: 20_000 },
      });
      expect(snapshotOf(world.home)).toEqual(before);
      expect(await world.only()).toMatchObject({ stale: null, context: { tokens: 90_000 } });
    },
  );

  it("when that turn lies megabytes before the end", async () => {
    const { world, session } = await indexed();
    session.turn(90_000).toolResult("x".repeat(3_000_000));
    expect((await world.only({}, "cached")).stale).toEqual({ behindMs: 11 * HOUR });
  });

  it("when its file was replaced by a shorter one", async () => {
    const { world, session } = await indexed();
    fs.rmSync(session.file);
    session.reply(5000);
    expect((await world.only({}, "cached")).stale).toEqual({ behindMs: 11 * HOUR });
  });

  it("when the newest turn is within the grace, but an unread one before it is not", async () => {
    const { world, session } = await indexed();
    session.turn(90_000).toolResult("x".repeat(200_000)).at(undefined).turn(95_000);
    expect((await world.only({ "stale.graceSeconds": 600 }, "cached")).stale).not.toBeNull();
  });

  it("when the turn is dated in the future", async () => {
    const { world, session } = await indexed();
    session.at(Date.now() + DAY).turn(90_000);
    expect((await world.only({}, "cached")).stale).not.toBeNull();
  });
});

describe("a session is not stale", () => {
  it.each([
    ["for its age", () => {}],
    ["for a changed mtime", ({ file }) => fs.utimesSync(file, new Date(), new Date(Date.now() + HOUR))],
    ["for appended metadata and prompts", (session) => session.title("New").prompt("More").append({ type: "mode" })],
    [
      "for replies that are no turns",
      (session) => session.reply(0, { model: "<synthetic>" }).reply(9000, { isSidechain: true }),
    ],
    ["for a half-written turn", (session) => session.raw(JSON.stringify(session.replyRow(9000)).slice(0, -9))],
    ["for a turn within the grace", (session) => session.at(Date.now() - SECOND).turn(9000)],
  ])("%s", async (_, change) => {
    const { world, session } = await indexed();
    change(session);
    expect((await world.only({ "stale.graceSeconds": 600 }, "cached")).stale).toBeNull();
  });

  it("for a repeated Codex count", async () => {
    const { world, session } = await indexed("codex");
    session.count();
    expect((await world.only({}, "cached")).stale).toBeNull();
  });
});

describe("in a window", () => {
  it("with follow off nothing is folded, pointers are still checked, and a rescan clears the mark", async () => {
    const { world, session } = await indexed();
    await session.run();
    const watch = await world.watch(FROZEN);
    session.turn(90_000).status("waiting");
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({
      activity: "waiting",
      stale: { behindMs: 11 * HOUR },
      context: { tokens: 20_000 },
    });
    await watch.rescan("force");
    expect(watch.session(session)).toMatchObject({ stale: null, context: { tokens: 90_000 } });
  });

  it("every session is probed when the index is loaded, and drained ones again on focus", async () => {
    const { world, session } = await indexed();
    const drained = world.claude({ clock: Date.now() - DAY }).turn(20_000);
    await world.list();
    session.turn(90_000);
    const watch = await world.watch(FROZEN);
    expect(watch.session(session).stale).not.toBeNull();
    drained.at(Date.now() - HOUR).turn(90_000);
    await watch.recheck();
    expect(watch.session(drained).stale).toBeNull();
    await watch.checkEverything();
    expect(watch.session(drained).stale).not.toBeNull();
  });

  it("staleness asks for a rescan", async () => {
    const { world, session } = await indexed();
    const watch = await world.watch({ follow: false, "rescan.minIntervalSeconds": 0 });
    session.turn(90_000);
    await expect
      .poll(() => watch.checkEverything().then(() => watch.session(session)))
      .toMatchObject({ stale: null, context: { tokens: 90_000 } });
  });

  it("another process's rescan clears the mark", async () => {
    const { world, session } = await indexed();
    session.turn(90_000);
    const watch = await world.watch(FROZEN);
    await world.engine().rescan("force");
    await watch.recheck();
    expect(watch.session(session)).toMatchObject({ stale: null, context: { tokens: 90_000 } });
  });
});
