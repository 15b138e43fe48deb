import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startPi } from "./rig.mjs";

const TOOLS = {
  read: (path) => ["read", { path }],
  create: (path, content) => ["write", { path, content }],
  edit: (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }],
};

it("the changes of Pi equal git's", async (test) => {
  const rig = await startPi();
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["-p"]);
});
