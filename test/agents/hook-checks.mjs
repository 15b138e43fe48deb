// What every agent's hook is taken through: approve, deny, Esc, and our own absence.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, it } from "node:test";
import { API_KEY } from "./chat-rig.mjs";

/**
 * `start` gives a rig whose `[call=slow]` runs `slow.sh`. `ready` and `prompt` are what its screen shows at the start
 * and at an approval, and `denyKeys` refuse one. `ownChecks` adds the agent's own, which run while it is connected.
 */
export function checkHook({ start, ready, prompt, denyKeys, kind = "approval" }, ownChecks = () => {}) {
  let rig;
  let files;
  let input = 50_000;
  const marker = () => path.join(rig.project, "go.txt");

  async function ask() {
    input += 1000;
    await rig.say(`Run [in=${input}] [call=slow]`);
    await rig.shows(prompt);
  }

  async function askAndWait() {
    await ask();
    const session = await rig.lists({ activity: "waiting", liveness: "alive" });
    assert.equal(session.attention.kind, kind);
    assert.equal(session.attention.text, "sh slow.sh");
    return session;
  }

  before(async () => {
    rig = await start();
    fs.writeFileSync(path.join(rig.project, "slow.sh"), "until rm go.txt 2>/dev/null; do sleep 0.2; done\n");
    const { homes } = await rig.cli("connect", "--yes");
    assert.equal(homes[0].outcome, "changed");
    files = homes[0].files;
    // What ended before the first run is no news.
    await rig.cli("sessions");
    rig.launch();
    await rig.shows(ready);
  });

  after(() => rig.close());

  it("waits at an approval, and works while the approved command runs", async () => {
    await askAndWait();
    await rig.press("Enter");
    await rig.lists({ activity: "working" });
    fs.writeFileSync(marker(), "");
    await rig.shows(new RegExp(`Reply at ${input}`));
    await rig.lists({ activity: "idle" });
  });

  it("stops waiting at a denial", async () => {
    await askAndWait();
    for (const key of denyKeys) await rig.press(key);
    await rig.lists({ activity: "idle" });
  });

  it("stops waiting at Esc", async () => {
    await askAndWait();
    await rig.press("Escape");
    await rig.lists({ activity: "idle" });
  });

  it("saves no text", async () => {
    await rig.expectNoLeak(API_KEY);
    const folder = path.join(rig.home, "state", "hooks", rig.agent);
    const reports = fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name), "utf8"));
    assert(reports.length > 0);
    assert.doesNotMatch(reports.join(), /slow|Run|Reply/);
  });

  ownChecks({ rig: () => rig, askAndWait });

  it("does no harm once our state folder and its script are gone", async () => {
    for (const gone of [path.join(rig.home, "state"), ...files.filter((file) => file.endsWith(".sh"))])
      fs.rmSync(gone, { recursive: true });
    rig.launch();
    await rig.shows(ready);
    await ask();
    await rig.press("Enter");
    fs.writeFileSync(marker(), "");
    await rig.shows(new RegExp(`Reply at ${input}`));
    await rig.press("Space");
    assert(!fs.existsSync(marker()), "The approved command did not run.");
    assert.equal(rig.api.billed.filter((tokens) => tokens === input).length, 2);
    assert.doesNotMatch(rig.screen(), /ENOENT|failed|error|blocked/i);
    assert(!fs.existsSync(path.join(rig.home, "state")));
  });

  it("leaves none of its files when it is disconnected", async () => {
    await rig.cli("disconnect");
    assert.deepEqual(files.filter(fs.existsSync), []);
  });
}

/** For an agent whose terminal runs the turn. */
export function checkKill({ rig, askAndWait }) {
  it("has died, and no longer waits, once it is killed", async () => {
    const { id, pids } = await askAndWait();
    process.kill(pids[0], "SIGKILL");
    const { attention } = await rig().lists({ id, liveness: "dead" });
    assert.equal(attention?.kind, "died");
  });
}

/** For a rig whose `[call=delegate]` has a subagent run `slow.sh`. `beforehand` approves the subagent itself. */
export function checkSubagent({ rig }, beforehand = () => {}) {
  it("waits for a subagent's approval, until it is given", async () => {
    await rig().say("Delegate [in=130000] [call=delegate]");
    await beforehand(rig());
    await rig().shows(/sh slow\.sh.*allow once/is);
    assert.equal((await rig().lists({ activity: "waiting" })).attention.kind, "approval");
    await rig().press("Enter");
    await rig().lists({ activity: "working" });
    fs.writeFileSync(path.join(rig().project, "go.txt"), "");
    await rig().shows(/Reply at 130000/);
    await rig().lists({ activity: "idle" });
  });
}
