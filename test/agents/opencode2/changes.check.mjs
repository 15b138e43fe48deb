import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startOpenCode2 } from "./rig.mjs";

const TOOLS = {
  read: (path) => ["read", { path }],
  create: (path, content) => ["write", { path, content }],
  edit: (path, oldString, newString) => ["edit", { path, oldString, newString }],
};

it("the changes of OpenCode 2 equal git's", async (test) => {
  const rig = await startOpenCode2();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["run"]);
});
