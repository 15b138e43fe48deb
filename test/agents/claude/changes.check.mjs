import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startClaude } from "./rig.mjs";

const TOOLS = {
  read: (file_path) => ["Read", { file_path }],
  create: (file_path, content) => ["Write", { file_path, content }],
  edit: (file_path, old_string, new_string) => ["Edit", { file_path, old_string, new_string }],
};

it("the changes of Claude Code equal git's", async (test) => {
  const rig = await startClaude();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["--permission-mode", "acceptEdits", "-p"]);
});
