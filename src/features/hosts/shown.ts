// A host's session as it is shown here.
import { onHost } from "../../model/hosts";
import type { Launch, Session } from "../../model/session";
import type { HostSetting } from "../../model/settings";
import { awakeMsSince, type Sleep } from "../../model/stall";
import { isoTime, MINUTE } from "../../model/time";
import { withoutText } from "../attention/state";
import type { SeenUntil } from "../attention/types";
import { launchOn } from "./commands";
import type { Known } from "./known-sessions";

/** As for any session that was alive and can no longer be verified. */
const UNVERIFIED_MS = 30 * MINUTE;

/** What a session is judged by while its host cannot do that. */
export interface Circumstances {
  now: number;
  sleeps: Sleep[];
  showsText: boolean;
}

/** Not having heard is not having ended. What a session needed of the user, it may still need. */
function unheard(session: Session, host: string, heardAt: number, { now, sleeps, showsText }: Circumstances) {
  const { live, held, attention, activity } = session;
  const forMs = awakeMsSince(heardAt, now, sleeps);
  const isLongAgo = forMs >= UNVERIFIED_MS;
  return {
    ...(!showsText && withoutText(session)),
    liveness: "unknown",
    livenessReason: `${host} does not answer, so this may be out of date. Doctor says why.`,
    unheardSince: isoTime(heardAt),
    live: live && !isLongAgo,
    held: held || live,
    activity: isLongAgo && !(attention && activity === "waiting") ? null : activity,
    unverified: live && isLongAgo ? { forMs } : null,
    doing: null,
    stalled: null,
  } satisfies Partial<Session>;
}

/** The marks that were made here count at once, also while the host cannot be told of them. */
export function withoutSeen<Shown extends Session>(session: Shown, seen: SeenUntil): Shown {
  const { attention, overlaps } = session;
  const isSeen = attention !== null && Date.parse(attention.since) <= seen.attention;
  const unseen = overlaps.filter(({ kind, since }) => kind !== "checkout" || Date.parse(since) > seen.checkouts);
  if (!isSeen && unseen.length === overlaps.length) return session;
  return { ...session, overlaps: unseen, ...(isSeen && { attention: null, changes: null }) };
}

export class HostView {
  /** A subagent that did not change stays the same object, so that it is not sent to the editor again. */
  readonly #subagents = new WeakMap<Session, Session>();

  constructor(
    private readonly name: string,
    private readonly host: HostSetting,
  ) {}

  of({ session, heardAt }: Known, circumstances: Circumstances): Session {
    const project = onHost(this.name, session.project ?? "");
    return { ...session, ...this.#fieldsOf(session, heardAt, circumstances), project };
  }

  #fieldsOf(session: Session, heardAt: number | undefined, circumstances: Circumstances): Partial<Session> {
    const fromHere = (launch: Launch | null): Launch | null => {
      if (!launch) return null;
      const { program, args, env } = launchOn(this.host, launch, session.cwd);
      return { program, args, env };
    };
    const subagentOf = (subagent: Session) => {
      const known = heardAt === undefined ? this.#subagents.get(subagent) : undefined;
      const shown = known ?? { ...subagent, ...this.#fieldsOf(subagent, heardAt, circumstances) };
      if (heardAt === undefined) this.#subagents.set(subagent, shown);
      return shown;
    };
    return {
      host: this.name,
      resume: fromHere(session.resume),
      attach: fromHere(session.attach),
      subagents: session.subagents.map(subagentOf),
      ...(heardAt !== undefined && unheard(session, this.name, heardAt, circumstances)),
    };
  }
}
