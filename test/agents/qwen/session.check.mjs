import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { API_KEY } from "../chat-rig.mjs";
import { startQwen } from "./rig.mjs";

describe("a session of Qwen Code", () => {
  let rig;

  before(async () => {
    rig = await startQwen();
    rig.launch();
  });

  after(() => rig.close());

  it("is listed before its first prompt, with no figure", async () => {
    await rig.lists({ liveness: "alive", transcript: null, tokens: null, surface: "terminal", cwd: rig.project });
    await rig.shows(/Type your message/);
  });

  it("shows the percent that we do", async () => {
    await rig.say("Hello [in=30500]");
    await rig.expectSameFooter({ tokens: 30_500 });
  });

  it("keeps its pointer's token and its key out of what we print and save", async () => {
    const { pids } = await rig.lists({ liveness: "alive" });
    const { ipcToken } = JSON.parse(fs.readFileSync(path.join(rig.dir, "sessions", `${pids[0]}.json`), "utf8"));
    assert(ipcToken);
    await rig.expectNoLeak(API_KEY, ipcToken);
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=35000] [hold]");
    await rig.lists({ activity: "working", tokens: 30_500 });
    await rig.releasing(() => rig.expectSameFooter({ tokens: 35_000 }));
    assert.equal(await rig.wants("finished"), "Reply at 35000.");
    await rig.expectReadable(30_500);
  });

  it("is waiting at a question", async () => {
    await rig.say("Choose [in=40000] [call=question]");
    await rig.shows(/Which database/);
    assert.equal(await rig.wants("question"), "Which database?");
    await rig.press("Enter");
    await rig.expectSameFooter({ tokens: 40_000 });
  });

  it("has a subagent with a figure of its own", async () => {
    await rig.say("Delegate [in=50000] [call=subagent]");
    await rig.shows(/Do you want to proceed/);
    await rig.press("Enter");
    await rig.listsSubagent({ title: "Look around", activity: "working" });
    await rig.releasing(() => rig.expectSameFooter({ tokens: 50_000 }));
    await rig.listsSubagent({ tokens: 9000, window: 200_000, liveness: "dead" });
  });

  it("does not record an approval, and is idle once that is refused", async () => {
    await rig.say("Make it [in=55000] [call=shell]");
    await rig.shows(/Allow execution/);
    const { doing } = await rig.lists({ activity: "working", activityDetail: "running or awaiting approval" });
    assert.equal(doing.target, "touch made.txt");
    await rig.press("Escape");
    await rig.expectSameFooter({ tokens: 55_000 });
  });

  it("has the footer's estimate after /compress", async () => {
    await rig.say(`${"Some notes. ".repeat(400)}[in=120000]`);
    await rig.expectSameFooter({ tokens: 120_000 });
    await rig.say("/compress");
    await rig.expectSameFooter({ compactions: 1, estimate: true });
  });

  it("has failed after an error", async () => {
    await rig.say("Try [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("has the usage that ccusage gives, and that of its subagent and its own requests too", () =>
    rig.expectUsageAsCcusage({
      variables: { QWEN_DATA_DIR: rig.dir },
      leftOut: [9000, ...rig.sideRequests],
      // Its input includes what was cached.
      correct: (totals) => ({ ...totals, inputTokens: totals.inputTokens - totals.cacheReadTokens }),
    }));

  it("is dead after it quits, and our resume launch takes it up", async () => {
    await rig.say("/quit");
    const { id, resume, cwd } = await rig.lists({ liveness: "dead" });
    rig.variables.QWEN_RUNTIME_DIR = path.join(rig.home, "another");
    rig.launch({ ...resume, cwd });
    await rig.lists({ id, liveness: "alive" });
    await rig.shows(/Type your message/);
    await rig.say("Again [in=60000]");
    await rig.expectSameFooter({ id, tokens: 60_000 });
  });

  it("is dead after a kill, though its pointer stays", async () => {
    await rig.say("Never answered [in=65000] [hold]");
    const { id, pids } = await rig.lists({ liveness: "alive", activity: "working" });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
  });

  it("is idle when it is resumed after that", async () => {
    const { id, resume, cwd } = await rig.lists({ liveness: "dead" });
    // A record from just before a process began is taken for its own.
    await delay(5000);
    rig.launch({ ...resume, cwd });
    await rig.lists({ id, liveness: "alive", activity: "idle" });
  });
});
