import type { Session, Surface } from "./session";
import type { Settings } from "./settings";
import { sameName, shortId } from "./text";
import { MINUTE } from "./time";

export const UNVERIFIED_MS = 30 * MINUTE;
const REAL_CPU_SHARE = 0.01;
/** Clocks count CPU time in ticks of 10 ms or more, so even a sleeping process can be charged one. */
const CPU_TICK_MS = 16;

export interface Sleep {
  from: number;
  to: number;
}

export interface CpuSample {
  at: number;
  cpuMsByPid: Map<number, number>;
}

export function stallLimitMs(surface: Surface | null, settings: Settings): number {
  const job = settings["stall.jobMinutes"];
  return (surface === "job" ? job : Math.max(job, settings["stall.conversationMinutes"])) * MINUTE;
}

/** Whether an entry of the `protected` setting means this session. */
export function isNamedBy(entry: string, { id, title, name }: Pick<Session, "id" | "title" | "name">): boolean {
  return [id, shortId(id), title, name].some((own) => own !== null && sameName(entry, own));
}

/** Time since a moment, less the time that the machine slept. */
export function awakeMsSince(since: number, now: number, sleeps: Sleep[]): number {
  const slept = sleeps.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(to, now) - Math.max(from, since)), 0);
  return Math.max(0, now - since - slept);
}

export function usedRealCpu(before: CpuSample, after: CpuSample): boolean {
  let usedMs = 0;
  for (const [pid, cpuMs] of after.cpuMsByPid) usedMs += Math.max(0, cpuMs - (before.cpuMsByPid.get(pid) ?? 0));
  return usedMs > CPU_TICK_MS && usedMs >= REAL_CPU_SHARE * (after.at - before.at);
}
