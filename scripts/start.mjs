// Opens the built extension in the desktop editor if there is one, else in code-server. `--demo` gives it made-up sessions.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { write } from "../test/builders/files.mjs";
import { endStandIns } from "../test/builders/processes.mjs";
import { installCodeServer, QUIET_SETTINGS, scratchEnvironment, startCodeServer } from "./lib/code-server.mjs";
import { createDemo } from "./lib/demo.mjs";
import { findProgram, hasDesktop } from "./lib/programs.mjs";

const DEMO_BEAT_MS = 2000;

const { values } = parseArgs({ options: { demo: { type: "boolean" } } });
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "context-ring-")));
const interrupted = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
const demo = values.demo ? await createDemo(scratch) : undefined;
const beat = setInterval(() => demo?.advance(), DEMO_BEAT_MS);
const folder = demo?.workspace ?? process.cwd();

async function openOnDesktop(editor) {
  const args = ["--new-window", "--wait", `--extensionDevelopmentPath=${process.cwd()}`, folder];
  const env = { ...process.env };
  if (demo) {
    write(path.join(scratch, "data", "User", "settings.json"), { ...QUIET_SETTINGS, ...demo.settings });
    args.push(`--user-data-dir=${path.join(scratch, "data")}`, `--extensions-dir=${path.join(scratch, "extensions")}`);
    env.CONTEXT_RING_STATE_DIR = path.join(scratch, "state");
  }
  // On Windows the launcher is a script, which only a shell can run.
  const shell = process.platform === "win32";
  const [program, ...rest] = [editor, ...args].map((word) => (shell ? `"${word}"` : word));
  await Promise.race([once(spawn(program, rest, { env, shell, stdio: "inherit" }), "exit"), interrupted]);
}

async function openInBrowser() {
  const prefix = installCodeServer();
  if (!prefix)
    throw new Error(
      "Neither a desktop VS Code (`code` on PATH) nor micromamba, to install code-server with, was found.",
    );
  const env = demo ? scratchEnvironment(scratch) : process.env;
  const server = await startCodeServer({ prefix, runDir: scratch, env, settings: demo?.settings });
  console.log(`\nOpen ${server.urlOf(folder)}\nPassword: ${server.password}\nPress Ctrl+C to stop.`);
  await interrupted;
  await server.stop();
}

try {
  const editor = hasDesktop && findProgram("code", "code-insiders", "codium");
  await (editor ? openOnDesktop(editor) : openInBrowser());
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  clearInterval(beat);
  await endStandIns();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
