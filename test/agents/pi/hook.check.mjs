import path from "node:path";
import { describe, it } from "node:test";
import { write } from "../../builders/files.mjs";
import { checkHook, checkKill } from "../hook-checks.mjs";
import { startPi } from "./rig.mjs";

/** Pi asks for no approval itself. */
const GATE = `export default (pi) => pi.on("tool_call", async (event, ctx) =>
  (await ctx.ui.confirm("Run it?", event.toolName)) ? undefined : { block: true, reason: "Refused" });`;

async function start() {
  const rig = await startPi();
  write(path.join(rig.dir, "extensions", "gate.js"), GATE);
  return rig;
}

describe("Pi's hook", () =>
  checkHook({ start, ready: /%\/200k/, prompt: /Run it\?/, denyKeys: ["Down", "Enter"] }, (checks) => {
    checkKill(checks);

    it("is alive and idle when the killed session is resumed, and has ended after /new", async () => {
      const rig = checks.rig();
      const { id, resume } = await rig.lists({ liveness: "dead" });
      rig.launch(resume);
      await rig.lists({ id, liveness: "alive", activity: "idle", held: true });
      await rig.shows(/%\/200k/);
      await rig.say("/new");
      await rig.lists({ id, liveness: "dead" });
    });
  }));
