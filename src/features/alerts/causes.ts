// The notices that may become alerts, and what an alert says of them.
import path from "node:path";
import { groupsOf } from "../../model/groups";
import { byRelevance } from "../../model/relevance";
import type { Session, SessionChange } from "../../model/session";
import type { Settings } from "../../model/settings";
import { oneLine, truncate } from "../../model/text";
import { parseTime } from "../../model/time";
import { agentText, wantText } from "../../model/words";
import { type Notice, noticesFor } from "../attention/notices";
import type { Alert } from "./types";

const MAX_LINES = 5;
/** The notices that are not about a session's attention. */
const OTHER_NOTICES: Partial<Record<Notice["setting"], string>> = {
  "notify.compaction": "Is close to auto-compaction",
  "notify.planUsage": "Is close to a plan limit",
  "notify.overlap": "Is in another session's way",
  "notify.stalled": "May have stalled",
};

/** A notice whose cause has not ended. */
export interface Cause {
  notice: Notice;
  session: Session;
  noticedAt: number;
}

export const isAttention = ({ notice }: Cause): boolean => !(notice.setting in OTHER_NOTICES);

/** Follows the sessions by the same rules as a window's notices do. */
export class Causes {
  readonly #startedAt = Date.now();
  readonly #known = new Map<string, { session: Session; workingSince: number | null }>();
  readonly #byEpisode = new Map<string, Cause>();

  take(changes: SessionChange[], settings: Settings): void {
    const now = Date.now();
    for (const { event, session } of changes) {
      const { session: before, workingSince = null } = this.#known.get(session.key) ?? {};
      const since = session.activity === "working" ? (workingSince ?? parseTime(session.activitySince)) : null;
      if (event === "removed") {
        this.#known.delete(session.key);
        continue;
      }
      this.#known.set(session.key, { session, workingSince: since });
      for (const notice of noticesFor(before, session, { settings, startedAt: this.#startedAt, workingSince, now }))
        if (!this.#byEpisode.has(notice.episode))
          this.#byEpisode.set(notice.episode, { notice, session, noticedAt: now });
    }
  }

  /** Each with its session as it now is. */
  current(settings: Settings): Cause[] {
    for (const [episode, cause] of this.#byEpisode) {
      const session = this.#known.get(cause.session.key)?.session;
      if (session && settings[cause.notice.setting] && cause.notice.textFor(session) !== undefined)
        cause.session = session;
      else this.#byEpisode.delete(episode);
    }
    return [...this.#byEpisode.values()];
  }
}

function wordsOf({ notice, session }: Cause) {
  const { cwd, attention } = session;
  const other = OTHER_NOTICES[notice.setting];
  const own = other === undefined ? attention : null;
  const project = truncate(oneLine(path.basename(cwd ?? "")), 60);
  return {
    key: session.key,
    kind: own?.kind ?? notice.setting.slice("notify.".length),
    who: project ? `${agentText(session)} in ${project}` : agentText(session),
    what: own ? wantText({ ...own, text: null }, Date.now()) : (other ?? ""),
    text: oneLine(notice.textFor(session) ?? ""),
  };
}

function listOf(lines: string[]): string {
  const rest = lines.length > MAX_LINES ? [`And ${lines.length - MAX_LINES} more`] : [];
  return [...lines.slice(0, MAX_LINES), ...rest].join("\n");
}

export function alertOf(causes: Cause[]): Alert {
  const sorted = causes.toSorted(
    (a, b) => Number(isAttention(b)) - Number(isAttention(a)) || byRelevance(a.session, b.session),
  );
  const keys = [...new Set(sorted.map(({ session }) => session.key))];
  const all = sorted.map(wordsOf);
  const { kind = "", who = "", what = "" } = all[0] ?? {};
  // A session can have several overlaps, which read the same without their text.
  const reasons = groupsOf(all, (one) => `${one.key} ${one.what}`).map(([one]) => `${one.who}: ${one.what}`);
  return {
    kind,
    title: keys.length > 1 ? `${keys.length} sessions need you` : who,
    message: reasons.length > 1 ? listOf(reasons) : what,
    messageWithText: listOf(all.map(({ text }) => text)),
    keys,
  };
}
