import type { LiveEngine } from "../../engine/live-engine";
import { readBreakdown } from "./read";
import type { BreakdownCalls } from "./types";

export const breakdownCalls = ({ engine }: LiveEngine): BreakdownCalls => ({
  breakdownOf: async (key) => readBreakdown(engine, engine.table.get(key)),
});
