// A stacked bar chart of plain elements, which take the theme's colours and the keyboard focus by themselves.

import { dollars, largeCount } from "../../../model/usage-words";
import type { UsageChart, UsageChoice } from "../types";
import { button, element, exportButton, moveWithArrows, options, type Page, withShare } from "./dom";

const GRID_LINES = 4;
const MOST_LABELS = 8;
const STACKS: [UsageChoice["stackBy"], string][] = [
  ["model", "Model"],
  ["project", "Project"],
  ["agent", "Agent"],
];

const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

/** Of a day such as `2026-10-01`, or a month such as `2026-10`. */
export const dateText = (key: string): string =>
  new Date(key).toLocaleDateString("en-US", {
    timeZone: "UTC",
    month: "short",
    ...(key.length > 7 ? { day: "numeric" } : { year: "numeric" }),
  });

/** The smallest round step with which the grid covers the peak. */
function gridStep(peak: number): number {
  const power = 10 ** Math.floor(Math.log10(peak / GRID_LINES));
  return power * ([1, 2, 3, 4, 5, 6, 8].find((factor) => factor * power * GRID_LINES >= peak) ?? 10);
}

export function chartSection({ period, unit, series, bars }: UsageChart, page: Page): HTMLElement {
  const amount = unit === "usd" ? dollars : (tokens: number) => largeCount(Math.round(tokens));
  const step = gridStep(Math.max(unit === "usd" ? 0.04 : GRID_LINES, ...bars.map(({ values }) => sumOf(values))));
  const chosenKey = page.choice.period?.key;
  const labelEvery = Math.ceil(bars.length / MOST_LABELS);

  const legend = element("div.legend", {});
  const describe = (heading: string, values: number[]) =>
    legend.replaceChildren(
      element("span", {}, heading, element("b", {}, amount(sumOf(values)))),
      ...series.map((name, index) =>
        element("span", {}, element(`i.series-${index}`, {}), name, element("b", {}, amount(values[index] ?? 0))),
      ),
    );
  const totals = series.map((_, index) => sumOf(bars.map(({ values }) => values[index] ?? 0)));
  const describeAll = () => describe("Total", totals);
  describeAll();

  const columns = bars.map(({ key, since, until, values }, place) => {
    const name = `${period === "week" ? "Week of " : ""}${dateText(key)}`;
    const labelNumber = (bars.length - 1 - place) / labelEvery;
    const column = button(
      `bar ${key}`,
      { "aria-label": `${name}: ${amount(sumOf(values))}`, "aria-pressed": String(key === chosenKey) },
      () => page.choose({ period: key === chosenKey ? null : { key, since, until } }),
      ...values.map(
        (value, index) => value > 0 && withShare(element(`i.series-${index}`, {}), value / step / GRID_LINES),
      ),
      Number.isInteger(labelNumber) && element(labelNumber % 2 === 0 ? "span" : "span.minor", {}, dateText(key)),
    );
    for (const event of ["pointerenter", "focus"]) column.addEventListener(event, () => describe(name, values));
    for (const event of ["pointerleave", "blur"]) column.addEventListener(event, describeAll);
    return column;
  });
  const chosenAt = bars.findIndex(({ key }) => key === chosenKey);
  moveWithArrows(columns, chosenAt < 0 ? bars.length - 1 : chosenAt, ["ArrowLeft", "ArrowRight"]);

  const title = `${unit === "usd" ? "Cost" : "Tokens"} by ${period}`;
  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) =>
    element("div", {}, element("span", {}, amount(step * (GRID_LINES - line)).replace(/\.00$/, ""))),
  );
  return element(
    "section.card",
    { "aria-label": title },
    element(
      "header",
      {},
      element("h2", {}, title),
      options("Stack by", STACKS, page.choice.stackBy, (stackBy) => page.choose({ stackBy })),
      exportButton(page, period),
    ),
    element(
      "div.plot",
      {},
      element("div.grid", { "aria-hidden": "true" }, ...grid),
      element(chosenAt < 0 ? "div.bars" : "div.bars.narrowed", {}, ...columns),
    ),
    legend,
  );
}
