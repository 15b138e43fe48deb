import type uPlot from "uplot";
import type { Forecast } from "../../../model/session";
import { shortCount } from "../../../model/words";
import { createPlot, fontAt, themed } from "../../../ui/webview/plot";
import type { Timeline } from "../../breakdown/timeline-types";

const HEIGHT = 260;

/** All that the chart draws, and what it tells of the mouse. It keeps no state of its own. */
interface ChartView extends Timeline {
  window: number | null;
  compactsAt: number | null;
  /** How the line at `compactsAt` is named. */
  triggerName: string;
  forecast: Forecast | null;
  /** The chosen one. */
  turn: number | null;
  /** The first and last turn in sight. */
  zoom: [number, number] | null;
  onPoint(turn: number | null): void;
  onChoose(turn: number | null): void;
  onZoom(zoom: [number, number]): void;
}

const FILL = themed("charts-blue");
const TRIGGER = themed("charts-red");
const CHOSEN = themed("foreground");
const TEXT = themed("descriptionForeground");

/** The fills, and a straight line from the last of them toward the trigger, for no longer than the past reaches back. */
function seriesOf({ fills, forecast, compactsAt }: ChartView): uPlot.AlignedData {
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
  #view: ChartView | undefined;

  constructor(container: HTMLElement) {
    const options: Omit<uPlot.Options, "width"> = {
      height: HEIGHT,
      cursor: { y: false, drag: { setScale: false, dist: 4 }, bind: { dblclick: () => null } },
      scales: {
        x: { time: false },
        y: { range: (_plot, _min, max) => [0, 1.06 * Math.max(max ?? 1, this.#view?.window ?? 0)] },
      },
      axes: [
        { size: 30, incrs: [1, 10, 100, 1000, 10_000].flatMap((power) => [power, 2 * power, 5 * power]) },
        { values: (_plot, ticks) => ticks.map(shortCount) },
      ],
      series: [
        {},
        { stroke: FILL, width: 2, fill: "rgba(64, 148, 255, 0.12)", points: { fill: FILL } },
        { stroke: FILL, width: 2, dash: [4, 5], points: { show: false } },
      ],
      hooks: {
        draw: [(plot) => this.#drawGuides(plot)],
        setCursor: [() => this.#view?.onPoint(this.#pointedTurn)],
        setSelect: [(plot) => this.#onSelect(plot)],
      },
    };
    this.#plot = createPlot(container, options, [[], [], []]);
    // uPlot stops the click that ends a drag.
    this.#plot.over.addEventListener("click", () => this.#view?.onChoose(this.#pointedTurn));
  }

  show(view: ChartView): void {
    this.#view = view;
    const series = seriesOf(view);
    const [min, max] = view.zoom ?? [1, Math.max(2, series[0][series[0].length - 1] ?? 0)];
    this.#plot.batch(() => {
      this.#plot.setData(series, false);
      this.#plot.setScale("x", { min, max });
    });
  }

  destroy(): void {
    this.#plot.destroy();
  }

  get #pointedTurn(): number | null {
    const { idx: index } = this.#plot.cursor;
    return index == null ? null : Math.min(index + 1, this.#view?.fills.length ?? 0);
  }

  #onSelect(plot: uPlot): void {
    const { left, width } = plot.select;
    if (width === 0) return;
    const first = Math.floor(plot.posToVal(left, "x"));
    this.#view?.onZoom([first, Math.max(first + 1, Math.ceil(plot.posToVal(left + width, "x")))]);
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  #drawGuides(plot: uPlot): void {
    if (!this.#view) return;
    const { ctx, bbox } = plot;
    const { compactions, compactsAt, triggerName, turn: chosen, fills } = this.#view;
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
    ctx.font = fontAt(unit);
    ctx.textAlign = "left";
    ctx.textBaseline = "bottom";
    ctx.setLineDash([2 * unit, 3 * unit]);
    const visible = compactions
      .map((turn) => plot.valToPos(turn + 0.5, "x", true))
      .filter((x) => x >= bbox.left && x <= bbox.left + bbox.width);
    const color = TEXT();
    // Above the plot, where the fill never is, and only where the label before leaves room.
    const labelWidth = ctx.measureText("compacted ").width;
    let freeFrom = 0;
    for (const x of visible) {
      line(color, x, bbox.top, x, bbox.top + bbox.height);
      const left = Math.min(x - labelWidth / 2, ctx.canvas.width - labelWidth);
      if (left < freeFrom) continue;
      ctx.fillText("compacted", left, bbox.top - 2 * unit);
      freeFrom = left + labelWidth;
    }
    if (compactsAt !== null) {
      const y = plot.valToPos(compactsAt, "y", true);
      ctx.setLineDash([]);
      line(TRIGGER(), bbox.left, y, bbox.left + bbox.width, y);
      ctx.fillText(`${triggerName} at ${shortCount(compactsAt)}`, bbox.left + 4 * unit, y - 3 * unit);
    }
    const x = plot.valToPos(chosen ?? 0, "x", true);
    if (chosen !== null && x >= bbox.left - 1 && x <= bbox.left + bbox.width + 1) {
      ctx.setLineDash([]);
      line(CHOSEN(), x, bbox.top, x, bbox.top + bbox.height);
      ctx.beginPath();
      ctx.arc(x, plot.valToPos(fills[chosen - 1] ?? 0, "y", true), 4 * unit, 0, 2 * Math.PI);
      ctx.fill();
    }
    ctx.restore();
  }
}
