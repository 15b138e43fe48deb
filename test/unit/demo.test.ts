import { expect, it } from "vitest";
import { createDemo } from "../../scripts/lib/demo.mjs";
import { agents } from "../../src/agents";
import { World } from "../support/world";

it("the demo has a session with a percent for each of the seven agents, each reason to need the user, an overlap, a second host, and no problem", async () => {
  const world = new World();
  const { settings } = await createDemo(world.home);
  const own = Object.entries(settings).map(([key, value]) => [key.replace("contextRing.", ""), value]);
  const { sessions, problems } = await world.list(Object.fromEntries(own));
  const shown = new Set(sessions.flatMap(({ agent, context }) => (context.percent === null ? [] : agent)));
  expect(shown.size).toBe(7);
  expect(shown).toEqual(new Set(agents.map(({ id }) => id)));
  expect(problems).toEqual([]);
  expect(new Set(sessions.map(({ host }) => host))).toEqual(new Set([null, "devbox"]));
  expect(new Set(sessions.flatMap(({ attention }) => attention?.kind ?? []))).toEqual(
    new Set(["approval", "question", "failed", "limit", "died", "finished"]),
  );
  const reviewed = await world.engine(Object.fromEntries(own)).list("fresh", { reviews: true });
  expect(reviewed.flatMap(({ overlaps }) => overlaps.map(({ kind }) => kind))).toEqual(["bothChanged", "bothChanged"]);
});
