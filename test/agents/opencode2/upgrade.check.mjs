import assert from "node:assert/strict";
import path from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { VERSION_1 } from "../opencode/rig.mjs";
import { startOpenCode2 } from "./rig.mjs";

describe("an upgrade from OpenCode 1 to 2", () => {
  const version1 = path.join(process.env.AGENTS_DIR, "node_modules", VERSION_1);
  let rig;
  let first;

  before(async () => {
    rig = await startOpenCode2();
  });

  afterEach(async () => {
    assert.deepEqual((await rig.cli("sessions")).problems, []);
    await rig.expectUsageAsBilled();
  });
  after(() => rig.close());

  it("begins with a session of version 1", async () => {
    rig.launch({ program: version1 });
    await rig.shows(/Ask anything/);
    await rig.say("Hello [in=20000]");
    first = await rig.expectSameFigure(20_000, { compactsAt: 168_000 });
  });

  it("goes on with it in version 2", async () => {
    // Its first start migrates in the background, and would not find the session yet.
    rig.launch();
    await rig.lists({ id: first.id, tokens: 20_100, compactsAt: 170_000 });
    await rig.shows(/What's new|Ask anything/);
    await rig.press("Escape");
    rig.launch(first.resume);
    await rig.shows(/Reply at 20000/);
    await rig.say("On [in=150000]");
    await rig.expectSameFigure(150_000, { id: first.id, compactsAt: 170_000 });
    await rig.expectReadable(20_000);
  });

  it("begins another there", async () => {
    rig.launch();
    await rig.shows(/Ask anything/);
    await rig.say("Another [in=90000]");
    await rig.expectSameFigure(90_000);
    assert.equal((await rig.cli("sessions")).sessions.length, 2);
  });

  it("and goes back to the first in version 1, beside the service", async () => {
    rig.launch({ ...first.resume, program: version1 });
    await rig.shows(/Reply at 20000/);
    await rig.say("Back [in=30000]");
    await rig.expectSameFigure(30_000, { id: first.id, liveness: "alive", compactsAt: 168_000 });
  });
});
