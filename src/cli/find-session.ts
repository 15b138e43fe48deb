import type { Engine } from "../engine/engine";
import { nearest } from "../model/nearest";
import type { Session } from "../model/session";
import { withSubagents } from "../model/session-key";
import { oneLine, plural, shortId, truncate } from "../model/text";
import { titleOf } from "../model/words";
import { warn } from "./output";

const CANDIDATES_SHOWN = 8;

/** The session or subagent with this key or id, or whose id begins so. Throws unless there is exactly one. */
export function findSessionById(sessions: Session[], typed: string): Session {
  const wanted = typed.trim().toLowerCase();
  if (wanted === "") throw new Error("The session's id is empty. `context-ring sessions` lists the ids.");
  const all = sessions.flatMap(withSubagents);
  const exact = all.filter(({ key, id }) => key.toLowerCase() === wanted || id.toLowerCase() === wanted);
  const begins = ({ agent, id }: Session) =>
    (wanted.includes(":") ? `${agent}:${id}` : id).toLowerCase().startsWith(wanted);
  const found = exact.length > 0 ? exact : all.filter(begins);
  const [only, another] = found;
  if (!only) {
    const meant = nearest(
      wanted,
      all.map(({ id }) => shortId(id)),
    );
    const advice = meant ? `Did you mean ${oneLine(meant)}?` : "`context-ring sessions` lists the ids.";
    throw new Error(`No session has the id ${oneLine(typed)}. ${advice}`);
  }
  if (!another) return only;

  const lines = found.map((session) => `  ${oneLine(session.key)}  ${truncate(oneLine(titleOf(session)), 60)}`);
  if (lines.length > CANDIDATES_SHOWN) lines.splice(CANDIDATES_SHOWN, lines.length, "  …");
  throw new Error(
    [`${oneLine(typed)} fits ${plural(found.length, "session")}. Name one of them:`, ...lines].join("\n"),
  );
}

/** Prints the problems, unless the caller's JSON will hold them. One of them may be why the id is unknown. */
export async function listAndFind(engine: Engine, typed: string, isJson: boolean | undefined): Promise<Session> {
  const sessions = await engine.list("fresh");
  let session: Session | undefined;
  try {
    session = findSessionById(sessions, typed);
    return session;
  } finally {
    if (!isJson || !session) warn(engine.problems());
  }
}
