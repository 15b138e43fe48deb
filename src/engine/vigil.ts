import { setTimeout as delay } from "node:timers/promises";
import type { Reading } from "../model/compose";
import { IDLE } from "../model/facts";
import { LAST_WORDS_MS, outlivedVerdict, type Presence, unknown } from "../model/liveness";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import { awakeMsSince, type CpuSample, type Sleep, stallLimitMs, UNVERIFIED_MS, usedRealCpu } from "../model/stall";
import { latest, MINUTE, parseTime, SECOND } from "../model/time";
import { Ancestry } from "../system/ancestry";
import type { System } from "../system/system";

const BRIEF_SAMPLE_MS = SECOND;

interface Memory {
  judgedDead?: { at: number; turns: number } | undefined;
  outlived?: boolean;
  /** Who held the session when its last record was first seen. Null if that is not known. */
  author?: { recordAt: number | null; pids: number[] | null };
  lastAliveAt?: number | undefined;
  cpu?: CpuSample | undefined;
  cpuUsedAt?: number;
  /** The progress after which the children were last found idle. */
  cpuIdleSince?: number | null;
}

/** A working session that has gone quiet, and whose children may be the reason. */
interface Suspect {
  pids: number[];
  turnBeganAt: number;
  progressAt: number;
  limitMs: number;
  isOverdue: boolean;
}

/** A fresh record in a session that seems dead may come from a process that we have yet to notice. */
function authorsOf({ liveness, pids }: Presence, recordAt: number | null, now: number): number[] | null {
  if (liveness === "alive") return pids ?? null;
  return liveness === "dead" && recordAt !== null && now - recordAt > LAST_WORDS_MS ? [] : null;
}

/** The verdicts that need memory of earlier looks at a session. None of it is saved. */
export class Vigil {
  readonly #memories = new Map<string, Memory>();
  readonly #suspects = new Map<string, Suspect>();

  constructor(private readonly system: System) {}

  #memoryOf(id: string): Memory {
    const memory = this.#memories.get(id) ?? {};
    this.#memories.set(id, memory);
    return memory;
  }

  forget(id: string): void {
    this.#memories.delete(id);
    this.#suspects.delete(id);
  }

  hasOutlivedVerdict(id: string): boolean {
    return this.#memories.get(id)?.outlived ?? false;
  }

  /** Takes back `dead` from a session that goes on completing turns, and ends a turn that a crashed holder left open. */
  reviewPresence(id: string, { presence, facts }: Reading, newestTurnAt: number | undefined, now: number): Presence {
    const memory = this.#memoryOf(id);
    const recordAt = latest(facts.lastRecordAt, newestTurnAt);
    if (memory.author?.recordAt !== recordAt) memory.author = { recordAt, pids: authorsOf(presence, recordAt, now) };
    if (presence.liveness !== "dead") {
      memory.judgedDead = undefined;
      memory.outlived = false;
      const authors = memory.author.pids;
      const hasNewHolder = authors !== null && presence.pids?.every((pid) => !authors.includes(pid));
      return hasNewHolder && presence.liveness === "alive" && !presence.activity
        ? { ...presence, activity: IDLE }
        : presence;
    }
    const turns = facts.turns + (newestTurnAt === undefined ? 0 : 1);
    memory.judgedDead ??= { at: now, turns };
    memory.outlived ||= outlivedVerdict(memory.judgedDead, turns, newestTurnAt ?? facts.lastTurnAt);
    return memory.outlived ? unknown("It completed a turn after it seemed to have ended.") : presence;
  }

  /** `recorded.progressAt` is the last turn or tool result in the session or its subagents. */
  judge(
    session: Session,
    recorded: { progressAt: number | null; turnBeganAt: number | null },
    { settings, sleeps, now }: { settings: Settings; sleeps: Sleep[]; now: number },
  ): Pick<Session, "stalled" | "unverified"> {
    const memory = this.#memoryOf(session.id);
    if (session.liveness !== "unknown") memory.lastAliveAt = session.liveness === "alive" ? now : undefined;
    this.#suspects.delete(session.id);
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
      this.#suspects.set(session.id, { pids: session.pids, turnBeganAt, progressAt, limitMs, isOverdue });
    }
    return { stalled: isOverdue && memory.cpuIdleSince === progressAt ? { quietMs } : null, unverified };
  }

  /**
   * Measures the CPU use of the suspects' children, and returns the ids to judge again. A process that keeps watch
   * samples every quiet session about once a minute; a listing samples only those that would otherwise be stalled.
   */
  async sampleChildren(which: "quiet" | "overdue"): Promise<string[]> {
    const due = [...this.#suspects].filter(([id, { isOverdue, limitMs }]) => {
      const sinceSample = Math.abs(Date.now() - (this.#memoryOf(id).cpu?.at ?? 0));
      return (isOverdue || which === "quiet") && sinceSample >= Math.min(MINUTE, limitMs / 2);
    });
    if (due.length === 0) return [];

    let sampleOf = await this.#sampler();
    const unsampled = due.filter(([id]) => !this.#memoryOf(id).cpu);
    for (const [id, suspect] of unsampled) this.#memoryOf(id).cpu = sampleOf(suspect);
    if (unsampled.some(([id]) => this.#memoryOf(id).cpu?.cpuMsByPid.size)) {
      await delay(BRIEF_SAMPLE_MS);
      sampleOf = await this.#sampler();
    }
    for (const [id, suspect] of due) {
      const [memory, sample] = [this.#memoryOf(id), sampleOf(suspect)];
      if (memory.cpu && usedRealCpu(memory.cpu, sample)) memory.cpuUsedAt = sample.at;
      else memory.cpuIdleSince = suspect.progressAt;
      memory.cpu = sample;
    }
    return due.map(([id]) => id);
  }

  /** Processes older than the last turn are servers of the session, not its work. */
  async #sampler(): Promise<(suspect: Suspect) => CpuSample> {
    const ancestry = new Ancestry(await this.system.processes());
    const at = Date.now();
    return ({ pids, turnBeganAt }) => {
      const children = ancestry.descendantsOf(pids).filter(({ startedAt }) => startedAt >= turnBeganAt - SECOND);
      return { at, cpuMsByPid: new Map(children.map(({ pid, cpuMs }) => [pid, cpuMs])) };
    };
  }
}
