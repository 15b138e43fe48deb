import assert from "node:assert/strict";
import path from "node:path";
import { it } from "node:test";
import { commitOriginal, git } from "../changes-check.mjs";
import { claudeFor } from "../claude/rig.mjs";
import { startPi } from "./rig.mjs";

it("Claude Code and Pi collide in one checkout, are named, and each keeps its own change", async (test) => {
  const [claude, pi] = [await claudeFor(test), await startPi()];
  test.after(() => pi.close());
  commitOriginal(claude);
  const file_path = path.join(claude.project, "app.txt");
  claude.api.queue.push(
    ["Read", { file_path }],
    ["Edit", { file_path, old_string: "line 3 of", new_string: "Claude" }],
  );
  await claude.open({ args: ["--permission-mode", "acceptEdits"] });
  await claude.say("Edit [in=9000]");
  const ours = await claude.expectSameFigure(9000);

  pi.api.queue.push(["edit", { path: "app.txt", edits: [{ oldText: "line 25 of", newText: "Pi" }] }]);
  pi.launch({ cwd: claude.project });
  await pi.shows(/%\/200k/);
  await pi.say("Edit [in=9000]");
  const theirs = await pi.expectSameFigure(9000);

  const cli = (...args) => claude.cli(...args, "--pi-dir", pi.dir);
  const overlaps = async () =>
    (await cli("sessions")).sessions
      .flatMap(({ key, overlaps }) => overlaps.map((each) => `${key} ${each.kind} ${each.with}`))
      .sort();
  const oldCopy = `${ours.key} oldCopy ${theirs.key}`;
  assert.deepEqual(await overlaps(), [
    `${ours.key} bothChanged ${theirs.key}`,
    oldCopy,
    `${theirs.key} bothChanged ${ours.key}`,
  ]);
  const added = async ({ key }) => (await cli("changes", key, "--patch")).patch.match(/^\+\t.*/gm);
  assert.deepEqual([await added(ours), await added(theirs)], [["+\tClaude thirty"], ["+\tPi thirty"]]);
  git(claude, "commit", "-qam", "Both");
  assert.deepEqual(await overlaps(), [oldCopy]);
});
