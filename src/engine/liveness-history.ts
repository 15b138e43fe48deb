import type { SessionReading } from "../model/compose";
import { IDLE } from "../model/facts";
import { isTurnAfterEnding, LATE_RECORDS_MS, type Presence, unknown } from "../model/liveness";
import { latest } from "../model/time";

interface History {
  judgedDead?: { at: number; turns: number } | undefined;
  hasTurnAfterEnding?: boolean;
  /**
   * The processes that had the session when its last record was first seen, or null if that is not known.
   * If others have it now, a turn that this record left open was cut short by a crash.
   */
  lastRecord?: { at: number | null; pids: number[] | null };
}

/** A fresh record in a session that seems dead may come from a process that we have yet to notice. */
function writersOf({ liveness, pids }: Presence, recordAt: number | null, now: number): number[] | null {
  if (liveness === "alive") return pids ?? null;
  return liveness === "dead" && recordAt !== null && now - recordAt > LATE_RECORDS_MS ? [] : null;
}

/** Corrects an agent's evidence of life by what earlier looks at the session showed. None of it is saved. */
export class LivenessHistory {
  readonly #byId = new Map<string, History>();

  forget(id: string): void {
    this.#byId.delete(id);
  }

  hasTurnAfterEnding(id: string): boolean {
    return this.#byId.get(id)?.hasTurnAfterEnding ?? false;
  }

  /** Takes back `dead` from a session that goes on completing turns, and ends a turn that a crash left open. */
  review(id: string, { presence, facts }: SessionReading, newestTurnAt: number | undefined, now: number): Presence {
    const history = this.#byId.get(id) ?? {};
    this.#byId.set(id, history);
    const at = latest(facts.lastRecordAt, newestTurnAt);
    if (history.lastRecord?.at !== at) history.lastRecord = { at, pids: writersOf(presence, at, now) };
    if (presence.liveness !== "dead") {
      history.judgedDead = undefined;
      history.hasTurnAfterEnding = false;
      const writers = history.lastRecord.pids;
      const hasNewProcess = writers !== null && presence.pids?.every((pid) => !writers.includes(pid));
      return hasNewProcess && presence.liveness === "alive" && !presence.activity
        ? { ...presence, activity: IDLE }
        : presence;
    }
    const turns = facts.turns + (newestTurnAt === undefined ? 0 : 1);
    history.judgedDead ??= { at: now, turns };
    history.hasTurnAfterEnding ||= isTurnAfterEnding(history.judgedDead, turns, newestTurnAt ?? facts.lastTurnAt);
    return history.hasTurnAfterEnding ? unknown("It completed a turn after it seemed to have ended.") : presence;
  }
}
