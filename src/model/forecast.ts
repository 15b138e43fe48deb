import type { Facts } from "./facts";
import type { Context, Forecast, Session } from "./session";

const PACE_TURNS = { least: 4, most: 12 };
/** Shares of the trigger. On a 200k window the first is the 20k at which Claude Code's own footer warns. */
const HEADROOM = { warning: 0.12, error: 0.04 };

export type Pressure = "warning" | "error";

/** Mean growth per turn since the last compaction, or null on too little history or no growth. */
function pace({ history, turns, turnsAtCompaction }: Facts): number | null {
  const count = Math.min(turns - turnsAtCompaction, PACE_TURNS.most, history.length);
  if (count < PACE_TURNS.least) return null;
  const growth = (history.at(-1) ?? 0) - (history.at(-count) ?? 0);
  return growth > 0 ? growth / (count - 1) : null;
}

export function forecastOf(facts: Facts, { tokens, compactsAt, oldFill }: Context): Forecast | null {
  if (tokens === null || compactsAt === null || oldFill) return null;
  const tokensLeft = Math.max(0, compactsAt - tokens - facts.pendingTokens);
  const perTurn = pace(facts);
  return { tokensLeft, turnsLeft: perTurn && Math.floor(tokensLeft / perTurn) };
}

/** How close the session is to compacting or, where it will not, to a full window. An old figure claims nothing. */
export function pressureOf({ context, forecast, stale, unheardSince }: Session): Pressure | null {
  const limit = context.compactsAt ?? context.window;
  if (stale || unheardSince || context.oldFill || context.tokens === null || limit === null) return null;
  const share = (forecast?.tokensLeft ?? limit - context.tokens) / limit;
  if (share <= HEADROOM.error) return "error";
  return share <= HEADROOM.warning ? "warning" : null;
}
