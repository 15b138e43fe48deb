import { describe } from "node:test";
import { checkHook, checkKill, checkSubagent } from "../hook-checks.mjs";
import { startQwen } from "./rig.mjs";

describe("Qwen Code's hook", () =>
  checkHook(
    { start: startQwen, ready: /Type your message/, prompt: /Allow execution/, denyKeys: ["Up", "Enter"] },
    (checks) => {
      checkSubagent(checks, async (rig) => {
        await rig.shows(/Do you want to proceed/);
        await rig.press("Enter");
      });
      checkKill(checks);
    },
  ));
