import { basesOf } from "../index/bases";
import { BreakdownReducer } from "../index/breakdown";
import { EventFollower } from "../index/event-follower";
import type { Breakdown } from "../model/breakdown";
import type { Session } from "../model/session";
import type { Engine } from "./engine";

/** The lines of a transcript that this one takes up from are below 1, and mean nothing outside a page. */
const withOwnLine = <Each extends { line: number | null }>(each: Each): Each =>
  each.line !== null && each.line < 1 ? { ...each, line: null } : each;

/** Reads a session from its beginning, once. */
export async function readBreakdown(engine: Engine, session: Session): Promise<Breakdown> {
  const { tokens } = session.context;
  const root = engine.rootOf(session);
  const unit = root?.unitOf(session);
  if (!root || !unit || tokens === null) return new BreakdownReducer().breakdown(tokens);

  const { transcripts, catalog } = root.index;
  const reducer = await new EventFollower(
    transcripts,
    unit,
    () => new BreakdownReducer(),
    basesOf(unit, catalog),
  ).read();
  const { parts, advice } = reducer.breakdown(tokens);
  return { tokens, parts: parts.map(withOwnLine), advice: advice.map(withOwnLine) };
}
