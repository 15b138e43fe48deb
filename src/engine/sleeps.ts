import fs from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import { recordOn } from "../model/json-line";
import type { Sleep } from "../model/stall";
import { MINUTE } from "../model/time";
import { ifGone } from "../system/errors";

/** No ordinary delay puts this much between two ticks. */
const GAP_MS = MINUTE;
const KEPT = 50;

const saved = z.object({ sleeps: z.array(z.object({ from: z.number(), to: z.number() })) });

/**
 * The times when the machine slept or its clock jumped ahead, which must not count toward a stall. Only a running
 * process can notice them, so they are saved for the windows and listings that start later.
 */
export class Sleeps {
  all: Sleep[] = [];
  readonly #file: string;
  #lastTickAt: number | undefined;

  constructor(stateDir: string) {
    this.#file = path.join(stateDir, "sleeps.json");
  }

  async load(): Promise<void> {
    const bytes = await fs.readFile(this.#file).catch(ifGone);
    this.all = (bytes && saved.safeParse(recordOn(bytes)).data?.sleeps) ?? [];
  }

  /** Call regularly, and before judging anything. Returns whether the machine has just woken. */
  tick(now: number): boolean {
    const from = this.#lastTickAt ?? now;
    this.#lastTickAt = now;
    if (now - from < GAP_MS) return false;
    this.all = [...this.all.filter(({ to }) => to <= from), { from, to: now }].slice(-KEPT);
    return true;
  }

  async save(): Promise<void> {
    await writeFileAtomic(this.#file, JSON.stringify({ sleeps: this.all }), { mode: 0o600 });
  }
}
