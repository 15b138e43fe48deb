import type { Facts } from "./facts";
import { forecastOf } from "./forecast";
import { isLive, type Presence } from "./liveness";
import type { Observation } from "./observations";
import { byRecency } from "./relevance";
import type { Context, Session } from "./session";
import type { Settings } from "./settings";
import { type Lag, stalenessOf } from "./staleness";
import { isNamedBy } from "./stall";
import { label } from "./text";
import { isoTime, isoTimeOrNull, latest, parseTime, SECOND } from "./time";

/** One session as its agent would describe it. */
export interface SessionReading {
  transcript: string | null;
  /** What to read for its events, if `transcript` holds other sessions or subagents too. */
  unit?: string;
  facts: Facts;
  context: Context;
  presence: Presence;
  resume?: Session["resume"];
  attach?: Session["attach"];
  tab?: Session["tab"];
  /** What the agent reported of a window that would otherwise be a guess. It serves other sessions too. */
  windowReport?: Observation | undefined;
  /** Set if it rests on something that can change without an event: it is then read again after so long. */
  readAgainInMs?: number | undefined;
}

export const unitOf = ({ unit, transcript }: SessionReading): string | undefined => unit ?? transcript ?? undefined;

type Identity = Pick<Session, "key" | "agent" | "agentName" | "id" | "home">;

/** Everything about a session that follows from one look at it. Attention and stalls need more, and are added later. */
export function composeSession(
  identity: Identity,
  { transcript, facts, context, presence, resume, attach, tab }: SessionReading,
  { lag, subagents, settings, now }: { lag: Lag | undefined; subagents: Session[]; settings: Settings; now: number },
): Session {
  const name = label(presence.name);
  const title = facts.userTitle ?? facts.agentTitle ?? facts.firstPrompt ?? name;
  const children = subagents.toSorted(byRecency);
  const lastRecordAt = latest(facts.lastRecordAt, lag?.newestTurnAt, parseTime(children[0]?.lastActivityAt));
  const live = isLive(presence, lastRecordAt, now);
  const activity = live ? (presence.activity ?? facts.activity) : null;
  return {
    key: identity.key,
    agent: identity.agent,
    agentName: identity.agentName,
    id: identity.id,
    title,
    name,
    host: null,
    cwd: facts.cwd,
    branch: facts.branch,
    model: facts.model,
    home: identity.home,
    transcript,
    context,
    liveness: presence.liveness,
    livenessReason: presence.reason ?? null,
    live,
    held: presence.liveness === "alive" || presence.isHeld === true,
    activity: activity?.state ?? null,
    activityDetail: activity?.detail ?? null,
    activitySince: activity && isoTimeOrNull(presence.activity ? (presence.changedAt ?? null) : facts.lastRecordAt),
    attention: null,
    doing: null,
    lastWords: null,
    sleepsUntil: null,
    cutOffAt: null,
    overlaps: [],
    changes: null,
    surface: presence.surface ?? facts.surface,
    pids: presence.pids ?? [],
    stale: stalenessOf(facts, lag, now, settings["stale.graceSeconds"] * SECOND),
    stalled: null,
    unverified: null,
    unheardSince: null,
    protected: settings.protected.some((entry) => isNamedBy(entry, { id: identity.id, title, name })),
    forecast: forecastOf(facts, context),
    turns: facts.turns,
    compactions: facts.compactions,
    lastTurnAt: isoTimeOrNull(facts.lastTurnAt),
    lastActivityAt: isoTimeOrNull(lastRecordAt ?? presence.changedAt ?? null),
    history: facts.history,
    totals: facts.totals,
    cost: facts.cost && { usd: facts.cost.usd, reportedAt: isoTime(facts.cost.reportedAt) },
    computedCost: null,
    limits: Object.values(facts.limits)
      .flat()
      .filter(({ resetsAt }) => resetsAt === null || resetsAt > now)
      .map((limit) => ({ ...limit, resetsAt: isoTimeOrNull(limit.resetsAt), reportedAt: isoTime(limit.reportedAt) })),
    cacheExpiresAt: isoTimeOrNull(facts.cacheExpiresAt),
    resume: resume ?? null,
    attach: attach ?? null,
    tab: tab ?? null,
    subagents: children,
  };
}
