import { useState } from "preact/hooks";
import { costCell, largeCount } from "../../../model/usage-words";
import { fullCount } from "../../../model/words";
import { type Dimension, tokenSum } from "../types";
import { BY_COST, type NamedRow, type SortColumn } from "../view-types";
import { editor, type Page } from "./editor";
import { colourOf, ExportLink, spanText, TITLES, toggleFilter } from "./parts";

type Props = Page & { by: Dimension };

function Heading({ by, choice: { sorts }, choose, column, name }: Props & { column: SortColumn; name: string }) {
  const sort = sorts[by] ?? BY_COST;
  const isSorted = sort.column === column;
  const order = sort.isAscending ? "ascending" : "descending";
  const isAscending = isSorted ? !sort.isAscending : column === "name";
  return (
    <th scope="col" class={column} aria-sort={isSorted ? order : undefined}>
      <button type="button" onClick={() => choose({ sorts: { ...sorts, [by]: { column, isAscending } } })}>
        {name}
      </button>
    </th>
  );
}

function Cells({ row, peak, tabIndex, ...page }: Props & { row: NamedRow; peak: number; tabIndex: number }) {
  const { key, name, project, replies, tokens, usd, isListed, firstDay, lastDay } = row;
  const { by, choice, view } = page;
  const series = view.chart.series.find((each) => each.key === key);
  const split = `${fullCount(tokens.input)} input, ${fullCount(tokens.cacheRead)} cache read, ${fullCount(tokens.cacheWrite)} cache write, ${fullCount(tokens.output)} output`;
  return (
    <>
      <td>
        <div class="share" style={{ "--share": `${usd ? (100 * usd) / peak : 0}%` }}>
          <button
            type="button"
            class="cut"
            aria-pressed={choice.only[by] === key}
            title={by === "project" ? key : name}
            tabIndex={tabIndex}
            onClick={() => toggleFilter(page, by, key)}
          >
            {by === choice.stackBy && <i style={{ background: colourOf(series?.colour ?? null) }} />}
            {name}
          </button>
          {project && <span class="cut quiet">{project}</span>}
          {isListed && (
            <button
              type="button"
              class="link"
              aria-label={`Open ${name}`}
              tabIndex={tabIndex}
              onClick={() => editor.openSession(key)}
            >
              Open
            </button>
          )}
        </div>
      </td>
      {firstDay && lastDay && (
        <td class="lastDay" title={spanText({ since: firstDay, until: lastDay }, view.today)}>
          {spanText({ since: lastDay, until: lastDay }, view.today)}
        </td>
      )}
      <td class="replies">{fullCount(replies)}</td>
      <td class="tokens" title={split}>
        {largeCount(tokenSum(tokens))}
      </td>
      <td class="usd">{costCell(row)}</td>
    </>
  );
}

/** Tab stops at one row of a table, and the arrow keys move to the others. */
function moveWithArrows(event: KeyboardEvent & { currentTarget: HTMLElement }, current: number): void {
  const next = { ArrowUp: current - 1, ArrowDown: current + 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  [...event.currentTarget.querySelectorAll<HTMLElement>("[aria-pressed]")].at(next)?.focus();
}

export function TableCard(props: Props) {
  const { by, view, choice } = props;
  const { rows, count } = view.tables[by];
  const [focusedKey, setFocusedKey] = useState<string>();
  const current = Math.max(
    0,
    rows.findIndex(({ key }) => key === focusedKey),
  );
  const peak = Math.max(...rows.map(({ usd }) => usd ?? 0));
  return (
    <section class={`card by-${by}`}>
      <header>
        <h2>By {by}</h2>
        {count > rows.length && <span class="quiet">{`${rows.length} of ${fullCount(count)}`}</span>}
        <ExportLink choice={choice} by={by} />
      </header>
      <div class="scrolls">
        <table aria-label={`By ${by}`}>
          <thead>
            <tr>
              <Heading {...props} column="name" name={TITLES[by]} />
              {by === "session" && <Heading {...props} column="lastDay" name="Last used" />}
              <Heading {...props} column="replies" name="Replies" />
              <Heading {...props} column="tokens" name="Tokens" />
              <Heading {...props} column="usd" name="Cost" />
            </tr>
          </thead>
          <tbody onKeyDown={(event) => moveWithArrows(event, current)}>
            {rows.map((row, index) => (
              <tr key={row.key} onFocusIn={() => setFocusedKey(row.key)}>
                <Cells {...props} row={row} peak={peak} tabIndex={index === current ? 0 : -1} />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
