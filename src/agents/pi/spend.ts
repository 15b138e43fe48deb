// What an entry says was billed. Replies, summaries, tools that call a model and cache warming all carry their usage.
import type { TokenTotals } from "../../model/session";
import type { Spend } from "../../model/spend";
import { parseTime } from "../../model/time";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { totalOf } from "../shared/usage";
import type { PiState } from "./state";
import { subagentsIn } from "./subagents";

export const usageIn = (counts: Fields | undefined): TokenTotals => ({
  input: asCount(counts?.["input"]),
  cacheRead: asCount(counts?.["cacheRead"]),
  cacheWrite: asCount(counts?.["cacheWrite"]),
  output: asCount(counts?.["output"]),
});

export function spendIn(entry: Fields, state: PiState): Spend | undefined {
  const billed = asFields(entry["message"]) ?? entry;
  const counts = asFields(billed["usage"]);
  const [usage, timestamp, entryId] = [usageIn(counts), asText(entry["timestamp"]), asText(entry["id"]) ?? ""];
  const at = parseTime(timestamp);
  if (at === null || totalOf(usage) === 0) return undefined;
  const cost = asFields(counts?.["cost"])?.["total"];
  return {
    type: "spend",
    at,
    // An entry's id is unique only within its file. A fork's copy keeps both it and the time.
    id: `${entryId} ${timestamp}`,
    formerId: entryId && state.mayHaveBeenFormat1 ? ` ${timestamp}` : undefined,
    isCopy: at < (state.forkedAt ?? 0),
    model: asText(billed["model"]) ?? state.model ?? null,
    usage,
    hourCacheWrite: Math.min(usage.cacheWrite, asCount(counts?.["cacheWrite1h"])),
    // A model whose prices Pi does not know costs 0 in its records.
    usd: typeof cost === "number" && cost > 0 && Number.isFinite(state.usd + cost) ? cost : undefined,
  };
}

/**
 * A tool result can repeat the usage of subagents whose own transcripts are counted. It then becomes an empty request,
 * which takes the place of any row that the ledger has for it.
 */
export function withoutSubagents(spend: Spend, entry: Fields): Spend {
  if (subagentsIn(asFields(entry["message"]) ?? {}).length === 0) return spend;
  const { type, at, id, model, isCopy = false } = spend;
  return { type, at, id: `${id} subagents`, formerId: id, isCopy, isExtra: true, model, usage: usageIn(undefined) };
}
