import { describe } from "node:test";
import { checkHook, checkKill } from "../hook-checks.mjs";
import { SCREEN, startOpenCode } from "./rig.mjs";

describe("OpenCode's hook", () => checkHook({ start: startOpenCode, ...SCREEN }, checkKill));
