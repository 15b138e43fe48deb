import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { API_KEY } from "../chat-rig.mjs";
import { SIDE_TOKENS } from "../mock-chat-api.mjs";
import { startCopilot } from "./rig.mjs";

describe("a session of Copilot CLI", () => {
  let rig;

  before(async () => {
    rig = await startCopilot();
    rig.launch();
  });

  after(() => rig.close());

  it("is listed before its first prompt, with no figure", async () => {
    await rig.lists({ liveness: "alive", transcript: null, tokens: null, cwd: rig.project });
    await rig.shows(/measured 0 %/);
  });

  it("hands its status line the percent that we show", async () => {
    await rig.say("Hello [in=30000]");
    await rig.expectSameFigure(30_000);
    await rig.lists({ title: "Hello [in=30000]", window: 168_000 });
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=35000] [hold]");
    await rig.lists({ activity: "working", tokens: 30_100 });
    await rig.releasing(() => rig.expectSameFigure(35_000));
    assert.equal(await rig.wants("finished"), "Reply at 35000.");
    await rig.expectReadable(30_000);
  });

  it("is waiting at an approval", async () => {
    await rig.say("Make it [in=40000] [call=shell]");
    await rig.shows(/Do you want to run this command/);
    assert.equal(await rig.wants("approval"), "touch made.txt");
    await rig.press("Enter");
    await rig.expectSameFigure(40_000);
  });

  it("is waiting at a question, and idle once that is dismissed", async () => {
    await rig.say("Choose [in=45000] [call=question]");
    await rig.shows(/Which database/);
    assert.equal(await rig.wants("question"), "Which database?");
    await rig.press("Escape");
    await rig.lists({ activity: "idle", tokens: 45_100 });
  });

  it("has a subagent with a figure of its own", async () => {
    await rig.say("Delegate [in=50000] [call=subagent]");
    await rig.listsSubagent({ title: "Look around", activity: "working" });
    await rig.releasing(() => rig.expectSameFigure(50_000));
    await rig.listsSubagent({ tokens: 9100, liveness: "dead" });
  });

  it("has its own estimate after /compact", async () => {
    await rig.say("/compact");
    const { tokens } = (await rig.lists({ estimate: true, compactions: 1 })).context;
    await rig.say("/context");
    const [, counted] = await rig.shows(/([\d.]+)k\/168k/);
    assert(Math.abs(tokens - counted * 1000) < 1000, `${tokens} against ${counted}k`);
  });

  it("compacts by itself past our trigger, and not before", async () => {
    const { compactsAt } = (await rig.lists({ compactions: 1 })).context;
    for (const input of [compactsAt - 2000, compactsAt + 1000]) {
      await rig.say(`Grow [in=${input}]`);
      assert.equal((await rig.expectSameFigure(input)).compactions, 1);
    }
    await rig.say("Go on [in=20000]");
    await rig.lists({ compactions: 2, activity: "idle" });
  });

  it("has failed after an error", async () => {
    await rig.say("Try [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("is dead after it quits, with the usage that ccusage gives, and the compactions' too", async () => {
    await rig.say("/exit");
    await rig.lists({ liveness: "dead" });
    // The automatic compaction's request holds the prompt "Go on", so the mock gives it that prompt's input.
    await rig.expectUsageAsCcusage({ variables: { COPILOT_HOME: rig.dir }, leftOut: [SIDE_TOKENS, 20_000] });
  });

  it("is taken up by our resume launch", async () => {
    const { id, resume, cwd } = await rig.lists({ liveness: "dead" });
    rig.launch({ ...resume, cwd });
    await rig.shows(/Reply at 20000[\s\S]*measured/);
    await rig.say("Again [in=60000]");
    assert.equal((await rig.expectSameFigure(60_000)).id, id);
  });

  it("is dead after a kill, though its hold file stays", async () => {
    const { id, pids } = await rig.lists({ liveness: "alive" });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
    await rig.expectNoLeak(API_KEY);
  });

  it("is a job when it is headless", () => rig.expectJob("-p"));
});
