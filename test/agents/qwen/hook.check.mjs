import { describe } from "node:test";
import { checkHook, checkKill } from "../hook-checks.mjs";
import { startQwen } from "./rig.mjs";

describe("Qwen Code's hook", () =>
  checkHook(
    { start: startQwen, ready: /Type your message/, prompt: /Allow execution/, denyKeys: ["Up", "Enter"] },
    checkKill,
  ));
