import { isDeepStrictEqual } from "node:util";
import { byRecency, byRelevance, isWaiting } from "../model/relevance";
import type { Session, SessionChange } from "../model/session";
import { findSession } from "../model/session-key";
import { duration } from "../model/words";

/** Ever-growing counters are a change only when their wording is. */
function asShown({ stalled, unverified, subagents: _subagents, ...rest }: Session) {
  return {
    ...rest,
    stalled: stalled && duration(stalled.quietMs),
    unverified: unverified && duration(unverified.forMs),
  };
}

function looksTheSame(a: Session, b: Session | undefined): boolean {
  if (a === b) return true;
  return (
    a.subagents.length === b?.subagents.length &&
    isDeepStrictEqual(asShown(a), asShown(b)) &&
    a.subagents.every((subagent, index) => looksTheSame(subagent, b.subagents[index]))
  );
}

/** No other host can take the place of a session that runs here. */
const strength = ({ transcript, liveness, host }: Session) =>
  (transcript ? 3 : 0) + (liveness !== "alive" ? 0 : host === null ? 2 : 1);

function bestFirst(a: Session, b: Session): number {
  const prefer = (has: (session: Session) => unknown) => Number(Boolean(has(b))) - Number(Boolean(has(a)));
  return (
    strength(b) - strength(a) ||
    (a.lastActivityAt === b.lastActivityAt ? 0 : byRecency(a, b)) ||
    prefer(isWaiting) ||
    prefer(({ unheardSince }) => unheardSince === null) ||
    (a.host ?? "").localeCompare(b.host ?? "")
  );
}

/** Every session, once: a home can be a copy of another, or share its pointer folder, or be mounted on two hosts. */
export class SessionTable {
  readonly #offers = new Map<string, Map<object, Session>>();
  readonly #shown = new Map<string, Session>();
  readonly #live = new Map<string, Session>();
  /** What each changed key showed when changes were last taken. */
  readonly #before = new Map<string, Session | undefined>();

  /** An undefined session withdraws the source's offer. */
  offer(source: object, key: string, session: Session | undefined): void {
    const offers = this.#offers.get(key) ?? new Map<object, Session>();
    if (session) offers.set(source, session);
    else offers.delete(source);
    if (!this.#before.has(key)) this.#before.set(key, this.#shown.get(key));

    const [best] = [...offers.values()].sort(bestFirst);
    if (best?.live) this.#live.set(key, best);
    else this.#live.delete(key);
    if (best) {
      this.#offers.set(key, offers);
      this.#shown.set(key, best);
    } else {
      this.#offers.delete(key);
      this.#shown.delete(key);
    }
  }

  withdrawAll(source: object): void {
    for (const [key, offers] of this.#offers) if (offers.has(source)) this.offer(source, key, undefined);
  }

  find(key: string): Session | undefined {
    return findSession(this.#shown, key);
  }

  get(key: string): Session {
    const session = this.find(key);
    if (!session) throw new Error("That session is no longer listed.");
    return session;
  }

  live(): Session[] {
    return [...this.#live.values()];
  }

  all(): Session[] {
    return [...this.#shown.values()].sort(byRelevance);
  }

  takeChanges(): SessionChange[] {
    const changes = [...this.#before].flatMap(([key, before]): SessionChange | never[] => {
      const session = this.#shown.get(key);
      if (!session) return before ? { event: "removed", session: before } : [];
      if (!before) return { event: "added", session };
      return looksTheSame(before, session) ? [] : { event: "changed", session };
    });
    this.#before.clear();
    return changes;
  }
}
