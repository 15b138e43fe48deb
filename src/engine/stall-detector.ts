import { setTimeout as delay } from "node:timers/promises";
import { BETWEEN_TURNS } from "../model/liveness";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import { awakeMsSince, type CpuSample, type Sleep, stallLimitMs, UNVERIFIED_MS, usedRealCpu } from "../model/stall";
import { latest, MINUTE, parseTime, SECOND } from "../model/time";
import { Ancestry } from "../system/ancestry";
import type { System } from "../system/system";

const BRIEF_SAMPLE_MS = SECOND;

/** When a session is judged, and under what settings. */
export interface Moment {
  settings: Settings;
  sleeps: Sleep[];
  now: number;
  /** See `Writers.lookedAt`. */
  lookedAt: number;
}

interface Memory {
  lastAliveAt?: number | undefined;
  cpu?: CpuSample | undefined;
  cpuUsedAt?: number;
  /** The progress after which the children were last found idle. */
  cpuIdleSince?: number | null;
}

/** A working session that has gone quiet, and whose children may be the reason. */
interface QuietSession {
  pids: number[];
  turnBeganAt: number;
  progressAt: number;
  limitMs: number;
  isOverdue: boolean;
}

/** Judges whether sessions are stalled or unverified, which takes memory of earlier looks. None of it is saved. */
export class StallDetector {
  readonly #memories = new Map<string, Memory>();
  readonly #quiet = new Map<string, QuietSession>();

  constructor(private readonly system: System) {}

  #memoryOf(id: string): Memory {
    const memory = this.#memories.get(id) ?? {};
    this.#memories.set(id, memory);
    return memory;
  }

  forget(id: string): void {
    this.#memories.delete(id);
    this.#quiet.delete(id);
  }

  /** Whether it has been seen alive, and not seen to end since. */
  wasAlive(id: string): boolean {
    return this.#memories.get(id)?.lastAliveAt !== undefined;
  }

  /** `recorded.progressAt` is the last turn or tool result in the session or its subagents. */
  judge(
    session: Session,
    recorded: { progressAt: number | null; turnBeganAt: number | null },
    { settings, sleeps, now }: Moment,
  ): Pick<Session, "stalled" | "unverified"> {
    const memory = this.#memoryOf(session.id);
    const isAccountedFor = session.liveness !== "unknown" || session.livenessReason === BETWEEN_TURNS.reason;
    if (isAccountedFor) memory.lastAliveAt = session.liveness === "alive" ? now : undefined;
    this.#quiet.delete(session.id);
    if (session.protected) return { stalled: null, unverified: null };

    const forMs = awakeMsSince(memory.lastAliveAt ?? now, now, sleeps);
    const unverified = forMs >= UNVERIFIED_MS ? { forMs } : null;
    const progressAt = latest(recorded.progressAt, parseTime(session.activitySince), memory.cpuUsedAt);
    if (session.liveness !== "alive" || session.activity !== "working" || progressAt === null) {
      memory.cpu = undefined;
      return { stalled: null, unverified };
    }

    const quietMs = awakeMsSince(progressAt, now, sleeps);
    const limitMs = stallLimitMs(session.surface, settings);
    const isOverdue = quietMs >= limitMs;
    if (isOverdue || quietMs >= MINUTE) {
      const turnBeganAt = recorded.turnBeganAt ?? progressAt;
      this.#quiet.set(session.id, { pids: session.pids, turnBeganAt, progressAt, limitMs, isOverdue });
    }
    return { stalled: isOverdue && memory.cpuIdleSince === progressAt ? { quietMs } : null, unverified };
  }

  /**
   * Measures the CPU use of the quiet sessions' children, and returns the ids to judge again. A live engine
   * samples every quiet session about once a minute; a listing samples only those that would otherwise be stalled.
   */
  async sampleChildren(which: "quiet" | "overdue"): Promise<string[]> {
    const due = [...this.#quiet].filter(([id, { isOverdue, limitMs }]) => {
      const sinceSample = Math.abs(Date.now() - (this.#memoryOf(id).cpu?.at ?? 0));
      return (isOverdue || which === "quiet") && sinceSample >= Math.min(MINUTE, limitMs / 2);
    });
    if (due.length === 0) return [];

    let sampleOf = await this.#sampler();
    const unsampled = due.filter(([id]) => !this.#memoryOf(id).cpu);
    for (const [id, quiet] of unsampled) this.#memoryOf(id).cpu = sampleOf(quiet);
    if (unsampled.some(([id]) => this.#memoryOf(id).cpu?.cpuMsByPid.size)) {
      await delay(BRIEF_SAMPLE_MS);
      sampleOf = await this.#sampler();
    }
    for (const [id, quiet] of due) {
      const [memory, sample] = [this.#memoryOf(id), sampleOf(quiet)];
      if (memory.cpu && usedRealCpu(memory.cpu, sample)) memory.cpuUsedAt = sample.at;
      else memory.cpuIdleSince = quiet.progressAt;
      memory.cpu = sample;
    }
    return due.map(([id]) => id);
  }

  /** Processes older than the last turn are servers of the session, not its work. */
  async #sampler(): Promise<(quiet: QuietSession) => CpuSample> {
    const ancestry = new Ancestry(await this.system.processes());
    const at = Date.now();
    return ({ pids, turnBeganAt }) => {
      const children = ancestry.descendantsOf(pids).filter(({ startedAt }) => startedAt >= turnBeganAt - SECOND);
      return { at, cpuMsByPid: new Map(children.map(({ pid, cpuMs }) => [pid, cpuMs])) };
    };
  }
}
