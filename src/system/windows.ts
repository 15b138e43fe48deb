import { SECOND } from "../model/time";
import { answersSignalZero, type RunHelper, runHelper } from "./helpers";
import type { ProcessInfo, System } from "./system";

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

export function windows(run: RunHelper = runHelper): System {
  async function query(filter: string): Promise<ProcessInfo[]> {
    const script =
      `Get-CimInstance Win32_Process ${filter} | Where-Object CreationDate | ForEach-Object { '{0} {1} {2} {3}' -f ` +
      "$_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc(), ($_.UserModeTime + $_.KernelModeTime) }";
    const output = await run("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script]);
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
    sharesPids: async (domain) => domain.startsWith("win32"),
    identify: (pids) => query(`-Filter '${pids.map((pid) => `ProcessId=${pid}`).join(" OR ")}'`),
    isRunning: answersSignalZero,
    processes: () => query(""),
    // Windows names a file's holder only through native calls.
    lockHolders: async (files) => new Map(files.map((file) => [file, "hidden"])),
    writersUnder: async () => () => "hidden",
  };
}
