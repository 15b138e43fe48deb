// The figures above and beside the chart.
import { plural } from "../../../model/text";
import { costCell, dollars, largeCount } from "../../../model/usage-words";
import { fullCount } from "../../../model/words";
import { limitTimes, paceText } from "../limit-words";
import { type LimitView, PERIODS, tokenSum, type UsageView } from "../types";
import { button, element, type Page, withShare } from "./dom";

const HEADLINES = { day: "Today", week: "This week", month: "This month" };
const NEARLY_FULL = 90;

const figure = (tag: string, name: string, value: string, detail: string) =>
  element(
    tag,
    { role: "group", "aria-label": name },
    element("span.quiet", {}, name),
    element("strong", {}, value),
    element("span.quiet", {}, detail),
  );

export function headlines({ headlines: totals }: UsageView): HTMLElement {
  const cards = PERIODS.map((period) => {
    const { replies, tokens } = totals[period];
    const count = `${fullCount(replies)} ${replies === 1 ? "reply" : "replies"}`;
    const [value, detail] =
      replies === 0
        ? ["–", "No usage"]
        : [costCell(totals[period]), `${largeCount(tokenSum(tokens))} tokens · ${count}`];
    return figure("div.card.figure", HEADLINES[period], value, detail);
  });
  return element("div.headlines", {}, ...cards);
}

export function cacheSection({ cache, total: { tokens, usd } }: UsageView): HTMLElement {
  const prompts = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const money = (amount: number) => dollars(usd === null ? null : amount);
  const share = `${prompts && Math.floor((100 * tokens.cacheRead) / prompts)}% of input was read from it`;
  const rewritten = `${largeCount(cache.expiredTokens)} tokens written again`;
  return element(
    "section.card",
    {},
    element("header", {}, element("h2", {}, "Prompt cache")),
    element(
      "div.pair",
      {},
      figure("div.figure", "Saved", money(cache.savedUsd), share),
      cache.expiredTokens > 0
        ? figure("div.figure", "Lost to expiry", money(cache.expiredUsd), rewritten)
        : figure("div.figure", "Lost to expiry", "–", "None seen (Claude Code only)"),
    ),
  );
}

function limitOf(limit: LimitView, namesHome: boolean, now: number): HTMLElement {
  const { agentName, home, name, usedPercent, pace } = limit;
  const title = `${agentName}${namesHome ? ` (${home.split(/[\\/]/).at(-1)})` : ""} · ${name}`;
  const percent = Math.round(usedPercent);
  const meter = element("div.meter", { role: "meter", "aria-label": title, "aria-valuenow": String(percent) });
  return element(
    pace?.fullAt || percent >= NEARLY_FULL ? "div.limit.pressed" : "div.limit",
    {},
    element("header", { title: home }, element("span", {}, title), element("b", {}, `${percent}%`)),
    withShare(meter, usedPercent / 100),
    element("div.quiet", {}, limitTimes(limit, now)),
    element("div", {}, paceText(limit, now)),
  );
}

export function limitsSection({ limits }: UsageView, now: number): HTMLElement | false {
  const hasTwin = ({ agent, home }: LimitView) => limits.some((other) => other.agent === agent && other.home !== home);
  const all = limits.map((limit) => limitOf(limit, hasTwin(limit), now));
  return all.length > 0 && element("section.card.limits", { "aria-label": "Plan limits" }, ...all);
}

export function notes({ unpricedModels, caveats, total }: UsageView, page: Page): HTMLElement[] {
  const unpriced = `No price for ${unpricedModels.join(", ")}, so the costs leave out ${largeCount(total.unpricedTokens)} tokens. `;
  const setPrices = button(
    "prices",
    { class: "link" },
    () => page.request({ type: "setPrices" }),
    `Add ${plural(unpricedModels.length, "price")} to contextRing.prices`,
  );
  return [
    ...caveats.map((caveat) => element("p.note", {}, caveat)),
    ...(unpricedModels.length > 0 ? [element("p.note", {}, unpriced, setPrices)] : []),
  ];
}
