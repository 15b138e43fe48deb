// The price table. It is a bundle of its own, because it is large, and needed only for a model that is new to the totals.
import { calcPrice, type ModelInfo, type ModelPrice, type PriceOptions } from "@pydantic/genai-prices";
import newestPrices from "./newest-prices.json";
import type { Rates, Schedule } from "./prices";
import type { Kind } from "./rows";

/** Models and speeds that the library lacks, as Claude Code charges them. `npm run test:agents` checks each. */
const NEWEST: Record<string, Record<string, Omit<Rates, "webSearch">>> = newestPrices;
const CLAUDE_WEB_SEARCH = 0.01;
/** Claude's tokens cost a tenth more when they must be processed in the United States. */
const US_ONLY = { suffix: /(^|, )us$/, factor: 1.1 };

/** Without what a cloud, a router or a choice of window adds: `us.anthropic.claude-opus-4-6-v1:0[1m]`. */
const plainName = (model: string) =>
  model
    .toLowerCase()
    .replace(/\[1m\]$/, "")
    .replace(/^.*(\/|anthropic\.)/, "")
    .replace(/(?<=^claude.*)(-v\d+(:\d+)?|@\w+)$/, "");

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

function listedSchedule(model: string, tier: string | null): Schedule {
  const plain = plainName(model);
  // Copilot writes `claude-opus-5.6`.
  const undated = plain.replace(/-\d{8}$/, "").replaceAll(".", "-");
  const newest = new Map(Object.entries(NEWEST[undated] ?? {})).get(tier ?? "standard");
  if (newest)
    return [{ since: 0, sinceTimeOfDay: 0, abovePrompt: -1, rates: { ...newest, webSearch: CLAUDE_WEB_SEARCH } }];
  for (const name of [plain, model]) {
    const found = lookUp(name);
    if (found) return scheduleOf(name, found.model, tier);
  }
  return [];
}

const raised = ({ input, cacheRead, cacheWrite, hourCacheWrite, output, webSearch }: Rates, factor: number): Rates => ({
  input: input * factor,
  cacheRead: cacheRead * factor,
  cacheWrite: cacheWrite * factor,
  hourCacheWrite: hourCacheWrite * factor,
  output: output * factor,
  webSearch,
});

export function scheduleFor([model, tier]: Kind): Schedule {
  if (model === null) return [];
  if (tier === null || !US_ONLY.suffix.test(tier)) return listedSchedule(model, tier);
  const listed = listedSchedule(model, tier.replace(US_ONLY.suffix, "") || null);
  return listed.map((step) => ({ ...step, rates: raised(step.rates, US_ONLY.factor) }));
}
