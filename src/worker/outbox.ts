import type { PlacedSession } from "../model/places";
import type { Session, SessionChange } from "../model/session";
import { type Patch, patchFrom } from "../model/session-patch";
import type { Status } from "../model/status";
import { Coalescer } from "../system/coalescer";
import type { Update } from "./protocol";

const BATCH = 50;
const MAX_PROBLEMS = 100;

/** Sends changes to the editor in small batches, live sessions first, and only the latest of each. */
export class Outbox {
  readonly #live = new Map<string, SessionChange>();
  readonly #rest = new Map<string, SessionChange>();
  readonly #sent = new Map<string, Session>();
  readonly #sender: Coalescer;
  #status: Status | undefined;
  #hasStarted = false;

  constructor(
    private readonly place: (session: Session) => Promise<PlacedSession>,
    private readonly send: (update: Update) => Promise<void>,
    onError: (error: unknown) => void,
  ) {
    this.#sender = new Coalescer(() => this.#flush(), onError);
  }

  addChanges(changes: SessionChange[]): void {
    for (const change of changes) {
      const { key, live } = change.session;
      (live ? this.#rest : this.#live).delete(key);
      (live ? this.#live : this.#rest).set(key, change);
    }
    void this.#sender.run();
  }

  setStatus(status: Status): void {
    const problems = status.problems.toSorted((a, b) => Number(b.affectsFigures) - Number(a.affectsFigures));
    this.#status = { ...status, problems: problems.slice(0, MAX_PROBLEMS) };
    void this.#sender.run();
  }

  /** Resolves when the editor has everything added so far. */
  flushed(): Promise<void> {
    return this.#sender.run();
  }

  async #flush(): Promise<void> {
    while (this.#live.size + this.#rest.size > 0 || this.#status) {
      const queue = this.#live.size > 0 ? this.#live : this.#rest;
      const batch: SessionChange[] = [];
      for (const [key, change] of queue) {
        queue.delete(key);
        if (batch.push(change) === BATCH) break;
      }
      const status = this.#takeStatus();
      const changed = await Promise.all(
        batch.filter(({ event }) => event !== "removed").map(({ session }) => this.#patchFor(session)),
      );
      const removedKeys = batch.filter(({ event }) => event === "removed").map(({ session }) => session.key);
      for (const key of removedKeys) this.#sent.delete(key);
      await this.send({ changed, removedKeys, ...(status && { status }) });
    }
  }

  async #patchFor(session: Session): Promise<Patch<PlacedSession>> {
    const patch = patchFrom(this.#sent.get(session.key), await this.place(session));
    this.#sent.set(session.key, session);
    return patch;
  }

  /** The end of start-up is not announced ahead of the sessions that it found. */
  #takeStatus(): Status | undefined {
    const status = this.#status;
    if (status && !status.isStarting && this.#live.size + this.#rest.size > 0 && !this.#hasStarted)
      return { ...status, isStarting: true };
    this.#hasStarted ||= status?.isStarting === false;
    this.#status = undefined;
    return status;
  }
}
