// What a session whose process is gone still needs of the user.
import type { SessionReading } from "../../model/compose";
import type { Attention } from "../../model/session";
import { isoTime, MINUTE, SECOND } from "../../model/time";
import type { End } from "./endings";
import { outcomeOf, type Recent } from "./state";

/** A job that succeeds sooner is no news. */
export const SHORT_JOB_MS = MINUTE;
/** A process that ends so soon after its turn had no user who read the reply and left. */
const JOB_EXIT_MS = 3 * SECOND;

/** Some agents do not record whether a session is a job. */
const mayBeJob = ({ facts, presence }: SessionReading) => facts.surface === null && presence.wasLeft === undefined;

/** False if the saved facts already show that the session needs nothing. Only otherwise is its transcript read. */
export function mayNeedUser(reading: SessionReading, end: End): boolean {
  const { activity } = reading.facts;
  if (activity?.wasInterrupted) return false;
  return !end.wasLeft || activity?.state !== "idle" || mayBeJob(reading);
}

export const isShortSuccess = ({ ending, promptedAt, idleAt }: Recent): boolean =>
  ending?.kind === "finished" && promptedAt !== null && (idleAt ?? ending.at ?? 0) - promptedAt < SHORT_JOB_MS;

function wasInTurn({ activity, openCalls, plan, ending }: Recent): boolean {
  // A plan that was proposed in a reply is the end of its turn.
  if (plan && openCalls.length === 0) return false;
  return activity ? activity.state !== "idle" : ending === null && openCalls.length > 0;
}

/** `lastRecordAt` includes its subagents' records. */
export function attentionAfter(
  end: End,
  reading: SessionReading,
  recent: Recent,
  lastRecordAt: number,
): Attention | null {
  if (recent.callAtExit || wasInTurn(recent)) {
    if (recent.hasExited && end.cutOffAt === null) return null;
    const call = recent.callAtExit ?? recent.openCalls[0];
    return { kind: "died", text: call ? (call.target ?? call.name) : null, since: isoTime(lastRecordAt), until: null };
  }
  const hasEndedAtOnce = end.at - (recent.idleAt ?? lastRecordAt) < JOB_EXIT_MS;
  const isJob = reading.facts.surface === "job" || (mayBeJob(reading) && hasEndedAtOnce);
  if (isJob ? isShortSuccess(recent) : end.wasLeft) return null;
  return outcomeOf(recent, reading.facts, lastRecordAt);
}
