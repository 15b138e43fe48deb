import assert from "node:assert/strict";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { write } from "../../builders/files.mjs";
import { API_KEY } from "../chat-rig.mjs";
import { startGemini } from "./rig.mjs";

describe("a session of Gemini CLI", () => {
  let rig;
  const markdown = async () => (await rig.cli("show", (await rig.lists({ activity: "idle" })).key)).markdown;

  before(async () => {
    rig = await startGemini();
    rig.writeFilesToEdit();
    rig.launch();
    await rig.shows(/Type your message/);
  });

  after(() => rig.close());

  it("is not listed before its first prompt", async () => {
    assert.deepEqual((await rig.cli("sessions")).sessions, []);
  });

  it("shows the percent that we do", async () => {
    const { context, cwd } = await rig.turn(`Hello${" there".repeat(100)}`, 200_000);
    assert.equal(cwd, rig.project);
    // Its footer can be one response behind, so the next has nearly the same size.
    await rig.turn("Explain @done.txt please", 200_001);
    await rig.shows(new RegExp(` ${context.percent}% used`));
    await rig.expectNoLeak(API_KEY);
  });

  it("has its prompts as they were typed", async () => {
    await rig.expectReadable(200_000);
    assert.doesNotMatch(await markdown(), /Content from/);
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=210000] [hold]");
    await rig.lists({ activity: "working", tokens: 200_001 });
    await rig.releasing(() => rig.answered(210_000));
    assert.equal(await rig.wants("finished"), "Reply at 210000.");
  });

  it("is waiting at a question", async () => {
    await rig.say("Choose [in=220000] [call=question]");
    assert.equal(await rig.wants("question"), "Which database?");
    await rig.press("Enter");
    await rig.answered(220_000);
  });

  it("gives a made, a failed and a refused edit each its outcome, and is idle after the refusal", async () => {
    await rig.say("Edit [in=230000] [call=done]");
    await rig.shows(/Apply this change/);
    await rig.lists({ activity: "working", activityDetail: "running or awaiting approval" });
    await rig.press("Enter");
    await rig.answered(230_000);
    await rig.say("Edit [in=231000] [call=failed]");
    await rig.answered(231_000);
    await rig.say("Edit [in=232000] [call=refused]");
    await rig.shows(/Apply this change/);
    await rig.press("Escape");
    await rig.lists({ activity: "idle", attention: null });
    await rig.expectEditOutcomes();
  });

  it("has failed after an error", async () => {
    await rig.say("Try [in=1] [fail]");
    assert.match(await rig.wants("failed"), /The mock refused/);
  });

  it("has only a divider and an estimate after /compress", async () => {
    await rig.turn("Keep this", 240_000);
    const earlier = await markdown();
    await rig.say("/compress");
    await rig.shows(/compressed from/);
    await rig.lists({ compactions: 1, estimate: true, activity: "idle", lastWords: "Reply at 240000." });
    const after = (text) => text.slice(text.indexOf("Keep this")).trim();
    assert.equal(after(await markdown()), `${after(earlier)}\n\n---\n\n*Compacted at 240,000 tokens.*`);
  });

  it("has the usage that the API billed", () => rig.expectUsageAsBilled());

  it("is taken up by our resume launch, though the editor's environment names another folder", async () => {
    await rig.say("/quit");
    await rig.shows(/Interaction Summary/);
    const { id, resume, cwd } = await rig.lists({ compactions: 1 });
    rig.variables.GEMINI_CLI_HOME = path.join(rig.home, "another");
    rig.launch({ ...resume, cwd });
    // It drops what is typed while it restores the conversation.
    await rig.shows(/Reply at 240000.*Type your message/s);
    await rig.press("End");
    assert.equal((await rig.turn("Again", 60_000)).id, id);
    assert.equal((await markdown()).split("Keep this").length, 2);
    await rig.expectUsageAsBilled();
  });
});

it("Gemini CLI compresses at our trigger, with the project's threshold in quotes over the user's", async (test) => {
  const rig = await startGemini({ compressionThreshold: 0.4 });
  write(path.join(rig.project, ".gemini", "settings.json"), { model: { compressionThreshold: "0.25" } });
  test.after(() => rig.close());
  rig.launch();
  await rig.shows(/Type your message/);
  const { compactsAt } = (await rig.turn(`Hello${" there".repeat(100)}`, 10_000)).context;
  await rig.turn("Just below", compactsAt - 1);
  assert.equal((await rig.turn("On it", compactsAt)).compactions, 0);
  assert.equal((await rig.turn("After it", 20_000)).compactions, 1);
});
