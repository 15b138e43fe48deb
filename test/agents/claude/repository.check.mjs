import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { write } from "../../builders/files.mjs";
import { claudeFor } from "./rig.mjs";

const [LOCAL, SHARED] = [".claude/settings.local.json", ".claude/settings.json"];

/** `project` is a repository, and `linked` a worktree of it. `windows` gives the window that each file sets. */
async function windowIn(test, folder, windows) {
  const rig = await claudeFor(test);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args, "--quiet"], { cwd: rig.project, env: rig.env });
  git("init");
  git("commit", "--allow-empty", "--message=Start");
  git("worktree", "add", "../linked");
  for (const [file, autoCompactWindow] of Object.entries(windows)) {
    write(path.join(rig.home, file), { autoCompactWindow });
  }
  const cwd = path.join(rig.home, folder);
  fs.mkdirSync(cwd, { recursive: true });
  return rig.expectSameWindow({ cwd });
}

describe("Claude Code in a git repository", () => {
  it("takes the root's local settings in a subfolder, over that folder's own", async (test) => {
    const windows = { [`project/${LOCAL}`]: 310_000, [`project/api/${LOCAL}`]: 320_000 };
    assert.equal(await windowIn(test, "project/api", windows), 310_000);
  });

  it("does not take the root's shared settings there", async (test) => {
    assert.equal(await windowIn(test, "project/api", { [`project/${SHARED}`]: 310_000 }), 400_000);
  });

  it("takes the main checkout's local settings in a worktree, over its own", async (test) => {
    const windows = { [`project/${LOCAL}`]: 310_000, [`linked/${LOCAL}`]: 320_000 };
    assert.equal(await windowIn(test, "linked", windows), 310_000);
  });

  it("does not take a worktree's local settings in its subfolder", async (test) => {
    assert.equal(await windowIn(test, "linked/api", { [`linked/${LOCAL}`]: 320_000 }), 400_000);
  });
});
