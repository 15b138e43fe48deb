import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { API_KEY } from "../chat-rig.mjs";
import { OUTPUT_TOKENS, SIDE_TOKENS } from "../mock-chat-api.mjs";
import { startOpenCode } from "./rig.mjs";

describe("a session of OpenCode", () => {
  let rig;

  before(async () => {
    rig = await startOpenCode();
    rig.launch();
  });

  after(() => rig.close());

  it("shows the tokens, percent and cost that we do", async () => {
    await rig.shows(/Ask anything/);
    await rig.say("Hello [in=100400]");
    const { cost } = await rig.expectSameFigure(100_400, { cwd: rig.project, liveness: "alive" });
    await rig.shows(new RegExp(`\\$${cost.usd.toFixed(2)} spent`));
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=110000] [hold]");
    await rig.lists({ activity: "working", tokens: 100_500 });
    await rig.releasing(() => rig.expectSameFigure(110_000));
    assert.equal(await rig.wants("finished"), "Reply at 110000.");
    await rig.expectReadable(100_400);
  });

  it("is waiting at a question", async () => {
    await rig.say("Choose [in=120000] [call=question]");
    await rig.shows(/Which database/);
    assert.equal(await rig.wants("question"), "Which database?");
    await rig.press("Enter");
    await rig.expectSameFigure(120_000);
  });

  it("may be awaiting approval, and is idle once that is refused", async () => {
    await rig.say("Run [in=125000] [call=shell]");
    await rig.shows(/Permission required/);
    const { doing } = await rig.lists({ activity: "working", activityDetail: "running or awaiting approval" });
    assert.equal(doing.target, "touch made.txt");
    await rig.press("Escape");
    await rig.expectSameFigure(125_000);
  });

  it("has an edit that succeeds, one that fails and one that is refused", () => rig.expectEdits());

  it("has a subagent with a figure of its own", async () => {
    await rig.say("Delegate [in=130000] [call=subagent]");
    const { subagents } = await rig.expectSameFigure(130_000);
    assert.deepEqual(
      subagents.map(({ context }) => context.tokens),
      [9000 + OUTPUT_TOKENS],
    );
  });

  it("keeps its figure after an error", async () => {
    await rig.say("Fail [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
    await rig.expectSameFigure(130_000);
  });

  it("still shows the old fill after /compact", async () => {
    await rig.say("/compact");
    await rig.expectSameFigure(SIDE_TOKENS, { compactions: 1, oldFill: true, estimate: true, forecast: null });
  });

  it("does not compact one token below the trigger that we give, and does at it", async () => {
    const { context } = await rig.lists({ compactions: 1 });
    const input = context.compactsAt - OUTPUT_TOKENS;
    await rig.say(`Below [in=${input - 1}]`);
    await rig.expectSameFigure(input - 1, { compactions: 1, estimate: false });
    await rig.say(`At [in=${input}]`);
    await rig.lists({ compactions: 2, estimate: false, activity: "idle" });
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("has the usage and cost that ccusage gives", async () => {
    const { ours, theirs } = await rig.expectUsageAsCcusage({
      variables: { OPENCODE_DATA_DIR: rig.dir },
      // Its total has the reasoning that its output leaves out.
      correct: (totals) => ({
        ...totals,
        outputTokens: totals.totalTokens - totals.inputTokens - totals.cacheReadTokens,
      }),
    });
    assert.equal(ours.toFixed(4), theirs.toFixed(4));
  });

  it("is dead after a kill, though its log stays", async () => {
    await rig.say("Choose again [in=20000] [call=question]");
    const { id, pids } = await rig.lists({ liveness: "alive", activity: "waiting" });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
  });

  it("is resumed by the command that we give, and is dead after /exit", async () => {
    const { id, resume } = await rig.lists({ liveness: "dead" });
    delete rig.variables.XDG_DATA_HOME;
    rig.launch(resume);
    await rig.shows(/Choose again/);
    await rig.say("Back [in=30000]");
    await rig.expectSameFigure(30_000, { id, liveness: "alive" });
    await rig.say("/exit");
    await rig.lists({ id, liveness: "dead" });
    await rig.expectNoLeak(API_KEY);
  });

  it("is a job when it is headless", async () => {
    rig.variables.XDG_DATA_HOME = rig.home;
    await rig.expectJob("run");
  });
});
