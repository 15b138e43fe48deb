import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startQwen } from "./rig.mjs";

const TOOLS = {
  read: (file_path) => ["read_file", { file_path }],
  create: (file_path, content) => ["write_file", { file_path, content }],
  edit: (file_path, old_string, new_string) => ["edit", { file_path, old_string, new_string }],
};

it("the changes of Qwen Code equal git's", async (test) => {
  const rig = await startQwen();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["--approval-mode", "auto-edit", "-p"]);
});
