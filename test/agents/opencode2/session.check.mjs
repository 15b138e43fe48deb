import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { API_KEY } from "../chat-rig.mjs";
import { OUTPUT_TOKENS } from "../mock-chat-api.mjs";
import { startOpenCode2 } from "./rig.mjs";

describe("a session of OpenCode 2", () => {
  let rig;

  before(async () => {
    rig = await startOpenCode2();
    rig.launch();
  });

  afterEach(async () => assert.deepEqual((await rig.cli("sessions")).problems, []));
  after(() => rig.close());

  const showsCost = ({ cost }) => rig.shows(new RegExp(`\\$${cost.usd.toFixed(2)} spent`));

  it("shows the tokens, percent and cost that we do", async () => {
    await rig.shows(/Ask anything/);
    await rig.say("Hello [in=100400]");
    await showsCost(await rig.expectSameFigure(100_400, { cwd: rig.project, live: true }));
  });

  it("is alive and working while a reply is outstanding", async () => {
    await rig.say("Think [in=110000] [hold]");
    await rig.lists({ liveness: "alive", activity: "working", tokens: 100_500 });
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

  it("has a subagent with a figure of its own, whose cost it includes", async () => {
    await rig.say("Delegate [in=130000] [call=subagent]");
    const session = await rig.expectSameFigure(130_000);
    assert.deepEqual(
      session.subagents.map(({ context }) => context.tokens),
      [9000 + OUTPUT_TOKENS],
    );
    await showsCost(session);
  });

  it("keeps its figure after an error", async () => {
    await rig.say("Fail [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
    await rig.expectSameFigure(130_000);
  });

  it("does not compact just below the trigger that we give, and does at it", async () => {
    const { context } = await rig.lists({ compactions: 0 });
    // It adds an estimate of the next prompt before it compares.
    const input = context.compactsAt - OUTPUT_TOKENS;
    await rig.say(`Below [in=${input - 50}]`);
    await rig.expectSameFigure(input - 50);
    await rig.say(`At [in=${input}]`);
    await rig.expectSameFigure(input, { compactions: 0 });
    await rig.say("Over [in=20000]");
    await rig.lists({ compactions: 1, activity: "idle", estimate: false });
  });

  it("has no figure after /compact", async () => {
    await rig.say("More [in=25000]");
    await rig.expectSameFigure(25_000);
    await rig.say("/compact");
    await rig.lists({ compactions: 2, activity: "idle", tokens: null });
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("falls back at once after /undo", async () => {
    for (const input of [30_000, 40_000]) {
      await rig.say(`Again [in=${input}]`);
      await rig.expectSameFigure(input);
    }
    await rig.say("/undo");
    await rig.expectSameFigure(30_000);
  });

  it("is dead once the service stops, and is resumed by the command that we give", async () => {
    await rig.stopService();
    const { id, resume } = await rig.lists({ liveness: "dead" });
    delete rig.variables.XDG_DATA_HOME;
    rig.launch(resume);
    await rig.shows(/Reply at 30000/);
    await rig.say("Back [in=50000]");
    await rig.expectSameFigure(50_000, { id });
    const { password } = JSON.parse(fs.readFileSync(path.join(rig.home, ".local/state/opencode/service.json")));
    await rig.expectNoLeak(API_KEY, password);
  });
});
