import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startGemini } from "./rig.mjs";

const TOOLS = {
  read: (file_path) => ["read_file", { file_path }],
  create: (file_path, content) => ["write_file", { file_path, content }],
  edit: (file_path, old_string, new_string) => ["replace", { file_path, instruction: "Edit", old_string, new_string }],
};

it("the changes of Gemini CLI equal git's", async (test) => {
  const rig = await startGemini();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["--approval-mode", "auto_edit", "-p"]);
});
