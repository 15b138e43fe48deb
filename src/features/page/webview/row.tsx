// One entry of the conversation.

import { fullCount } from "../../../model/words";
import type { Destination, Row } from "../types";
import { usePage } from "./context";
import { editor } from "./editor";
import { Additions, additionAt, type Folds, Omitted, Tool } from "./folds";
import { Markdown } from "./markdown";
import { SearchMark } from "./search-mark";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface Props extends Folds {
  index: number;
  row: Row | undefined;
  /** Only this row's controls are in the tab order. */
  isCurrent: boolean;
  /** Set if the reader was led here. */
  found: Destination | undefined;
  onFocus(): void;
  /** A search's match has been drawn, so far below the row's top. */
  onMarkPlaced(depthPx: number): void;
}

function Subagent({ id, tabIndex }: { id: string; tabIndex: number }) {
  const subagent = usePage().heading.subagents.find((each) => each.id === id);
  if (!subagent) return null;
  return (
    <button type="button" class="subagent" tabIndex={tabIndex} onClick={() => editor.openSession(subagent.key)}>
      <b>Subagent</b> <span class="cut">{subagent.title}</span> <span class="size">{subagent.summary}</span>
    </button>
  );
}

function Speaker({ row }: { row: Row }) {
  const { agentName, parent } = usePage().heading;
  const asker = parent ? "Task" : "You";
  return (
    <h2>
      {row.kind === "prompt" ? asker : agentName} {row.at !== null && <time>{TIME.format(row.at)}</time>}{" "}
      {row.isRewound && <span class="tag">rewound</span>}
    </h2>
  );
}

function Content(props: Props & { row: Row; tabIndex: number }) {
  const { row } = props;
  switch (row.kind) {
    case "prompt":
    case "reply":
      return (
        <>
          {row.kind === "prompt" ? <div class="markdown typed">{row.text}</div> : <Markdown text={row.text} />}
          <Omitted count={row.omitted} unit="character" />
        </>
      );
    case "tool":
      return <Tool {...props} row={row} />;
    case "injected":
      return <Additions {...props} row={row} />;
    case "compaction":
      return <p class="divider">Compacted{row.tokensBefore !== null && ` at ${fullCount(row.tokensBefore)} tokens`}</p>;
    case "rewind":
      return <p class="divider">Rewound</p>;
    default:
      return <>{row.text}</>;
  }
}

export function RowView(props: Props) {
  const { index, row, isCurrent, found, onFocus, onMarkPlaced } = props;
  const { rowCount } = usePage();
  const tabIndex = isCurrent ? 0 : -1;
  const classes = [row?.kind ?? "loading", row?.isRewound && "rewound", found && "found"];
  const addition = row?.kind === "injected" ? additionAt(row, found) : undefined;
  const onKey = ({ target, currentTarget, key }: KeyboardEvent) => {
    if (key === "Enter" && target === currentTarget && target instanceof Element)
      target.querySelector<HTMLElement>(".fold")?.click();
  };
  return (
    <div class="column">
      <article
        class={classes.filter(Boolean).join(" ")}
        data-focus={`row-${index}`}
        tabIndex={tabIndex}
        aria-posinset={index + 1}
        aria-setsize={rowCount}
        aria-labelledby={`content-${index}`}
        onFocusIn={onFocus}
        onKeyDown={onKey}
      >
        <div id={`content-${index}`} class="content">
          {row?.opensTurn && <Speaker row={row} />}
          {row && <Content {...props} row={row} tabIndex={tabIndex} />}
          {row && found?.mark && <SearchMark mark={found.mark} onPlaced={onMarkPlaced} />}
          {row?.subagentIds.map((id) => (
            <Subagent key={id} id={id} tabIndex={tabIndex} />
          ))}
        </div>
        {row && (
          <button
            type="button"
            class="link raw"
            tabIndex={tabIndex}
            title="Open the raw record"
            aria-label="Open the raw record"
            onClick={() => editor.openRecord((addition ?? row).line)}
          >
            {"{ }"}
          </button>
        )}
      </article>
    </div>
  );
}
