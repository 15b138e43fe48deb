// What the system knows of how processes relate to terminals. Windows has neither job control nor tmux.
import fs from "node:fs/promises";
import { errorCode } from "./errors";
import { helperRunner } from "./helpers";
import { Lsof } from "./lsof";

export interface JobState {
  hasTerminal: boolean;
  /** Stopped, as by Ctrl+Z. */
  isSuspended: boolean;
}

const run = helperRunner();

/** Processes end while we look at them, and other users' may be closed to us. */
function ifOutOfSight(error: unknown): undefined {
  if (!["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(errorCode(error) ?? "")) throw error;
}

async function linuxJobState(pid: number): Promise<[number, JobState]> {
  const stat = (await fs.readFile(`/proc/${pid}/stat`, "utf8").catch(ifOutOfSight)) ?? "";
  const [state, , , , terminal = "0"] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return [pid, { hasTerminal: terminal !== "0", isSuspended: state === "T" }];
}

/** Reads the output of `ps -o pid= -o stat= -o tty=`. */
export const parseJobStates = (output: string): Map<number, JobState> =>
  new Map(
    [...output.matchAll(/^ *(\d+) +(\S+) +(\S+)/gm)].map(([, pid, state = "", terminal = ""]) => [
      Number(pid),
      { hasTerminal: !terminal.startsWith("?"), isSuspended: state.startsWith("T") },
    ]),
  );

export async function jobStates(pids: number[]): Promise<Map<number, JobState>> {
  if (process.platform === "win32") return new Map();
  if (process.platform === "linux") return new Map(await Promise.all(pids.map(linuxJobState)));
  return parseJobStates(await run("ps", ["-A", "-o", "pid=", "-o", "stat=", "-o", "tty="]));
}

/** The path of the Unix socket that a server listens on, as the server gave it. */
export async function socketOf(pid: number): Promise<string | undefined> {
  if (process.platform !== "linux") return new Lsof(run).socketOf(pid);
  const descriptors = (await fs.readdir(`/proc/${pid}/fd`).catch(ifOutOfSight)) ?? [];
  const open = await Promise.all(descriptors.map((name) => fs.readlink(`/proc/${pid}/fd/${name}`).catch(ifOutOfSight)));
  const table = (await fs.readFile(`/proc/${pid}/net/unix`, "utf8").catch(ifOutOfSight)) ?? "";
  // The fourth column holds the flag of a listening socket, and the last two its inode and path.
  const listening = [...table.matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +(\d+) (.+)$/gm)];
  return listening.find(([, inode]) => open.includes(`socket:[${inode}]`))?.[2];
}
