import { BreakdownReducer } from "../index/breakdown";
import type { Catalog } from "../index/catalog";
import type { Breakdown } from "../model/breakdown";
import type { Session } from "../model/session";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import type { Engine } from "./engine";

interface Segment {
  unit: string;
  /** See `Details.base`. */
  end?: number;
}

/** A transcript, after those that it takes up from. */
function withBases(transcript: string, catalog: Catalog): Segment[] {
  const segments: Segment[] = [{ unit: transcript }];
  for (let base = catalog.get(transcript)?.facts.base; base; ) {
    const entry = catalog.withFileId(base.fileId);
    if (!entry || segments.some(({ unit }) => unit === entry.path)) break;
    segments.unshift({ unit: entry.path, end: base.end });
    base = entry.facts.base;
  }
  return segments;
}

/** Reads a session from its beginning, once. */
export async function readBreakdown(engine: Engine, session: Session): Promise<Breakdown> {
  const root = engine.rootOf(session);
  const reducer = new BreakdownReducer();
  const { context } = session;
  const transcript = root?.unitOf(session);
  if (!root || !transcript || context.tokens === null) return reducer.breakdown(context.tokens);

  const { index } = root;
  for (const { unit, ...segment } of withBases(transcript, index.catalog)) {
    let hasBegun = false;
    await withWatchdog(NO_PROGRESS_MS, (control) =>
      index.transcripts.read(unit, { ...control, ...segment, needs: "text" }, () => {
        if (hasBegun) throw new Error(`${unit} was rewritten while it was read. Try again.`);
        hasBegun = true;
        return (event, position) => reducer.add(event, position);
      }),
    );
    if (unit !== transcript) reducer.endBase();
  }
  return reducer.breakdown(context.tokens);
}
