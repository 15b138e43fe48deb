import { costCell, largeCount } from "../../../model/usage-words";
import { fullCount } from "../../../model/words";
import { type Dimension, type NamedRow, type SortColumn, tokenSum, type UsageView } from "../types";
import { button, element, exportButton, moveWithArrows, type Page, withShare } from "./dom";

export const TITLES: Record<Dimension, string> = {
  project: "Project",
  model: "Model",
  agent: "Agent",
  session: "Session",
};

export function toggleFilter(page: Page, by: Dimension, key: string): void {
  const { [by]: chosen, ...others } = page.choice.only;
  page.choose({ only: chosen === key ? others : { ...others, [by]: key } });
}

function heading(page: Page, by: Dimension, column: SortColumn, text: string): HTMLElement {
  const { sorts } = page.choice;
  const isSorted = sorts[by].column === column;
  const isAscending = isSorted ? !sorts[by].isAscending : column === "name";
  const sort = () => page.choose({ sorts: { ...sorts, [by]: { column, isAscending } } });
  return element(
    "th",
    { scope: "col", ...(isSorted && { "aria-sort": sorts[by].isAscending ? "ascending" : "descending" }) },
    button(`sort ${by} ${column}`, {}, sort, text),
  );
}

function rowOf(page: Page, by: Dimension, row: NamedRow, peak: number) {
  const { key, name, project, replies, tokens, usd, isListed } = row;
  const isChosen = page.choice.only[by] === key;
  const filter = button(
    `row ${by} ${key}`,
    { "aria-pressed": String(isChosen), title: by === "project" ? key : name },
    () => toggleFilter(page, by, key),
    name,
  );
  const open =
    isListed &&
    button(
      `open ${key}`,
      { class: "link", "aria-label": `Open ${name}`, tabindex: "-1" },
      () => page.request({ type: "openSession", key }),
      "Open",
    );
  // Tab goes from a row to its own link, and then leaves the table.
  if (open) filter.addEventListener("focus", () => open.setAttribute("tabindex", "0"));
  if (open)
    filter.addEventListener(
      "blur",
      ({ relatedTarget }) => relatedTarget !== open && open.setAttribute("tabindex", "-1"),
    );
  const split = `${fullCount(tokens.input)} input, ${fullCount(tokens.cacheRead)} cache read, ${fullCount(tokens.cacheWrite)} cache write, ${fullCount(tokens.output)} output`;
  const line = element(
    isChosen ? "tr.chosen" : "tr",
    {},
    element(
      "td",
      {},
      withShare(element("div.name", {}, filter, project && element("span", {}, project), open), (usd ?? 0) / peak),
    ),
    element("td", {}, fullCount(replies)),
    element("td", { title: split }, largeCount(tokenSum(tokens))),
    element("td", {}, costCell(row)),
  );
  return { line, filter };
}

export function tableSection(view: UsageView, by: Dimension, page: Page): HTMLElement {
  const { rows, count } = view.tables[by];
  const peak = Math.max(...rows.map(({ usd }) => usd ?? 0));
  const drawn = rows.map((row) => rowOf(page, by, row, peak));
  const filters = drawn.map(({ filter }) => filter);
  moveWithArrows(filters, 0, ["ArrowUp", "ArrowDown"]);
  const title = `By ${by}`;
  const columns: [SortColumn, string][] = [
    ["name", TITLES[by]],
    ["replies", "Replies"],
    ["tokens", "Tokens"],
    ["usd", "Cost"],
  ];
  return element(
    `section.card.by-${by}`,
    {},
    element(
      "header",
      {},
      element("h2", {}, title),
      count > rows.length && element("span.quiet", {}, `${rows.length} of ${fullCount(count)}`),
      exportButton(page, by),
    ),
    element(
      "div.scrolls",
      { "data-id": title },
      element(
        "table",
        { "aria-label": title },
        element("thead", {}, element("tr", {}, ...columns.map(([column, text]) => heading(page, by, column, text)))),
        element("tbody", {}, ...drawn.map(({ line }) => line)),
      ),
    ),
  );
}
