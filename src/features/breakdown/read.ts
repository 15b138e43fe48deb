import type { Engine } from "../../engine/engine";
import { basesOf } from "../../index/bases";
import type { Session } from "../../model/session";
import { mainKeyOf, withSubagents } from "../../model/session-key";
import { EventFollower } from "../../transcripts/event-follower";
import { RelatedCalls } from "./mcp-servers";
import { BreakdownReducer } from "./reducer";
import type { Breakdown, BreakdownCalls } from "./types";

/** The lines of a transcript that this one takes up from are below 1, and mean nothing outside a page. */
const withOwnLine = <Each extends { line: number | null }>(each: Each): Each =>
  each.line !== null && each.line < 1 ? { ...each, line: null } : each;

/** The transcripts of the main session that this one belongs to and of all its subagents, without its own. */
export function relatedUnits(engine: Engine, session: Session): string[] {
  const family = withSubagents(engine.table.find(mainKeyOf(session.key)) ?? session);
  return family.flatMap((member) => (member.key === session.key ? [] : (engine.sourceOf(member)?.unit ?? [])));
}

/** Reads a session from its beginning, once. */
export async function readBreakdown(engine: Engine, session: Session): Promise<Breakdown> {
  if (session.host !== null) return engine.callsOn<BreakdownCalls>(session.host).breakdownOf(session.key);
  const { tokens } = session.context;
  const source = engine.sourceOf(session);
  if (!source?.unit || tokens === null) return new BreakdownReducer().breakdown(tokens);

  const { transcripts, catalog, unit } = source;
  const reducer = await new EventFollower(
    transcripts,
    unit,
    () => new BreakdownReducer(),
    basesOf(unit, catalog),
  ).read();
  const unusedServers = await new RelatedCalls(transcripts).uncalledIn(
    relatedUnits(engine, session),
    reducer.servers.uncalled,
  );
  const { parts, advice } = reducer.breakdown(tokens, unusedServers);
  return {
    tokens,
    parts: parts.map(withOwnLine),
    advice: advice.map(withOwnLine),
  };
}
