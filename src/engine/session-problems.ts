import type { Agent } from "../agents/agent";
import { contentProblems } from "../index/transcript-problems";
import type { Problem } from "../model/problem";
import type { Assembled } from "./assembler";

/** This many replies with unreadable usage suggest a change of format. One can be a broken stream. */
const DRIFT_REPLIES = 2;

/** The problems that a session reveals, such as a format or a sign of life that we do not read. */
export function sessionProblems(
  agent: Agent,
  { session, reading, units }: Assembled,
  isTurnAfterEnding: boolean,
): Problem[] {
  const path = session.transcript ?? session.home;
  const problems = session.live
    ? contentProblems(units.includes(path) ? path : (units[0] ?? path), reading.facts, "live")
    : [];
  const { malformedReplies, version } = reading.facts;
  if (malformedReplies >= DRIFT_REPLIES) {
    problems.push({
      path,
      code: "format-drift",
      message: `Format drift: the last ${malformedReplies} replies from ${agent.name}${version ? ` ${version}` : ""} yield no usage.`,
      fix: "Update Context Ring. If it is current, the format has moved or your API provider sends no usage: please report it.",
      affectsFigures: session.live,
    });
  }
  if (isTurnAfterEnding && agent.unseenWriterFix) {
    const message = `A ${agent.name} session completed a turn after it seemed to have ended.`;
    problems.push({ code: "unseen-writer", path, message, fix: agent.unseenWriterFix, affectsFigures: session.live });
  }
  return problems;
}
