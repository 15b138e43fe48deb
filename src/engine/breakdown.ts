import { basesOf } from "../index/bases";
import { BreakdownReducer } from "../index/breakdown";
import type { Breakdown } from "../model/breakdown";
import type { Session } from "../model/session";
import { NO_PROGRESS_MS, withWatchdog } from "../system/watchdog";
import type { Engine } from "./engine";

/** Reads a session from its beginning, once. */
export async function readBreakdown(engine: Engine, session: Session): Promise<Breakdown> {
  const root = engine.rootOf(session);
  const reducer = new BreakdownReducer();
  const { context } = session;
  const transcript = root?.unitOf(session);
  if (!root || !transcript || context.tokens === null) return reducer.breakdown(context.tokens);

  const { index } = root;
  for (const { unit, ...segment } of [...basesOf(transcript, index.catalog), { unit: transcript }]) {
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
