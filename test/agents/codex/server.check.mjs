import assert from "node:assert/strict";
import { it } from "node:test";
import { ASKS_FIRST, codexFor } from "./rig.mjs";
import { saying, startScriptedApi } from "./scripted-api.mjs";

const ESCALATION = {
  type: "function_call",
  name: "exec_command",
  arguments: JSON.stringify({ cmd: "touch made.txt", sandbox_permissions: "require_escalated", justification: "Why" }),
};

it("a listing during an open call changes Codex's later requests only if we are told to ask its server", async (test) => {
  const api = await startScriptedApi();
  const rig = await codexFor(test, { api, config: ASKS_FIRST });
  rig.launch();
  await rig.shows(/100% (context )?left/);
  /** Gives the sender of the request that follows the approval. */
  async function listDuringCall(wanted, reply) {
    api.queue.push(ESCALATION, saying(reply));
    await rig.say("Make a file");
    await rig.shows(/Would you like to run/);
    await rig.lists(wanted);
    await rig.press("Enter");
    await rig.shows(new RegExp(reply));
    return api.senders.at(-1);
  }

  const byDefault = await listDuringCall({ activityDetail: "probably awaiting approval" }, "Made once");
  assert.equal(byDefault, api.senders[0]);

  // If this fails, asking may have become traceless, and could then be the default.
  rig.settings = { "codex.askServer": true };
  assert.match(await listDuringCall({ activity: "waiting" }, "Made twice"), /context-ring/);
});
