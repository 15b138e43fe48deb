import type { Session } from "../../model/session";

const needOf = ({ key, attention }: Session) => `${key} ${attention?.since}`;

/** Visits each session's need once before it visits any again. A new need goes ahead of less urgent ones. */
export class Round {
  readonly #visited = new Set<string>();

  /** Takes the sessions that need the user, the most urgent first. */
  next(needing: Session[]): Session | undefined {
    if (needing.every((session) => this.#visited.has(needOf(session)))) this.#visited.clear();
    const next = needing.find((session) => !this.#visited.has(needOf(session)));
    if (next) this.#visited.add(needOf(next));
    return next;
  }
}
