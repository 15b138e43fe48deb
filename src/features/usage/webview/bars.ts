import uPlot from "uplot";
import { dollars, largeCount } from "../../../model/usage-words";
import { createPlot, themed } from "../../../ui/webview/plot";
import { tokenSum, type UsageTotal } from "../types";
import type { UsageChart } from "../view-types";
import { colourOf } from "./parts";

/** In pixels, around the bars. The tooltip and the mark of the chosen bar are laid out by these too. */
export const MARGIN = { top: 12, right: 12, bottom: 30, left: 54 };

const ROUND_STEPS = Array.from({ length: 15 }, (_, power) =>
  [1, 2, 5].map((digit) => (digit * 10 ** power) / 100),
).flat();

const amountOf = ({ usd, tokens }: UsageTotal, unit: UsageChart["unit"]): number =>
  unit === "usd" ? (usd ?? 0) : tokenSum(tokens);

/** uPlot does not stack, so each series is drawn as the sum up to it, from the tallest down. */
export function drawBars(container: HTMLElement, { period, unit, series, bars }: UsageChart): uPlot {
  const stacked = series.map((_, last) =>
    bars.map(({ parts }) => parts.slice(0, last + 1).reduce((sum, part) => sum + amountOf(part, unit), 0) || null),
  );
  const unpricedMarks = bars.map(({ total }) => (unit === "usd" && total.unpricedTokens > 0 ? (total.usd ?? 0) : null));
  const paths = uPlot.paths.bars?.({ size: [0.72, 56] });
  const tick = new Intl.DateTimeFormat("en-US", {
    timeZone: "UTC",
    month: "short",
    [period === "month" ? "year" : "day"]: "numeric",
  });
  const amountText = (amount: number) => (unit === "usd" ? dollars(amount).replace(/\.00$/, "") : largeCount(amount));
  const least = unit === "usd" ? 0.04 : 4;
  return createPlot(
    container,
    {
      height: 230,
      padding: [MARGIN.top, MARGIN.right, 0, 0],
      cursor: { show: false },
      scales: {
        x: { time: false, range: () => [-0.5, bars.length - 0.5] },
        y: { range: (_plot, _min, max) => [0, 1.05 * Math.max(max ?? 0, least)] },
      },
      axes: [
        {
          size: MARGIN.bottom,
          space: 64,
          grid: { show: false },
          incrs: [1, 2, 3, 7, 14, 28, 56, 112, 224, 448, 896],
          values: (_plot, places) =>
            places.map((place) => (bars[place] ? tick.format(new Date(bars[place].since)) : "")),
        },
        {
          size: MARGIN.left,
          space: 40,
          incrs: ROUND_STEPS.filter((step) => step >= least / 4),
          values: (_plot, amounts) => amounts.map(amountText),
        },
      ],
      series: [
        {},
        ...series.toReversed().map(({ colour }) => ({
          ...(paths && { paths }),
          fill: colourOf(colour),
          width: 0,
          points: { show: false },
        })),
        {
          paths: () => null,
          points: { show: true, size: 7, width: 1.5, stroke: themed("foreground"), fill: themed("editor-background") },
        },
      ],
    },
    [bars.map((_, place) => place), ...stacked.toReversed(), unpricedMarks],
  );
}
