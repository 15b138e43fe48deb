import { describe } from "node:test";
import { checkHook, checkKill, checkSubagent } from "../hook-checks.mjs";
import { SCREEN, startOpenCode } from "./rig.mjs";

describe("OpenCode's hook", () =>
  checkHook({ start: startOpenCode, ...SCREEN }, (checks) => {
    checkSubagent(checks);
    checkKill(checks);
  }));
