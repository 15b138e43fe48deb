import uPlot from "uplot";
import type { TimelineView } from "../../../model/timeline";
import { fullCount, shortCount } from "../../../model/words";

const HEIGHT = 280;
const HINT = "Point at a turn or use the arrow keys. Drag to zoom, double-click to reset.";
const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -25,
  PageDown: 25,
  Home: -Infinity,
  End: Infinity,
};

/** Looked up at each draw, so that a change of theme needs only a redraw. */
const themed = (name: string) => () => getComputedStyle(document.body).getPropertyValue(`--vscode-${name}`);
const FILL = themed("charts-blue");
const TRIGGER = themed("charts-red");
const TEXT = themed("descriptionForeground");
const GRID = "rgba(128, 128, 128, 0.2)";
const FONT_PX = 11;

/** The fills, and a straight line from the last of them toward the trigger, for no longer than the past reaches back. */
function seriesOf({ fills, forecast, compactsAt }: TimelineView): uPlot.AlignedData {
  const turns = fills.map((_, index) => index + 1);
  const projected: (number | null)[] = fills.map(() => null);
  const last = fills.at(-1);
  if (last === undefined || !forecast?.turnsLeft || compactsAt === null) return [turns, fills, projected];
  const ahead = Math.min(forecast.turnsLeft, Math.max(10, fills.length));
  projected[fills.length - 1] = last;
  const reached = last + ((compactsAt - last) * ahead) / forecast.turnsLeft;
  return [
    [...turns, fills.length + ahead],
    [...fills, null],
    [...projected, reached],
  ];
}

export class Chart {
  readonly #plot: uPlot;
  #view: TimelineView | undefined;
  #turn = 0;
  #isZoomed = false;

  constructor(
    container: HTMLElement,
    private readonly readout: HTMLElement,
  ) {
    const axis = {
      stroke: TEXT,
      grid: { stroke: GRID, width: 1 },
      ticks: { show: false },
      font: `${FONT_PX}px ${themed("font-family")()}`,
    };
    const options: uPlot.Options = {
      width: container.clientWidth,
      height: HEIGHT,
      legend: { show: false },
      cursor: { y: false },
      scales: {
        x: { time: false },
        y: { range: (_plot, _min, max) => [0, 1.06 * Math.max(max ?? 1, this.#view?.window ?? 0)] },
      },
      axes: [
        { ...axis, incrs: [1, 10, 100, 1000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]) },
        { ...axis, values: (_plot, ticks) => ticks.map(shortCount) },
      ],
      series: [
        {},
        { stroke: FILL, width: 2, fill: "rgba(64, 148, 255, 0.12)" },
        { stroke: FILL, width: 2, dash: [4, 5], points: { show: false } },
      ],
      hooks: {
        draw: [(plot) => this.#drawGuides(plot)],
        setCursor: [({ cursor }) => this.#describe(cursor.idx)],
        setSelect: [() => this.#setZoomed(true)],
      },
    };
    this.#plot = new uPlot(options, [[], [], []], container);
    container.addEventListener("dblclick", () => this.#setZoomed(false));
    container.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.#plot.setSize({ width: container.clientWidth, height: HEIGHT })).observe(container);
    new MutationObserver(() => this.#plot.redraw(false, true)).observe(document.documentElement, {
      attributeFilter: ["style"],
    });
    this.#describe(null);
  }

  show(view: TimelineView): void {
    this.#view = view;
    this.#plot.setData(seriesOf(view), !this.#isZoomed);
    if (this.#isZoomed) this.#plot.redraw();
  }

  #setZoomed(isZoomed: boolean): void {
    this.#isZoomed = isZoomed;
  }

  #onKey(event: KeyboardEvent): void {
    const step = KEY_STEPS[event.key];
    const fills = this.#view?.fills ?? [];
    if (step === undefined || fills.length === 0) return;
    event.preventDefault();
    const turn = Math.min(Math.max((this.#turn || fills.length + 1) + step, 1), fills.length);
    this.#plot.setCursor({ left: this.#plot.valToPos(turn, "x"), top: 0 });
    // With more turns than pixels, the cursor's own idea of the turn is only near.
    this.#describe(turn - 1);
  }

  #describe(index: number | null | undefined): void {
    const { fills = [], compactions = [] } = this.#view ?? {};
    const tokens = index == null ? undefined : fills[index];
    if (index == null || tokens === undefined) {
      this.readout.textContent = HINT;
      return;
    }
    this.#turn = index + 1;
    const growth = tokens - (fills[index - 1] ?? 0);
    const after = compactions.includes(index) ? ", after a compaction" : "";
    this.readout.textContent = `Turn ${this.#turn}: ${fullCount(tokens)} tokens, ${growth < 0 ? "−" : "+"}${fullCount(Math.abs(growth))}${after}`;
  }

  #drawGuides(plot: uPlot): void {
    if (!this.#view) return;
    const { ctx, bbox } = plot;
    const { compactions, compactsAt } = this.#view;
    const unit = devicePixelRatio;
    const line = (color: string, x1: number, y1: number, x2: number, y2: number) => {
      ctx.strokeStyle = ctx.fillStyle = color;
      ctx.beginPath();
      ctx.moveTo(x1, y1);
      ctx.lineTo(x2, y2);
      ctx.stroke();
    };
    ctx.save();
    ctx.lineWidth = unit;
    ctx.font = `${FONT_PX * unit}px ${themed("font-family")()}`;
    ctx.textAlign = "left";
    ctx.textBaseline = "bottom";
    ctx.setLineDash([2 * unit, 3 * unit]);
    const visible = compactions
      .map((turn) => plot.valToPos(turn + 0.5, "x", true))
      .filter((x) => x >= bbox.left && x <= bbox.left + bbox.width);
    const color = TEXT();
    for (const x of visible) {
      line(color, x, bbox.top, x, bbox.top + bbox.height);
      if (visible.length <= 6) ctx.fillText("compacted", x + 4 * unit, bbox.top + bbox.height - 4 * unit);
    }
    if (compactsAt !== null) {
      const y = plot.valToPos(compactsAt, "y", true);
      ctx.setLineDash([]);
      line(TRIGGER(), bbox.left, y, bbox.left + bbox.width, y);
      ctx.fillText(`auto-compaction at ${shortCount(compactsAt)}`, bbox.left + 4 * unit, y - 3 * unit);
    }
    ctx.restore();
  }
}
