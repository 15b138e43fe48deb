import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Sleep } from "../model/stall";
import { MINUTE } from "../model/time";
import { awakeClockMs } from "../system/awake-clock";
import { ifGone } from "../system/errors";
import { recordIn } from "../transcripts/json-record";

/** No ordinary drift puts this much between the two clocks. */
const GAP_MS = MINUTE;
const KEPT = 50;

const saved = z.object({ sleeps: z.array(z.object({ from: z.number(), to: z.number() })) });

/**
 * The times when the machine slept or its clock jumped ahead, which must not count toward a stall. Only a running
 * process can notice them, so they are saved for the windows and listings that start later.
 */
export class Sleeps {
  readonly #file: string;
  #recorded: Sleep[] = [];
  #lastTick: { at: number; awakeMs: number } | undefined;

  constructor(stateDir: string) {
    this.#file = path.join(stateDir, "sleeps.json");
  }

  async load(): Promise<void> {
    const bytes = await fs.readFile(this.#file).catch(ifGone);
    this.#recorded = (bytes && saved.safeParse(recordIn(bytes)).data?.sleeps) ?? [];
  }

  /** Includes a sleep that has just ended: after one, a file event can come ahead of the next tick. */
  asOf(now: number): Sleep[] {
    const last = this.#lastTick;
    if (!last || now - last.at < GAP_MS) return this.#recorded;
    // If only this process was paused, the agents ran on, so that time is no sleep.
    const from = last.at + Math.max(0, awakeClockMs() - last.awakeMs);
    if (now - from < GAP_MS) return this.#recorded;
    return [...this.#recorded.filter(({ to }) => to <= from), { from, to: now }].slice(-KEPT);
  }

  /** Call regularly. Returns whether the machine has just woken. */
  tick(now: number): boolean {
    const before = this.#recorded;
    this.#recorded = this.asOf(now);
    this.#lastTick = { at: now, awakeMs: awakeClockMs() };
    return this.#recorded !== before;
  }

  async save(): Promise<void> {
    const { default: writeFileAtomic } = await import("write-file-atomic");
    await fs.mkdir(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#file, JSON.stringify({ sleeps: this.#recorded }), { mode: 0o600 });
  }
}
