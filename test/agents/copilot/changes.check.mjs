import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startCopilot } from "./rig.mjs";

const TOOLS = {
  read: (path) => ["view", { path }],
  create: (path, file_text) => ["create", { path, file_text }],
  edit: (path, old_str, new_str) => ["edit", { path, old_str, new_str }],
};

it("the changes of Copilot CLI equal git's", async (test) => {
  const rig = await startCopilot();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["--allow-all-tools", "-p"]);
});
