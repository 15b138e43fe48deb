// Runs the checks beside the real agents, in a network namespace that has only loopback. Linux only.
// Arguments choose an agent or one of its topics: `codex`, `claude/resume`. The newest agents are installed from npm
// into a scratch folder, unless AGENTS_DIR names a folder in which they already are.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { installBrowser } from "../../scripts/lib/browser.mjs";
import { installCodeServer } from "../../scripts/lib/code-server.mjs";
import { findProgram } from "../../scripts/lib/programs.mjs";
import { write } from "../builders/files.mjs";
import { CCUSAGE_VERSION } from "./ccusage.mjs";

/** By the folder of the agent's checks. */
const PACKAGES = {
  claude: ["@anthropic-ai/claude-code"],
  codex: ["@openai/codex"],
  gemini: ["@google/gemini-cli"],
  opencode: ["opencode-ai", "ccusage"],
  // Version 1 writes the database that version 2 then upgrades.
  opencode2: ["@opencode/cli", "opencode-ai"],
  copilot: ["@github/copilot", "ccusage"],
  pi: ["@earendil-works/pi-coding-agent", "@anthropic-ai/claude-code", "ccusage"],
  qwen: ["@qwen-code/qwen-code", "ccusage"],
};
const SUFFIX = ".check.mjs";

const agentOf = (topic) => topic.split("/")[0];
const TOPICS = fs
  .readdirSync("test/agents", { recursive: true })
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length))
  .sort();

function topicsNamed(name) {
  const topics = TOPICS.filter((topic) => topic === name || agentOf(topic) === name);
  if (topics.length === 0)
    throw new Error(`There is no check ${name}. Name an agent, or one of: ${TOPICS.join(", ")}.`);
  return topics;
}

const specOf = (name) => `${name}@${name === "ccusage" ? CCUSAGE_VERSION : "latest"}`;

function install(folder, packages) {
  write(path.join(folder, "package.json"), { private: true });
  execFileSync("npm", ["install", "--ignore-scripts", "--prefix", folder, ...packages.map(specOf)], {
    stdio: "inherit",
  });
  return folder;
}

function printVersion(folder, name) {
  const manifest = path.join(folder, "node_modules", name, "package.json");
  if (!fs.existsSync(manifest)) throw new Error(`Run: npm install --ignore-scripts --prefix ${folder} ${specOf(name)}`);
  console.log(name, JSON.parse(fs.readFileSync(manifest, "utf8")).version);
}

/** Pi and Qwen Code need Node 22.19. Under an older one they get the Node that comes with code-server. */
function nodeFor(topics) {
  const [major, minor] = process.versions.node.split(".").map(Number);
  const isNewEnough = major > 22 || (major === 22 && minor >= 19);
  if (isNewEnough || !topics.some((topic) => ["pi", "qwen"].includes(agentOf(topic)))) return process.execPath;
  const prefix = installCodeServer();
  if (!prefix)
    throw new Error("Pi and Qwen Code are only run with Node 22.19 or later, or with micromamba to fetch it.");
  return path.join(prefix, "bin", "node");
}

const missing = ["tmux", "unshare", "ip", "git"].filter((program) => !findProgram(program));
if (missing.length > 0) throw new Error(`The real agents are only run with: ${missing.join(", ")}.`);
const topics = process.argv.length > 2 ? process.argv.slice(2).flatMap(topicsNamed) : TOPICS;
const packages = [...new Set(topics.flatMap((topic) => PACKAGES[agentOf(topic)]))];

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "agents-")));
try {
  const installed = path.resolve(process.env.AGENTS_DIR || install(scratch, packages));
  for (const name of packages) printVersion(installed, name);

  // Nothing can be fetched once the network is gone.
  if (topics.includes("claude/host")) for (const prepare of [installCodeServer, installBrowser]) prepare();

  const isolate = [process.getuid() === 0 ? "-n" : "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const checks = topics.map((topic) => `test/agents/${topic}${SUFFIX}`);
  const env = {
    PATH: process.env.PATH,
    HOME: scratch,
    AGENTS_DIR: installed,
    AGENTS_SCRATCH: scratch,
    AGENTS_NODE: nodeFor(topics),
  };
  const node = [process.execPath, "--test", "--test-concurrency=1", "--test-reporter=spec", ...checks];
  process.exitCode = spawnSync("unshare", [...isolate, ...node], { env, stdio: "inherit" }).status ?? 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
