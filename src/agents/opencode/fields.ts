// The fields that both versions of OpenCode write alike.

import type { TokenTotals } from "../../model/session";
import { LAST_TIME } from "../../model/time";
import { MAX_NESTING, recordIn } from "../../transcripts/json-record";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import type { Addition } from "../shared/injected";

/** Stands for the provider of a reply that went through a ChatGPT sign-in, which has limits of its own. */
export const CHATGPT = "openai with ChatGPT";
export const providerIdOf = (provider: string): string => (provider === CHATGPT ? "openai" : provider);

export const UNREAD: Addition = { kind: "other", name: "A part that is too large or damaged to read", text: "" };

export function parseRow(json: string | null): Fields | undefined {
  // Only a long row can nest deeply enough to need the slower reader, which refuses that.
  if (json && json.length > MAX_NESTING) return asFields(recordIn(Buffer.from(json)));
  try {
    return asFields(JSON.parse(json ?? "null"));
  } catch {
    // The decoder reports the row.
    return undefined;
  }
}

export const asTime = (value: unknown): number | null =>
  typeof value === "number" && value > 0 && value <= LAST_TIME ? value : null;

export const asDollars = (value: unknown): number | undefined =>
  typeof value === "number" && value > 0 && Number.isFinite(value) ? value : undefined;

/** `tokens` is the sum that OpenCode shows. */
export function countsOf(reply: Fields): { tokens: number; hasOutput: boolean; usage: TokenTotals } {
  const counts = asFields(reply["tokens"]) ?? {};
  const cache = asFields(counts["cache"]) ?? {};
  const [input, output, reasoning] = [
    asCount(counts["input"]),
    asCount(counts["output"]),
    asCount(counts["reasoning"]),
  ];
  const [cacheRead, cacheWrite] = [asCount(cache["read"]), asCount(cache["write"])];
  const tokens = input + output + reasoning + cacheRead + cacheWrite;
  // Older versions have reasoning within `output`. They show it twice, but were billed once.
  const holdsReasoning = counts["total"] === tokens - reasoning && output >= reasoning;
  const usage = { input, cacheRead, cacheWrite, output: holdsReasoning ? output : output + reasoning };
  return { tokens, hasOutput: output > 0, usage };
}

/** OpenCode prices OpenAI's models at 0 only under a ChatGPT sign-in, so the credentials need not be opened. */
export function providerOf(providerId: unknown, reply: Fields): string | null {
  const isFree = reply["cost"] === 0 && countsOf(reply).tokens > 0;
  return providerId === "openai" && isFree ? CHATGPT : (asText(providerId) ?? null);
}

/** A command that exits with an error is still a `completed` call. */
export const hasFailed = (state: Fields): boolean =>
  state["status"] === "error" || Boolean(asFields(state["metadata"])?.["exit"]);
