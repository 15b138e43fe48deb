import { BreakdownReducer } from "../index/breakdown";
import type { RootIndex } from "../index/root-index";
import type { Breakdown } from "../model/breakdown";
import type { Session } from "../model/session";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import type { Engine } from "./engine";

/** `end` is as in `Details.base`. `later` are the transcripts that take up from this one, and so cannot be its base. */
async function reduce(index: RootIndex, unit: string, later: string[], end?: number): Promise<BreakdownReducer> {
  const base = await readBase(index, unit, later);
  let reducer = new BreakdownReducer(base);
  await withWatchdog(NO_PROGRESS_MS, (control) =>
    index.transcripts.read(unit, { ...control, needs: "text", ...(end !== undefined && { end }) }, () => {
      reducer = new BreakdownReducer(base);
      return (event, position) => reducer.add(event, position);
    }),
  );
  return reducer;
}

/** What the context held where a transcript takes up from another. Undefined if it does not, or that one is gone. */
export async function readBase(
  index: RootIndex,
  unit: string,
  later: string[] = [],
): Promise<BreakdownReducer | undefined> {
  const base = index.catalog.get(unit)?.facts.base;
  const baseUnit = base && index.catalog.withFileId(base.fileId)?.path;
  const chain = [...later, unit];
  return baseUnit && !chain.includes(baseUnit) ? reduce(index, baseUnit, chain, base.end) : undefined;
}

/** Reads a session from its beginning, once. */
export async function readBreakdown(engine: Engine, session: Session): Promise<Breakdown> {
  const { tokens } = session.context;
  const root = engine.rootOf(session);
  const unit = root?.unitOf(session);
  const reducer = root && unit && tokens !== null ? await reduce(root.index, unit, []) : new BreakdownReducer();
  return reducer.breakdown(tokens);
}
