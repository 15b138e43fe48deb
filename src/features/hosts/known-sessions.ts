// What is known of one host's sessions, across its connections.
import type { Session } from "../../model/session";
import { applyPatch } from "../../model/session-patch";
import { LinkError } from "./causes";
import type { HostUpdate } from "./updates";
import { MB } from "./wire";

export const MAX_SESSION_BYTES = 256 * MB;

export interface Known {
  session: Session;
  /** When the connection that told of it was last heard. Undefined while that one is up. */
  heardAt?: number;
}

const sizes = new WeakMap<Session, number>();
/** A subagent that did not change is the same object as before, and is not measured again. */
function sizeOf(session: Session | undefined): number {
  if (!session) return 0;
  const own = () => JSON.stringify({ ...session, subagents: [] }).length;
  const size = sizes.get(session) ?? session.subagents.reduce((sum, each) => sum + sizeOf(each), own());
  sizes.set(session, size);
  return size;
}

export class KnownSessions {
  readonly all = new Map<string, Known>();
  /** What the present connection has told, to which its patches apply. */
  readonly #told = new Map<string, Session>();
  #bytes = 0;
  #hasListed = false;

  /** Returns the keys of the sessions that are now different. */
  apply({ changed, removedKeys, status }: HostUpdate): string[] {
    const keys = [...changed.map(({ key }) => key), ...removedKeys];
    for (const patch of changed) this.#tell(patch.key, applyPatch(this.#told.get(patch.key), patch));
    for (const key of removedKeys) this.#tell(key, undefined);
    if (!this.#hasListed && status?.isStarting === false && !status.scan) {
      this.#hasListed = true;
      for (const [key, { heardAt }] of this.all) if (heardAt !== undefined) keys.push(key);
    }
    return keys.filter((key) => this.#take(key));
  }

  /** Keeps every session, until a new connection tells of it or has listed all that there are. */
  loseConnection(heardAt: number): void {
    for (const known of this.all.values()) known.heardAt ??= heardAt;
    this.#told.clear();
    [this.#bytes, this.#hasListed] = [0, false];
  }

  #tell(key: string, session: Session | undefined): void {
    this.#bytes += sizeOf(session) - sizeOf(this.#told.get(key));
    if (this.#bytes > MAX_SESSION_BYTES) throw new LinkError("flood", `${MAX_SESSION_BYTES / MB} MB of sessions`);
    if (session) this.#told.set(key, session);
    else this.#told.delete(key);
  }

  /** An engine that is starting begins from its saved index, which may be behind what it told before. */
  #take(key: string): boolean {
    const [session, known] = [this.#told.get(key), this.all.get(key)];
    const isOlder = (session?.lastActivityAt ?? "") < (known?.session.lastActivityAt ?? "");
    if (!this.#hasListed && known?.heardAt !== undefined && isOlder) return false;
    if (session) this.all.set(key, { session });
    else this.all.delete(key);
    return true;
  }
}
