import "uplot/dist/uPlot.min.css";
import uPlot from "uplot";

/** Looked up at each draw, so that a change of theme needs only a redraw. */
export const themed = (name: string) => () => getComputedStyle(document.body).getPropertyValue(`--vscode-${name}`);

export const fontAt = (pixelRatio: number): string => `${11 * pixelRatio}px ${themed("font-family")()}`;

/** A chart in the editor's theme, which follows the size of its container until it is destroyed. */
export function createPlot(
  container: HTMLElement,
  { axes = [], ...options }: Omit<uPlot.Options, "width">,
  data: uPlot.AlignedData,
): uPlot {
  const axis = {
    stroke: themed("descriptionForeground"),
    grid: { stroke: "rgba(128, 128, 128, 0.2)", width: 1 },
    ticks: { show: false },
    font: fontAt(1),
  };
  const size = new ResizeObserver(() => plot.setSize({ width: container.clientWidth, height: options.height }));
  const theme = new MutationObserver(() => plot.redraw(false, true));
  const destroy = () => {
    size.disconnect();
    theme.disconnect();
  };
  const plot = new uPlot(
    {
      ...options,
      width: container.clientWidth,
      legend: { show: false },
      axes: axes.map((own) => ({ ...axis, ...own })),
      plugins: [{ hooks: { destroy } }],
    },
    data,
    container,
  );
  size.observe(container);
  theme.observe(document.documentElement, { attributeFilter: ["style"] });
  return plot;
}
