// Real processes to stand behind pointers and locks. Each ends when its starter does, because its input closes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";

const started = new Set();

/** Resolves once the shell script has run. The process then waits. */
export async function standIn(script = "", ...args) {
  const child = spawn("sh", ["-c", `${script}\necho ready; exec cat`, "sh", ...args], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(child, "exit");
  const stand = {
    pid: child.pid,
    async end() {
      started.delete(stand);
      child.kill("SIGKILL");
      child.stdin.destroy();
      await ended;
    },
  };
  started.add(stand);
  await once(child.stdout, "data");
  return stand;
}

export const holdLock = (file) => standIn(`exec flock -F "$1" sh -c 'echo ready; exec cat'`, file);

export const endStandIns = () => Promise.all([...started].map((stand) => stand.end()));

/** The start time as Claude Code writes it on Linux. */
export function startTicks(pid) {
  return process.platform === "linux"
    ? fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[19]
    : undefined;
}
