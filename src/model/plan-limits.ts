import { accountOf } from "./hosts";
import type { PlanLimit, Session } from "./session";
import { oneLine } from "./text";
import { DAY } from "./time";
import { timeLeft } from "./words";

export const RUNNING_OUT_PERCENT = 80;

export interface AccountLimit extends PlanLimit {
  agentName: string;
  /** The agent's folder, which stands for the account. */
  home: string;
}

/** By the newest report of each account's limit, whichever session made it. The fullest comes first. */
export function limitsRunningOut(sessions: Iterable<Session>, now: number): AccountLimit[] {
  const newest = new Map<string, AccountLimit>();
  for (const session of sessions) {
    for (const limit of session.limits) {
      const [{ agentName }, home] = [session, accountOf(session)];
      const id = `${home} ${limit.name}`;
      if (limit.reportedAt > (newest.get(id)?.reportedAt ?? "")) newest.set(id, { ...limit, agentName, home });
    }
  }
  const isInForce = ({ resetsAt, reportedAt }: PlanLimit) =>
    now < (resetsAt ? Date.parse(resetsAt) : Date.parse(reportedAt) + DAY);
  return [...newest.values()]
    .filter((limit) => limit.usedPercent >= RUNNING_OUT_PERCENT && isInForce(limit))
    .sort((a, b) => b.usedPercent - a.usedPercent);
}

/** Holds no outside text. */
export const limitLabel = ({ agentName, usedPercent }: AccountLimit): string =>
  `${agentName} limit ${Math.round(usedPercent)}%`;

export const resetText = ({ resetsAt }: PlanLimit, now: number): string | null =>
  resetsAt && `resets in ${timeLeft(Date.parse(resetsAt) - now)}`;

export function limitSentence(limit: AccountLimit, now: number): string {
  const used = `${limit.agentName} ${limit.name} limit: ${Math.round(limit.usedPercent)}% used`;
  return oneLine([used, resetText(limit, now)].filter(Boolean).join(", "));
}
