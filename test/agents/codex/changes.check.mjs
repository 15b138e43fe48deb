import { it } from "node:test";
import { expectChangesAsGit } from "../changes-check.mjs";
import { startCodex } from "./rig.mjs";
import { startScriptedApi } from "./scripted-api.mjs";

const marked = (sign, text) => text.replace(/^/gm, sign);
const patching = (change) => ({
  type: "custom_tool_call",
  name: "apply_patch",
  input: `*** Begin Patch\n*** ${change}\n*** End Patch`,
});

const TOOLS = {
  read: (file) => ({ type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd: `cat ${file}` }) }),
  create: (file, text) => patching(`Add File: ${file}\n${marked("+", text.trimEnd())}`),
  edit: (file, before, after) => patching(`Update File: ${file}\n@@\n${marked("-", before)}\n${marked("+", after)}`),
};

it("the changes of Codex equal git's", async (test) => {
  const rig = await startCodex({ api: await startScriptedApi() });
  test.after(() => rig.close());
  await expectChangesAsGit(rig, TOOLS, ["exec", "--sandbox", "danger-full-access"]);
});
