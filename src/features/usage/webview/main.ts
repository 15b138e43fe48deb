// The usage page. It runs in the webview, and is drawn whole from each view that the worker sends.
import "./styles/page.css";
import "./styles/chart.css";
import "./styles/tables.css";
import { DIMENSIONS, type UsageChoice, type UsageMessage, type UsageRequest, type UsageView } from "../types";
import { chartSection, dateText } from "./chart";
import { button, type Child, element, options, type Page } from "./dom";
import { cacheSection, headlines, limitsSection, notes } from "./summary";
import { TITLES, tableSection, toggleFilter } from "./tables";

declare function acquireVsCodeApi(): {
  postMessage(request: UsageRequest): void;
  getState(): UsageChoice | undefined;
  setState(choice: UsageChoice): void;
};
const editor = acquireVsCodeApi();

const BY_COST = { column: "usd", isAscending: false } as const;
const RANGES: [number | null, string][] = [
  [7, "7 days"],
  [30, "30 days"],
  [90, "90 days"],
  [null, "All"],
];

const page: Page = {
  choice: editor.getState() ?? {
    days: 30,
    period: null,
    only: {},
    stackBy: "model",
    sorts: { project: BY_COST, model: BY_COST, agent: BY_COST, session: BY_COST },
  },
  choose(change) {
    page.choice = { ...page.choice, ...change };
    editor.setState(page.choice);
    page.request({ type: "choose", choice: page.choice });
  },
  request: (request) => editor.postMessage(request),
};

function filters({ tables }: UsageView): Child[] {
  const { period, only } = page.choice;
  const chip = (text: string, clear: () => void) =>
    button(
      `clear ${text}`,
      { class: "chip", "aria-label": `Clear ${text}`, title: text },
      clear,
      element("span", {}, text),
      "×",
    );
  return [
    period &&
      chip(`${dateText(period.since)}${period.until > period.since ? ` to ${dateText(period.until)}` : ""}`, () =>
        page.choose({ period: null }),
      ),
    ...DIMENSIONS.map((by) => {
      const key = only[by];
      const name = tables[by].rows.find((row) => row.key === key)?.name ?? key;
      return key !== undefined && chip(`${TITLES[by]}: ${name}`, () => toggleFilter(page, by, key));
    }),
  ];
}

function contentOf(view: UsageView): HTMLElement {
  const range = options("Range", RANGES, page.choice.days, (days) => page.choose({ days, period: null }));
  const tables = [
    ...(["project", "model", "agent"] as const).map((by) => tableSection(view, by, page)),
    cacheSection(view),
    tableSection(view, "session", page),
  ];
  return element(
    "main",
    {},
    element(
      "header.top",
      {},
      element("h1", {}, "Usage"),
      element("span.quiet", {}, "API-equivalent"),
      ...filters(view),
      range,
    ),
    ...notes(view, page),
    headlines(view),
    limitsSection(view, Date.now()),
    chartSection(view.chart, page),
    view.tables.agent.count > 0
      ? element("div.tables", {}, ...tables)
      : element("p.quiet", {}, "No usage in this range."),
    element(
      "p.quiet",
      {},
      "Costs are what these tokens would cost through the API, not what a plan charges. They can be low: agents do not log every call.",
    ),
  );
}

let shown = "";

/** A redraw keeps the focus and each table's place, and is skipped if nothing would change. */
function draw(view: UsageView): void {
  const content = contentOf(view);
  if (content.outerHTML === shown) return;
  shown = content.outerHTML;
  const marked = () => [...document.querySelectorAll<HTMLElement>("[data-id]")];
  const focusedId = document.hasFocus() && document.activeElement?.getAttribute("data-id");
  const scrolled = new Map(marked().map(({ dataset, scrollTop }) => [dataset["id"], scrollTop]));
  document.querySelector("main")?.replaceWith(content);
  for (const target of marked()) {
    const top = scrolled.get(target.dataset["id"]);
    if (top) target.scrollTop = top;
    if (target.dataset["id"] === focusedId) target.focus({ preventScroll: true });
  }
}

addEventListener("message", ({ data }: MessageEvent<UsageMessage>) => {
  document.getElementById("failure")?.replaceChildren("failure" in data ? data.failure : "");
  if ("view" in data && JSON.stringify(data.choice) === JSON.stringify(page.choice)) draw(data.view);
});
page.choose({});
