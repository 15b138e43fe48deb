import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startClaude } from "./rig.mjs";

describe("what Claude Code wants", () => {
  let rig;

  before(async () => {
    rig = await startClaude();
    await rig.open({ args: ["--permission-mode", "default"] });
    // What ends before our first run counts as seen.
    await rig.cli("sessions");
  });

  after(() => rig.close());

  it("is the command to approve", async () => {
    await rig.say("Make a file [in=20000] [tool]");
    assert.equal(await rig.wants("approval"), "touch made.txt");
    await rig.shows(/Yes/);
    await rig.press("Enter");
  });

  it("is a look at its last words, once it has finished", async () => {
    assert.equal(await rig.wants("finished"), "Reply at 20000.");
  });

  it("is the answer to its question", async () => {
    await rig.say("Choose [in=21000] [ask]");
    assert.equal(await rig.wants("question"), "Which database?");
    await rig.shows(/Postgres/);
    await rig.press("Enter");
    await rig.shows(/Reply at 21000/);
  });

  it("is help with an error", async () => {
    await rig.say("Fail [in=22000] [error]");
    assert.match(await rig.wants("failed"), /The mock refuses this request/);
  });

  it("is told in one row after the conversation has moved to the background", async () => {
    await rig.say("Go on [in=23000]");
    await rig.shows(/Reply at 23000/);
    await rig.say("/background");
    const job = await rig.lists({ surface: "background", liveness: "alive", tokens: 23_000 });
    const { sessions } = await rig.cli("sessions");
    assert.deepEqual(
      sessions.map(({ id }) => id),
      [job.id],
    );
    assert.equal(job.attach.args[0], "attach");
  });
});
