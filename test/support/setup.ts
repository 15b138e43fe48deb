import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { afterAll, afterEach, vi } from "vitest";
import { endStandIns } from "../builders/processes.mjs";
import "./long-uptime.cjs";

// Whatever a test forgets to pass, the real home stays out of reach.
const home = fs.mkdtempSync(path.join(os.tmpdir(), "no-home-"));
Object.assign(process.env, { HOME: home, USERPROFILE: home, CONTEXT_RING_STATE_DIR: path.join(home, "state") });
for (const name of [
  "CLAUDE_CONFIG_DIR",
  "CODEX_HOME",
  "GEMINI_CLI_HOME",
  "XDG_DATA_HOME",
  "OPENCODE_DB",
  "COPILOT_HOME",
  "PI_CODING_AGENT_DIR",
  "PI_CODING_AGENT_SESSION_DIR",
  "QWEN_HOME",
  "QWEN_RUNTIME_DIR",
])
  delete process.env[name];

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1), numRuns: 100 * Number(process.env.SOAK ?? 1) });

afterEach(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  await endStandIns();
});
afterAll(() => fs.rmSync(home, { recursive: true }));
