import fs from "node:fs/promises";
import path from "node:path";
import { SECOND } from "../model/time";
import { errorCode } from "./errors";
import { answersSignalZero, helperRunner, type RunHelper } from "./helpers";
import { isThisHost } from "./pid-domain";
import type { Holder, ProcessInfo, System } from "./system";

/** Milliseconds from each notation's origin to 1970. Both count in units of 100 ns. */
const FILETIME_ORIGIN_MS = 11_644_473_600_000;
const DOTNET_ORIGIN_MS = 62_135_596_800_000;
const UNITS_PER_MS = 10_000;

function startedAs(token: string, startedAt: number): boolean | undefined {
  if (!/^\d{17,19}$/.test(token)) return undefined;
  const ms = Number(token) / UNITS_PER_MS;
  const near = (at: number) => Math.abs(at - startedAt) < SECOND;
  if (ms < DOTNET_ORIGIN_MS) return near(ms - FILETIME_ORIGIN_MS);
  // .NET ticks do not say their time zone, so a mismatch proves nothing.
  const utc = ms - DOTNET_ORIGIN_MS;
  return near(utc) || near(utc + new Date(startedAt).getTimezoneOffset() * 60 * SECOND) || undefined;
}

/** In full, since Windows looks for a bare name in the current folder first, and that may be a cloned repository. */
const powerShell = () =>
  path.win32.join(process.env["SystemRoot"] ?? "C:\\Windows", "System32/WindowsPowerShell/v1.0/powershell.exe");

/**
 * Windows enforces locks, so reading a held file fails, even an empty one. A read that succeeds is not taken for proof
 * of the opposite: the lock may cover other bytes, or lie on a file system that does not enforce it.
 */
async function probeLock(file: string): Promise<Holder> {
  try {
    const handle = await fs.open(file, "r");
    await handle.read(Buffer.alloc(1), 0, 1, 0).finally(() => handle.close());
    return "hidden";
  } catch (error) {
    if (errorCode(error) === "EBUSY") return "held";
    if (errorCode(error) === "ENOENT") return "free";
    // A file that is being deleted cannot be opened.
    if (errorCode(error) === "EPERM") return "hidden";
    throw error;
  }
}

export function windows(run: RunHelper = helperRunner()): System {
  async function query(filter: string): Promise<ProcessInfo[]> {
    const script =
      `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object { '{0} {1} {2} {3}' -f ` +
      "$_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), ($_.UserModeTime + $_.KernelModeTime) }";
    const output = await run(powerShell(), ["-NoProfile", "-NonInteractive", "-Command", script]);
    return [...output.matchAll(/^(\d+) (\d+) (\d+) (\d+)/gm)].map(([, pid, parent, created, cpu]) => {
      const startedAt = Number(created) / UNITS_PER_MS - FILETIME_ORIGIN_MS;
      return {
        pid: Number(pid),
        parentPid: Number(parent),
        cpuMs: Number(cpu) / UNITS_PER_MS,
        startedAt,
        startedAs: (token) => startedAs(token, startedAt),
      };
    });
  }
  return {
    sharesPids: async (domain) => isThisHost(domain, "win32"),
    identify: (pids) => query(`-Filter '${pids.map((pid) => `ProcessId=${pid}`).join(" OR ")}'`),
    isRunning: answersSignalZero,
    async processes() {
      const all = await query("");
      if (all.length === 0) throw new Error("PowerShell listed no processes");
      return all;
    },
    // Windows tells no process's folder, and has no tmux.
    invocations: async () => [],
    programs: async () => [],
    lockHolders: async (files) =>
      new Map(await Promise.all(files.map(async (file) => [file, await probeLock(file)] as const))),
    // Windows names the processes that have a file open only through native calls.
    writersUnder: async () => () => "hidden",
  };
}
