import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startOpenCode } from "./rig.mjs";

const TOOLS = {
  read: (filePath) => ["read", { filePath }],
  create: (filePath, content) => ["write", { filePath, content }],
  edit: (filePath, oldString, newString) => ["edit", { filePath, oldString, newString }],
};

it("the changes of OpenCode 1 equal git's", async (test) => {
  const rig = await startOpenCode();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["run"]);
});
