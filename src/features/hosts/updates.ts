// What a host may tell of its sessions. A field that is not named here does not get through.
import * as z from "zod";
import { agents } from "../../agents";
import type { Session } from "../../model/session";
import type { Patch } from "../../model/session-patch";
import type { Status } from "../../model/status";
import { changeTotal, exact, flag, launch, line, number, problem, time } from "./fields";

export interface HostUpdate {
  changed: Patch<Session>[];
  removedKeys: string[];
  status?: HostStatus | undefined;
}
export type HostStatus = Pick<Status, "problems" | "isStarting" | "scan" | "unread">;

/** A subagent's key extends its parent's, so this bounds their depth too. */
const key = z.string().max(1024);
const always = <Value>(value: Value) => z.unknown().transform(() => value);

const fields = {
  key,
  agent: z.enum(agents.map(({ id }) => id)),
  // The status bar draws it unescaped.
  agentName: z.enum(agents.map(({ name }) => name)),
  id: exact,
  title: line.nullable(),
  name: line.nullable(),
  host: always(null),
  cwd: exact.nullable(),
  branch: line.nullable(),
  model: line.nullable(),
  home: exact,
  transcript: exact.nullable(),
  context: z.object({
    tokens: number.nullable(),
    window: number.nullable(),
    percent: number.nullable(),
    estimate: flag,
    oldFill: z.literal(true).exactOptional(),
    windowSource: z.enum(["setting", "agent", "agent-settings", "model", "guess"]).nullable(),
    compactsAt: number.nullable(),
    caveats: z.array(line),
  }),
  liveness: z.enum(["alive", "dead", "unknown"]),
  livenessReason: line.nullable(),
  live: flag,
  held: flag,
  activity: z.enum(["working", "waiting", "idle"]).nullable(),
  activityDetail: line.nullable(),
  activitySince: time.nullable(),
  attention: z
    .object({
      kind: z.enum(["approval", "question", "plan", "dialog", "failed", "limit", "finished", "died"]),
      text: line.nullable(),
      since: time,
      until: time.nullable(),
    })
    .nullable(),
  doing: z.object({ tool: line, target: line.nullable(), since: time }).nullable(),
  lastWords: line.nullable(),
  sleepsUntil: time.nullable(),
  cutOffAt: time.nullable(),
  overlaps: z.array(
    z.object({
      kind: z.enum(["bothChanged", "oldCopy", "oldInstructions", "checkout"]),
      path: exact,
      with: key.nullable(),
      withAgentName: line.nullable(),
      withTitle: line.nullable(),
      since: time,
    }),
  ),
  changes: changeTotal.nullable(),
  surface: z.enum(["terminal", "editor", "background", "job"]).nullable(),
  pids: always<number[]>([]),
  stale: z.object({ behindMs: number }).nullable(),
  stalled: z.object({ quietMs: number }).nullable(),
  unverified: z.object({ forMs: number }).nullable(),
  unheardSince: always(null),
  protected: flag,
  forecast: z.object({ tokensLeft: number, turnsLeft: number.nullable() }).nullable(),
  turns: number,
  compactions: number,
  lastTurnAt: time.nullable(),
  lastActivityAt: time.nullable(),
  history: z.array(number).max(1000),
  totals: z.object({ input: number, cacheRead: number, cacheWrite: number, output: number }),
  cost: z.object({ usd: number, reportedAt: time }).nullable(),
  computedCost: z.object({ usd: number.nullable(), unpricedModels: z.array(line) }).nullable(),
  limits: z.array(z.object({ name: line, usedPercent: number, resetsAt: time.nullable(), reportedAt: time })),
  cacheExpiresAt: time.nullable(),
  resume: launch.nullable(),
  attach: launch.nullable(),
  tab: always(null),
  removedSubagents: z.array(key).exactOptional(),
};

const ownsItsSubagents = (parent: Session) => parent.subagents.every((each) => each.key.startsWith(`${parent.key}/`));
const subagent: z.ZodType<Patch<Session>> = z.lazy(() =>
  z.object({ ...fields, subagents: z.array(subagent) }).refine(ownsItsSubagents),
);

export const mainSession: z.ZodType<Patch<Session>> = z
  .object({
    ...fields,
    subagents: z.array(subagent),
    project: exact.nullable(),
    inWorktree: flag,
  })
  .refine((session) => session.key.startsWith(`${session.agent}:`) && ownsItsSubagents(session));

export const update: z.ZodType<HostUpdate> = z.object({
  changed: z.array(mainSession),
  removedKeys: z.array(key),
  status: z
    .object({
      problems: z.array(problem).max(100),
      isStarting: flag,
      scan: z.object({ done: number, total: number }).nullable(),
      unread: number,
    })
    .optional(),
});
