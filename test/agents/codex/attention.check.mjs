import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { ASKS_FIRST, codexFor, startCodex } from "./rig.mjs";

describe("what Codex wants, with its background server", () => {
  let rig;

  before(async () => {
    rig = await startCodex({ config: ASKS_FIRST });
    rig.settings = { "codex.askServer": true };
    rig.launch();
    await rig.shows(/100% (context )?left/);
    // What ends before our first run counts as seen.
    await rig.cli("sessions");
  });

  after(() => rig.close());

  it("is the command to approve, which our asking leaves unanswered", async () => {
    await rig.say("Make a file [in=20000] [tool]");
    assert.equal(await rig.wants("approval"), "touch made.txt");
    await rig.shows(/Would you like to run/);
    await rig.press("Enter");
  });

  it("is a look at its last words, once it has finished", async () => {
    assert.equal(await rig.wants("finished"), "Reply at 20000.");
  });

  it("is help with an error", async () => {
    await rig.say("Fail [in=21000] [error]");
    assert.match(await rig.wants("failed"), /The mock refuses this request/);
  });

  it("is the answer to its question", async () => {
    await rig.say("/plan");
    await rig.say("Choose [in=22000] [ask]");
    assert.equal(await rig.wants("question"), "Which database?");
  });
});

it("without that server, Codex is only probably awaiting approval", async (test) => {
  const rig = await codexFor(test, { config: ASKS_FIRST });
  rig.settings = { "codex.askServer": true };
  rig.launch({ args: ["--no-daemon"] });
  await rig.shows(/100% (context )?left/);
  await rig.say("Make a file [in=20000] [tool]");
  await rig.shows(/Would you like to run/);
  await rig.lists({ activity: "working", activityDetail: "probably awaiting approval", attention: null });
});
