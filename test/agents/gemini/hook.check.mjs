import { describe, it } from "node:test";
import { checkHook, checkKill } from "../hook-checks.mjs";
import { startGemini } from "./rig.mjs";

const ready = /Type your message/;

describe("Gemini CLI's hook", () =>
  checkHook({ start: startGemini, ready, prompt: /Allow execution/, denyKeys: ["Up", "Enter"] }, (checks) => {
    checkKill(checks);

    it("is alive and idle when the killed session is resumed, and has ended after /quit", async () => {
      const rig = checks.rig();
      const { id, resume } = await rig.lists({ liveness: "dead" });
      rig.launch(resume);
      await rig.lists({ id, liveness: "alive", activity: "idle", held: true });
      await rig.shows(ready);
      await rig.say("/quit");
      await rig.lists({ id, liveness: "dead" });
    });
  }));
