import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ObservationTable } from "../../../src/index/observation-table";
import { pressureOf } from "../../../src/model/forecast";
import { judge } from "../../../src/model/observations";
import { HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const NEXT_RELEASE = { model: "claude-opus-5-6", version: "2.1.999" };
const ELSEWHERE = { cwd: "/projects/other" };
const UNCORRECTED = { window: 400_000, compactsAt: 367_000, windowSource: "guess" };

const begin = (world, options) => world.claude({ ...NEXT_RELEASE, ...options }).turn(20_000);
const compacts =
  (preTokens, options, trigger = "auto") =>
  (world, clock) =>
    begin(world, { clock, ...options })
      .turn(preTokens - 5000)
      .compact({ trigger, preTokens })
      .turn(30_000);
const requests = (tokens, options) => (world, clock) => begin(world, { clock, ...options }).turn(tokens);

/** The context of a session at 100k, after these sessions have run one after another. */
async function contextAfter(history, options, world = new World()) {
  for (const [index, run] of history.entries()) run(world, Date.now() - (10 - index) * HOUR);
  const { id } = begin(world, options).turn(100_000);
  return (await world.list()).sessions.find((session) => session.id === id).context;
}

describe("a release that has not been observed", () => {
  it("keeps its colour and rank, and is worded as likely by the CLI and Doctor", async () => {
    const world = new World();
    const full = await begin(world).turn(357_000).run();
    (await world.claude().turn(20_000).run()).status("busy");
    const [first] = (await world.json("sessions")).sessions;
    expect(first).toMatchObject({ id: full.id, context: { percent: 89, ...UNCORRECTED } });
    expect(pressureOf(first)).toBe("error");
    expect((await world.cli("sessions")).stdout).toMatch(/~89% .* likely in 10k/);
    expect((await world.cli("doctor")).stdout).toContain("a guess for 1 session of claude-opus-5-6 on version 2.1.999");
  });

  it.each([
    ["claude-sonnet-4-6", 100_000, 200_000],
    ["claude-sonnet-4-6", 230_000, 1_000_000],
    ["claude-sonnet-4-6[1m]", 100_000, 1_000_000],
    ["claude-haiku-4-5", 210_000, 200_000],
    ["claude-opus-5-6", 450_000, 1_000_000],
  ])("guesses that %s at %i has %i", async (model, tokens, window) => {
    const world = new World();
    begin(world, { model }).turn(tokens);
    expect((await world.only()).context).toMatchObject({ window, windowSource: "guess" });
  });
});

describe("other sessions", () => {
  const learned = (compactsAt) => ({ ...UNCORRECTED, compactsAt });
  const CONFIRMED = { ...UNCORRECTED, windowSource: "model", caveats: [] };

  it.each([
    ["show the trigger", [compacts(267_400, ELSEWHERE)], learned(267_000)],
    ["show the lowest of triggers that agree", [compacts(267_400), compacts(274_000)], learned(267_000)],
    ["confirm the rule", [compacts(372_000, ELSEWHERE)], CONFIRMED],
    ["confirm it in spite of a request just past the trigger", [compacts(376_000), requests(369_000)], CONFIRMED],
    ["show nothing by an overflow", [compacts(170_000)], UNCORRECTED],
    ["show nothing by /compact", [compacts(267_000, {}, "manual")], UNCORRECTED],
    ["refute the rule's trigger", [requests(390_000)], learned(null)],
    ["refute the window's trigger, and do not move the window", [requests(600_000)], learned(967_000)],
    ["refute a learned trigger", [compacts(267_000), requests(300_000)], UNCORRECTED],
    ["disagree, and the newest wins", [compacts(367_000), compacts(267_000)], learned(267_000)],
    ["disagree, and the mark stays", [compacts(267_000), compacts(367_000)], UNCORRECTED],
    ["come second to those of the project", [compacts(267_000), compacts(317_000, ELSEWHERE)], learned(267_000)],
    ["cannot undo the project's confirmation", [compacts(367_000), compacts(267_000, ELSEWHERE)], CONFIRMED],
    ["do not count on another version", [compacts(267_000, { version: "2.1.998" })], UNCORRECTED],
    ["do not count with another model", [compacts(267_000, { model: "claude-sonnet-5-6" })], UNCORRECTED],
    ["do not count with another choice of 1M", [compacts(267_000, { model: "claude-opus-5-6[1m]" })], UNCORRECTED],
  ])("%s", async (_, history, expected) => {
    expect(await contextAfter(history)).toMatchObject(expected);
  });

  it("do not count with another provider, or after a first request that widens the window", async () => {
    const onBedrock = (world) => begin(world).append({ type: "api-request-route", provider: "bedrock" }).turn(600_000);
    const widened = (world) => world.claude(NEXT_RELEASE).turn(300_000).turn(600_000);
    expect(await contextAfter([onBedrock, widened])).toMatchObject(UNCORRECTED);
  });

  it("do not count where their project's settings set the window", async () => {
    const world = new World();
    const cwd = path.join(world.home, "project");
    write(path.join(cwd, ".claude", "settings.json"), { autoCompactWindow: 1_000_000 });
    expect(await contextAfter([requests(600_000, { cwd })], {}, world)).toMatchObject(UNCORRECTED);
  });

  it("do not correct a window that is established", async () => {
    const observed = { version: "2.1.358" };
    expect(await contextAfter([compacts(267_000, observed)], observed)).toMatchObject(CONFIRMED);
  });

  it.each([
    [155_000, 155_000],
    [167_000, 167_000],
    [967_000, 167_000],
  ])("with no choice on record only bring the trigger forward: %i gives %i", async (preTokens, compactsAt) => {
    const world = new World();
    const [other, own] = [0, 1].map(() => world.claude({ version: "2.1.200" }).prompt("Go"));
    for (const session of [other, own]) session.reply(20_000, { requestedModel: undefined });
    other.compact({ trigger: "auto", preTokens });
    const { context } = (await world.list()).sessions.find(({ id }) => id === own.id);
    expect(context).toMatchObject({ window: 200_000, compactsAt, windowSource: "guess" });
  });
});

it("the table judges as all its sources together would, whatever was set, replaced or removed", () => {
  const rule = { window: 400_000, compactsAt: 367_000 };
  const observation = fc.record({
    kind: fc.constantFrom("request", "compaction"),
    tokens: fc.constantFrom(100_000, 267_000, 300_000, 367_000, 390_000, 600_000),
  });
  const step = fc.tuple(fc.nat(3), fc.constantFrom("a", "b"), fc.array(observation, { maxLength: 2 }));
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const [table, sources] = [new ObservationTable(), new Map()];
      const ask = (of) => of.sharedWith("asker").judge({ key: "k", rule, project: "a", ignoredProjects: [] });
      let [at, before] = [0, ask(table)];
      expect(before).toEqual(judge(rule, []));
      for (const [name, project, observations] of steps) {
        sources.set(name, { project, observed: { k: observations.map((each) => ({ ...each, at: at++ })) } });
        table.set(name, sources.get(name));
        const rebuilt = new ObservationTable();
        for (const entry of sources) rebuilt.set(...entry);
        const hasChanged = JSON.stringify(ask(rebuilt)) !== JSON.stringify(before);
        expect(table.takeCorrected()).toEqual(hasChanged ? ["asker"] : []);
        before = ask(table);
        expect(before).toEqual(ask(rebuilt));
      }
    }),
  );
});
