import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { costCell, largeCount } from "../../../model/usage-words";
import { tokenSum, type UsageTotal } from "../types";
import type { Bar, Series, UsageChart } from "../view-types";
import { drawBars, MARGIN } from "./bars";
import type { Page } from "./editor";
import { colourOf, ExportLink, Options, spanText } from "./parts";

function totalText(total: UsageTotal, unit: UsageChart["unit"]): string {
  if (tokenSum(total.tokens) === 0) return "No usage";
  return unit === "usd" ? costCell(total) : largeCount(tokenSum(total.tokens));
}

const Entry = ({ name, colour, total, unit }: Omit<Series, "key"> & Pick<UsageChart, "unit">) => (
  <div class="entry">
    <i style={{ background: colourOf(colour) }} />
    <span class="cut">{name}</span>
    <b>{totalText(total, unit)}</b>
  </div>
);

function Tooltip({ bar, view: { chart, today } }: Pick<Page, "view"> & { bar: Bar }) {
  const entries = chart.series.map(({ name, colour }, index) => {
    const total = bar.parts[index];
    return total && tokenSum(total.tokens) > 0 && <Entry name={name} colour={colour} total={total} unit={chart.unit} />;
  });
  return (
    <div role="tooltip" class={2 * chart.bars.indexOf(bar) < chart.bars.length - 1 ? "after" : "before"}>
      <div class="entry">
        <b class="cut">{spanText(bar, today)}</b>
        <b>{totalText(bar.total, chart.unit)}</b>
      </div>
      {entries.toReversed()}
    </div>
  );
}

function Plot({ view, choice: { period }, choose }: Page) {
  const { chart, today } = view;
  const { bars } = chart;
  const container = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  useLayoutEffect(() => {
    const plot = container.current && drawBars(container.current, chart);
    return () => plot?.destroy();
  }, [JSON.stringify(chart)]);

  const chosen = bars.findIndex(({ since, until }) => period && since <= period.until && until >= period.since);
  const current = Math.min(pointed ?? (chosen < 0 ? Infinity : chosen), bars.length - 1);
  const bar = bars[current];
  if (!bar) return null;

  function toggle(place: number) {
    const { since, until } = bars[place] ?? {};
    choose({ period: place === chosen || !since || !until ? null : { since, until } });
  }
  const clamped = (place: number) => Math.max(0, Math.min(place, bars.length - 1));
  function placeAt({ clientX, currentTarget }: MouseEvent & { currentTarget: HTMLElement }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamped(Math.floor((bars.length * (clientX - left)) / width));
  }
  function onKey(event: KeyboardEvent) {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity }[event.key];
    if (next !== undefined) setPointed(clamped(next));
    else if (event.key === "Enter" || event.key === " ") toggle(current);
    else if (event.key === "Escape") setPointed(null);
    else return;
    event.preventDefault();
  }
  const over = (place: number) => ({ left: `${(100 * place) / bars.length}%`, width: `${100 / bars.length}%` });

  return (
    <div class="plot">
      <div ref={container} />
      <div
        class="bars"
        style={{ inset: `${Object.values(MARGIN).join("px ")}px` }}
        role="slider"
        tabIndex={0}
        aria-label={`Usage by ${chart.period}. Enter narrows the page to one.`}
        aria-valuemin={0}
        aria-valuemax={bars.length - 1}
        aria-valuenow={current}
        aria-valuetext={`${spanText(bar, today)}: ${totalText(bar.total, chart.unit)}`}
        onPointerMove={(event) => setPointed(placeAt(event))}
        onPointerLeave={() => setPointed(null)}
        onBlur={() => setPointed(null)}
        onClick={(event) => toggle(placeAt(event))}
        onKeyDown={onKey}
      >
        {chart.series.length === 0 && <p class="empty">No usage in this range.</p>}
        {chosen >= 0 && (
          <div class="veil">
            <div class="chosen" style={over(chosen)} />
          </div>
        )}
        {pointed !== null && (
          <div class="pointed" style={over(current)}>
            <Tooltip bar={bar} view={view} />
          </div>
        )}
      </div>
    </div>
  );
}

export function ChartCard(page: Page) {
  const { view, choice, choose } = page;
  const { period, unit, series } = view.chart;
  return (
    <section class="card chart" aria-label="Chart">
      <header>
        <Options
          label="Show"
          names={{ usd: "Cost", tokens: "Tokens" }}
          chosen={unit}
          onChoose={(unit) => choose({ unit })}
        />
        <Options
          label="A bar for each"
          names={{ day: "Days", week: "Weeks", month: "Months" }}
          chosen={period}
          onChoose={(barsBy) => choose({ barsBy, period: null })}
        />
        <Options
          label="Stack by"
          names={{ model: "Model", project: "Project", agent: "Agent", ...(view.hasHosts && { host: "Host" }) }}
          chosen={choice.stackBy}
          onChoose={(stackBy) => choose({ stackBy })}
        />
        <ExportLink choice={choice} by={period} />
      </header>
      <Plot {...page} />
      <div class="legend">
        {series.map(({ name, colour, total }) => (
          <Entry name={name} colour={colour} total={total} unit={unit} />
        ))}
        {unit === "usd" && series.some(({ total }) => total.unpricedTokens > 0) && (
          <span class="quiet">○ Has usage with no price</span>
        )}
      </div>
    </section>
  );
}
