import assert from "node:assert/strict";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { API_KEY } from "../chat-rig.mjs";
import { startPi } from "./rig.mjs";

describe("a session of Pi", () => {
  let rig;

  before(async () => {
    rig = await startPi();
    rig.launch();
    await rig.shows(/%\/200k/);
  });

  after(() => rig.close());

  it("is working before its first reply, with the footer's estimate", async () => {
    await rig.say("Hello [in=30000] [hold]");
    await rig.expectSameFooter({ activity: "working", estimate: true, cwd: rig.project });
  });

  it("shows the percent and the cost that we do", async () => {
    await rig.releasing(() => rig.expectSameFigure(30_000));
    await rig.say("Count [in=40000] [call=shell]");
    await rig.expectSameFigure(40_000);
    assert.equal(await rig.wants("finished"), "Reply at 40000.");
    await rig.expectReadable(30_000);
  });

  it("adds its estimate of a shell command's output", async () => {
    await rig.say("!seq 1500");
    assert((await rig.expectSameFooter({ estimate: true, activity: "idle" })).context.tokens > 41_000);
  });

  it("follows the branch that /tree went back to", async () => {
    await rig.say("/tree");
    await rig.shows(/Session Tree/);
    for (let step = 0; step < 3; step++) await rig.press("Up");
    await rig.press("Enter");
    await rig.shows(/No summary/);
    await rig.press("Enter");
    await rig.press("C-c");
    await rig.say("Another way [in=35000] [hold]");
    assert((await rig.expectSameFooter({ activity: "working" })).context.tokens < 31_000);
    await rig.releasing(() => rig.expectSameFigure(35_000));
  });

  it("is idle after an error", async () => {
    await rig.say("Try [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
    await rig.expectSameFooter({ activity: "idle", estimate: true });
  });

  it("takes a chosen model's window at once", async () => {
    await rig.say("/model mock/small");
    // The first Enter only takes the completion.
    await rig.press("Enter");
    await rig.expectSameFooter({ window: 100_000, model: "small" });
  });

  it("has no figure after a compaction, which begins just past our trigger", async () => {
    const { compactsAt } = (await rig.lists({ window: 100_000 })).context;
    await rig.say(`Grow [in=${compactsAt - 100}]`);
    assert.equal((await rig.expectSameFigure(compactsAt - 100)).compactions, 0);
    await rig.say(`Grow [in=${compactsAt - 99}]`);
    await rig.shows(/\?\/100k/);
    await rig.lists({ tokens: null, compactions: 1 });
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("has the usage that ccusage gives, and the summaries' too", () =>
    rig.expectUsageAsCcusage({
      variables: { PI_AGENT_DIR: path.join(rig.dir, "sessions") },
      leftOut: rig.sideRequests,
    }));

  it("leaves no sign of quitting, and our resume launch takes it up", async () => {
    await rig.say("/quit");
    await rig.shows(/To resume this session/);
    const { id, resume, cwd } = await rig.lists({ liveness: "unknown" });
    rig.variables.PI_CODING_AGENT_SESSION_DIR = path.join(rig.home, "another");
    rig.launch({ ...resume, cwd });
    await rig.shows(/\?\/100k/);
    await rig.say("Again [in=20000]");
    assert.equal((await rig.expectSameFigure(20_000)).id, id);
    await rig.expectNoLeak(API_KEY);
  });
});
