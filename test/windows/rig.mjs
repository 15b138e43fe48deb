import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export const CLI = path.resolve("dist/cli.js");

/** Never rejects: an exit code is a result. */
export function run(program, args, { input = "", ...options }) {
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    // The program may end without reading.
    child.stdin.on("error", () => {}).end(input);
  });
}

/** A scratch home, with a name as awkward as users' are. The runner removes it. */
export function scratchHome(nodeFlags = []) {
  const parent = process.platform === "win32" ? os.tmpdir() : process.env.HOME;
  const home = fs.realpathSync.native(fs.mkdtempSync(path.join(parent, "José O’Neil's ")));
  const [state, claudeDir, codexDir] = ["state", ".claude", ".codex"].map((name) => path.join(home, name));
  const env = { ...process.env, HOME: home, USERPROFILE: home, CONTEXT_RING_STATE_DIR: state };
  fs.mkdirSync(path.join(claudeDir, "sessions"), { recursive: true });
  const cli = (...args) => run(process.execPath, [...nodeFlags, CLI, ...args], { env, cwd: home });
  const json = async (...args) => JSON.parse((await cli(...args, "--json")).stdout);
  return { home, state, claudeDir, codexDir, env, cli, json };
}

/** The limit only stops a hang. */
export async function until(read, expected) {
  for (const deadline = Date.now() + 60_000; ; await delay(50)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
