import type { Catalog } from "../index/catalog";
import type { Session } from "../model/session";
import { isoTime } from "../model/time";
import { type Assembled, unitsToCheck } from "./assembler";
import type { Publisher } from "./publisher";

const isStale = (session: Session): boolean => session.stale !== null || session.subagents.some(isStale);

/** One round of the periodic check. */
export interface Checks {
  ids: string[];
  toFollow: string[];
  /** Of ended sessions that ran on unseen. They may be gigabytes behind, and are left for a rescan to read. */
  toProbe: string[];
  /** Call once the round's results are published. */
  finish(): void;
}

/**
 * The sessions that the periodic check covers. One that is not live and has been read to its end is drained: it gets
 * one last check, for records that land late, and is then skipped until a pointer, an event or a rescan brings it back.
 */
export class Checklist {
  /** For each session, whether the next check is its last. */
  readonly #sessions = new Map<string, { isLastCheck: boolean }>();
  readonly #stale = new Set<string>();

  constructor(
    private readonly publisher: Publisher,
    private readonly catalog: Catalog,
  ) {}

  get hasStale(): boolean {
    return this.#stale.size > 0;
  }

  /** Call with the sessions that have just been assembled. */
  update(ids: string[]): void {
    for (const id of ids) {
      const assembled = this.publisher.sessions.get(id);
      if (assembled && !this.#isDrained(id, assembled)) this.#sessions.set(id, { isLastCheck: false });
      if (assembled?.isLagging && isStale(assembled.session)) this.#stale.add(id);
      else this.#stale.delete(id);
    }
  }

  addUnits(units: string[]): void {
    for (const unit of units) {
      const mainId = this.catalog.mainIdAt(unit);
      if (mainId) this.#sessions.set(mainId, { isLastCheck: false });
    }
  }

  liveUnits(): string[] {
    return this.#assembled().flatMap((assembled) => (assembled.session.live ? unitsToCheck(assembled) : []));
  }

  askingForReassembly(): { ids: string[]; inMs: number } {
    const asking = this.#assembled().filter(({ readAgainInMs }) => Number.isFinite(readAgainInMs));
    return {
      ids: asking.map(({ session }) => session.id),
      inMs: Math.min(...asking.map(({ readAgainInMs }) => readAgainInMs)),
    };
  }

  /** Whether a session may have begun a transcript or a subagent since that time. */
  expectsNewUnits(since: number): boolean {
    const isNew = ({ transcript, activitySince }: Session) =>
      transcript === null && (activitySince ?? "") > isoTime(since);
    return this.#assembled().some(({ session }) => session.activity === "working" || isNew(session));
  }

  begin(): Checks {
    const checks = [...this.#sessions];
    const endedWithUnreadTurns = ({ session, isLagging }: Assembled) => isLagging && !session.live && !session.held;
    const all = this.#assembled();
    return {
      ids: checks.map(([id]) => id),
      toFollow: all.filter((assembled) => !endedWithUnreadTurns(assembled)).flatMap(unitsToCheck),
      toProbe: all.filter(endedWithUnreadTurns).flatMap(unitsToCheck),
      finish: () => {
        for (const [id, check] of checks) {
          // An entry that was replaced during the round belongs to a session that is not drained.
          if (check.isLastCheck && this.#sessions.get(id) === check) this.#sessions.delete(id);
          check.isLastCheck = true;
        }
      },
    };
  }

  #isDrained(id: string, { session, isLagging }: Assembled): boolean {
    return !session.live && !session.held && !isLagging && !this.publisher.wasAliveButUnverified(id);
  }

  #assembled(): Assembled[] {
    return [...this.#sessions.keys()].flatMap((id) => this.publisher.sessions.get(id) ?? []);
  }
}
