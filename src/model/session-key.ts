import type { Session } from "./session";

/** A subagent's key extends its parent's. */
export const mainKeyOf = (key: string): string => key.split("/")[0] ?? key;

export const withSubagents = (session: Session): Session[] => [session, ...session.subagents.flatMap(withSubagents)];

/** Finds subagents too. */
export function findSession(mainSessions: ReadonlyMap<string, Session>, key: string): Session | undefined {
  const within = (session: Session | undefined): Session | undefined =>
    !session || session.key === key ? session : session.subagents.map(within).find(Boolean);
  return within(mainSessions.get(mainKeyOf(key)));
}
