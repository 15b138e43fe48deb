import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { write } from "../../builders/files.mjs";
import { changedFiles } from "../changed-files.mjs";
import { ASKS_FIRST, startCodex } from "./rig.mjs";
import { saying, startScriptedApi } from "./scripted-api.mjs";

const patchOf = (change) => `*** Begin Patch\n${change}\n*** End Patch`;
const update = (file, old) => patchOf(`*** Update File: ${file}\n@@\n-${old}\n+new`);
const customCall = (name, input) => ({ type: "custom_tool_call", name, input });
const WAYS_TO_PATCH = {
  call: (patch) => customCall("apply_patch", patch),
  script: (patch) => customCall("exec", `await tools.apply_patch(${JSON.stringify(patch)});`),
};

describe("the conversation of Codex", () => {
  let rig;
  const markdown = async () => (await rig.cli("show", (await rig.lists({ liveness: "alive" })).key)).markdown;

  /** Makes a turn of one call, and presses `key` when Codex asks about it. */
  async function turn(call, key) {
    const reply = `Reply ${rig.api.senders.length}.`;
    rig.api.queue.push(call, saying(reply));
    await rig.say("Go");
    if (key) await rig.shows(/Would you like to/).then(() => rig.press(key));
    await rig.shows(new RegExp(key === "Escape" ? "interrupted" : reply));
    rig.api.queue.length = 0;
    await rig.lists({ activity: "idle" });
  }

  before(async () => {
    rig = await startCodex({ api: await startScriptedApi(), config: ASKS_FIRST });
    rig.launch({ args: ["--no-daemon"] });
    await rig.shows(/100% (context )?left/);
  });

  after(() => rig.close());

  for (const [way, patching] of Object.entries(WAYS_TO_PATCH)) {
    it(`gives a made, a failed and a refused patch in a ${way} each its outcome, and counts only the first`, async () => {
      const files = ["done", "failed", "refused"].map((outcome) => `${way}-${outcome}.txt`);
      for (const file of files) write(path.join(rig.project, file), "old\n");
      await turn(patching(update(files[0], "old")), "Enter");
      await turn(patching(update(files[1], "absent")));
      await turn(patching(patchOf(`*** Delete File: ${files[2]}`)), "Escape");

      const texts = files.map((file) => fs.readFileSync(path.join(rig.project, file), "utf8"));
      assert.deepEqual(texts, ["new\n", "old\n", "old\n"]);
      const shown = await markdown();
      const outcomes = files.map((file) => new RegExp(`\`${file}\` \\((failed|\\d)`).exec(shown)?.[1]);
      assert.match(outcomes.join(" "), /^\d failed failed$/);
      const changed = await changedFiles(await rig.lists({ activity: "idle" }), rig.home);
      assert.deepEqual(
        changed.filter((file) => file.startsWith(way)),
        [files[0]],
      );
    });
  }

  it("marks a script whose command fails", async () => {
    const command = '{ cmd: "cat absent.txt", sandbox_permissions: "require_escalated", justification: "Why" }';
    await turn(customCall("exec", `await tools.exec_command(${command});`), "Enter");
    assert.match(await markdown(), /`cat absent.txt` \(failed/);
  });

  it("has the request of a review once", async () => {
    rig.api.queue.push(saying("Nothing is amiss."));
    await rig.say("/review Check the walrus");
    await rig.shows(/Nothing is amiss/);
    await rig.lists({ activity: "idle" });
    assert.equal((await markdown()).split("Check the walrus").length, 2);
  });

  it("has a plan, for which Codex waits", async () => {
    rig.api.queue.push(saying("<proposed_plan>\nSplit the parser\n</proposed_plan>"));
    await rig.say("/plan");
    await rig.say("Plan it");
    await rig.shows(/Implement this plan/);
    assert.equal(await rig.wants("plan"), "Split the parser");
    assert.match(await markdown(), /## Codex\n\nSplit the parser/);
  });
});
