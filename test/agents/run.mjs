// Installs the newest agents from npm into a scratch folder, and runs the checks beside them in a network namespace
// that has only loopback. Linux only; needs tmux, unshare and ip.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { findProgram } from "../../scripts/lib/programs.mjs";
import { write } from "../builders/files.mjs";

const PACKAGES = { claude: "@anthropic-ai/claude-code", codex: "@openai/codex" };

const missing = ["tmux", "unshare", "ip"].filter((program) => !findProgram(program));
if (missing.length > 0)
  throw new Error(`The real agents are only run in isolation, which needs: ${missing.join(", ")}.`);
const agents = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PACKAGES);

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "agents-"));
try {
  write(path.join(scratch, "package.json"), { private: true });
  const packages = agents.map((agent) => `${PACKAGES[agent]}@latest`);
  execFileSync("npm", ["install", "--ignore-scripts", "--prefix", scratch, ...packages], { stdio: "inherit" });
  execFileSync("npm", ["ls", "--prefix", scratch], { stdio: "inherit" });

  const isolate = [process.getuid() === 0 ? "-n" : "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const checks = agents.map((agent) => `test/agents/${agent}.check.mjs`);
  const env = { PATH: process.env.PATH, HOME: scratch, AGENTS_DIR: scratch };
  const node = [process.execPath, "--test", "--test-concurrency=1", "--test-reporter=spec", ...checks];
  process.exitCode = spawnSync("unshare", [...isolate, ...node], { env, stdio: "inherit" }).status ?? 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
