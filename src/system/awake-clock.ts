import os from "node:os";

/**
 * Milliseconds on a clock that stops while the machine sleeps, and runs on while only this process is paused.
 * Linux's monotonic clock is one. Elsewhere that clock counts sleep too, but a core's time counters do not.
 */
export function awakeClockMs(): number {
  const times = process.platform === "linux" ? undefined : os.cpus()[0]?.times;
  return times ? times.user + times.nice + times.sys + times.idle : performance.now();
}
