// The price table. It is a bundle of its own, because it is large, and needed only for a model that is new to the totals.
import { calcPrice, type MatchLogic, type ModelInfo, type ModelPrice, type PriceOptions } from "@pydantic/genai-prices";
import type { Kind } from "./ledger/batch";
import { listedName, releasesOf } from "./model-id";
import newestPrices from "./newest-prices.json";
import type { Rates, Schedule, Step } from "./prices";

type Price = Pick<Rates, "input" | "cacheRead" | "output"> & Partial<Rates>;
type NewPrice = Price & { long?: Price & { abovePrompt: number } };

/**
 * Models and speeds that the library lacks, or has only in yuan. `npm run test:agents` checks Claude's against Claude Code's own cost, and
 * the others against the catalogue that comes with Pi.
 */
const NEWEST = new Map<string, Record<string, NewPrice>>(Object.entries(newestPrices));
const CLAUDE_WEB_SEARCH = 0.01;
/** What OpenAI's tiers do to the standard price of each GPT-6 model that the library has. */
const GPT_TIER_FACTORS = new Map([
  ["flex", 0.5],
  ["priority", 2],
  ["fast", 2],
]);
/** Claude's tokens cost a tenth more when they must be processed in the United States. */
const US_ONLY = { suffix: /(^|, )us$/, factor: 1.1 };

/** This list is Z.AI's for mainland China, converted from yuan. `NEWEST` has its prices in dollars. */
const CONVERTED_LIST = "zhipuai";

const lookUp = (model: string, options?: PriceOptions) => calcPrice({}, model, options);

function ratesIn(price: ModelPrice, abovePrompt: number): Rates {
  const rate = (key: string) => {
    const value = price[key];
    return typeof value === "object"
      ? (value.tiers.findLast(({ start }) => start <= abovePrompt)?.price ?? value.base)
      : value;
  };
  const input = rate("input_mtok") ?? 0;
  const cacheWrite = rate("cache_write_mtok") ?? input;
  return {
    input,
    cacheRead: rate("cache_read_mtok") ?? input,
    cacheWrite,
    hourCacheWrite: rate("cache_write_1h_mtok") ?? cacheWrite,
    output: rate("output_mtok") ?? 0,
    webSearch: (rate("web_searches_kcount") ?? 0) / 1000,
  };
}

const rising = (numbers: number[]) => [...new Set(numbers)].sort((a, b) => a - b);

/** Asks the library for the price at every date and time of day at which it can change. */
function scheduleOf(name: string, { prices, price_variants = [] }: ModelInfo, tier: string | null): Schedule {
  const variants = price_variants.filter(({ when }) => when["service_tier"] === tier);
  if (tier !== null && variants.length === 0) return [];
  const constraints = [...(Array.isArray(prices) ? prices : []), ...variants].flatMap(
    (price) => price.constraint ?? [],
  );
  const dates = constraints.flatMap((rule) => (rule.type === "start_date" ? Date.parse(rule.start_date) : []));
  const times = constraints
    .flatMap((rule) => (rule.type === "time_of_date" ? [rule.start_time, rule.end_time] : []))
    .map((time) => Date.parse(`1970-01-01T${time}`));
  // The library has a tier's rates only from the day that it verified them. They are nearer than the standard ones.
  const [tierKnownSince = 0] = rising(
    variants.map(({ constraint }) => (constraint?.type === "start_date" ? Date.parse(constraint.start_date) : 0)),
  );

  return rising([0, ...dates]).flatMap((since) =>
    rising([0, ...times]).flatMap((sinceTimeOfDay) => {
      const timestamp = new Date(Math.max(since, tierKnownSince) + sinceTimeOfDay);
      const price = lookUp(name, { timestamp, ...(tier && { priceContext: { service_tier: tier } }) })?.model_price;
      if (price?.["input_mtok"] === undefined) return [];
      const sizes = Object.values(price).flatMap((rate) => (typeof rate === "object" ? rate.tiers : []));
      return rising([-1, ...sizes.map(({ start }) => start)]).map((abovePrompt) => ({
        since,
        sinceTimeOfDay,
        abovePrompt,
        rates: ratesIn(price, abovePrompt),
      }));
    }),
  );
}

const scaled = (schedule: Schedule, factor: number): Schedule =>
  schedule.map(({ rates, ...step }) => ({
    ...step,
    rates: {
      input: rates.input * factor,
      cacheRead: rates.cacheRead * factor,
      cacheWrite: rates.cacheWrite * factor,
      hourCacheWrite: rates.hourCacheWrite * factor,
      output: rates.output * factor,
      webSearch: rates.webSearch,
    },
  }));

function stepOf(price: Price, abovePrompt: number): Step {
  const { input, cacheRead, cacheWrite = input, hourCacheWrite = cacheWrite, output } = price;
  const rates = { input, cacheRead, cacheWrite, hourCacheWrite, output, webSearch: CLAUDE_WEB_SEARCH };
  return { since: 0, sinceTimeOfDay: 0, abovePrompt, rates };
}

function newestSchedule(name: string, tier: string): Schedule | undefined {
  const listed = NEWEST.get(releasesOf(name).find((release) => NEWEST.has(release)) ?? name);
  const tiers = new Map(Object.entries(listed ?? {}));
  const factor = name.startsWith("gpt-") ? GPT_TIER_FACTORS.get(tier) : undefined;
  const price = tiers.get(factor ? "standard" : tier);
  if (!price) return undefined;
  const { long } = price;
  return scaled([stepOf(price, -1), ...(long ? [stepOf(long, long.abovePrompt)] : [])], factor ?? 1);
}

/** The ids that a rule of the library spells out. The rule itself may match any id that begins with or holds one. */
function idsIn(rule: MatchLogic): string[] {
  if ("or" in rule) return rule.or.flatMap(idsIn);
  if ("and" in rule) return rule.and.flatMap(idsIn);
  return "regex" in rule ? [] : Object.values(rule);
}

/** The library takes `deepseek-r1-distill-qwen-7b` for `deepseek-r1`, so its match counts only if it spells the name. */
function librarySchedule(name: string, tier: string | null): Schedule | undefined {
  const releases = releasesOf(name);
  for (const release of releases) {
    const found = lookUp(release);
    if (!found || found.provider.id === CONVERTED_LIST) continue;
    const ids = [found.model.id, ...idsIn(found.model.match)];
    if (ids.some((id) => releases.includes(id.toLowerCase()))) return scheduleOf(release, found.model, tier);
  }
  return undefined;
}

function listedSchedule(name: string, tier: string | null): Schedule {
  const schedule = newestSchedule(name, tier ?? "standard") ?? librarySchedule(name, tier);
  if (schedule) return schedule;
  // Copilot, OpenCode and OpenRouter put the speed in the id. A model such as `grok-4-fast` was found above.
  return name.endsWith("-fast") ? listedSchedule(name.slice(0, -"-fast".length), "fast") : [];
}

export function scheduleFor([model, tier]: Kind): Schedule {
  const name = model && listedName(model);
  if (!name) return [];
  if (tier === null || !US_ONLY.suffix.test(tier)) return listedSchedule(name, tier);
  return scaled(listedSchedule(name, tier.replace(US_ONLY.suffix, "") || null), US_ONLY.factor);
}
