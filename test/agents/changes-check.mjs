// A job of a real agent creates a file, edits another twice and fails an edit. Our patch must equal git's.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { write } from "../builders/files.mjs";

const ORIGINAL = Array.from({ length: 30 }, (_, index) => `\tline ${index + 1} of thirty\n`).join("");

export function git({ project, env }, ...args) {
  const identity = ["-c", "user.name=Check", "-c", "user.email=check@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd: project, env, encoding: "utf8" });
}

export function commitOriginal(rig) {
  write(path.join(rig.project, "app.txt"), ORIGINAL);
  for (const command of ["init -q", "add .", "commit -qm Begin"]) git(rig, ...command.split(" "));
}

/** `tools` gives the agent's calls that `read`, `create` and `edit` a file. `args` start a job that may edit. */
export async function expectChangesAsGit(rig, { read, create, edit }, args) {
  const [app, made] = ["app.txt", "made.txt"].map((name) => path.join(rig.project, name));
  commitOriginal(rig);
  rig.api.queue.push(
    read(app),
    create(made, "first\nsecond\n"),
    edit(app, "\tline 3 of thirty", "\tthe third line\n\tand one more"),
    edit(app, "\tthere is no such text", "\tnever"),
    edit(app, "\tline 25 of thirty", "\tthe line after 24"),
  );
  await once(rig.spawn([...args, "Change the files [in=9000]"]), "exit");
  const { key } = await rig.lists({});
  const { files } = await rig.cli("changes", key);
  assert.deepEqual(files, [
    { path: app, action: "modified", added: 3, removed: 2, exact: true },
    { path: made, action: "added", added: 2, removed: 0, exact: true },
  ]);

  git(rig, "add", "--intent-to-add", made);
  const theirs = git(rig, "diff").replace(/^index .*\n|(?<=^@@ .* @@).+/gm, "");
  assert.equal((await rig.cli("changes", key, "--patch")).patch, theirs);
  assert.deepEqual(
    (await rig.cli("touched", made)).sessions.map((session) => [session.key, session.action]),
    [[key, "added"]],
  );
  assert.match((await rig.cli("handoff", key)).markdown, /Change the files.*app\.txt.*made\.txt.*(Reply at|Done)/s);
}
