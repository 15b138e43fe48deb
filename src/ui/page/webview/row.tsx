// One entry of the conversation.
import type { ComponentChildren } from "preact";
import type { Excerpt, FileDiff, Row } from "../../../model/page";
import { fullCount, shortCount } from "../../../model/words";
import { usePage, useQuery } from "./context";
import { editor } from "./editor";
import { Markdown } from "./markdown";
import { Chevron, FileName, Subject } from "./parts";

/** A longer edit begins folded. */
const UNFOLDED_DIFF_LINES = 24;
const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

interface Props {
  index: number;
  row: Row | undefined;
  /** Only this row's controls are in the tab order. */
  isCurrent: boolean;
  /** The reader was led here. */
  isFound: boolean;
  /** Undefined until it has been folded or unfolded. */
  isUnfolded: boolean | undefined;
  setUnfolded(isUnfolded: boolean): void;
  onFocus(): void;
}

type Of<Kind extends Row["kind"]> = Props & { row: Row & { kind: Kind }; tabIndex: number };

const Omitted = ({ count, unit }: { count: number; unit: string }) =>
  count > 0 ? <p class="omitted">{`${fullCount(count)} more ${unit}s are not shown.`}</p> : null;

function Output({ name, excerpt }: { name: string; excerpt: Excerpt | null }) {
  if (!excerpt) return null;
  return (
    <section aria-label={name}>
      <pre>{excerpt.text || "(no text)"}</pre>
      <Omitted count={excerpt.omitted} unit="character" />
    </section>
  );
}

function Detail({ index, showsInput }: { index: number; showsInput: boolean }) {
  const detail = useQuery("detail", index);
  return detail ? (
    <>
      {showsInput && <Output name="Input" excerpt={detail.input} />}
      <Output name="Result" excerpt={detail.output} />
    </>
  ) : null;
}

function Diff({ diff, isNamed }: { diff: FileDiff; isNamed: boolean }) {
  const { cwd } = usePage().heading;
  return (
    <section class="diff" aria-label="Changes">
      {isNamed && (
        <p class="cut">
          <FileName path={diff.path} within={cwd} /> {diff.action === "delete" && "deleted"}
        </p>
      )}
      <pre>
        {diff.lines.map((line) => (
          <div class={DIFF_CLASSES[line.charAt(0)]}>
            <span class="sign">{line === "@@" ? "⋯" : line.charAt(0)}</span>
            {line !== "@@" && line.slice(1)}
          </div>
        ))}
      </pre>
      <Omitted count={diff.omittedLines} unit="line" />
    </section>
  );
}

function Fold(
  props: Props & { tabIndex: number; isOpen: boolean; subject: ComponentChildren; size: ComponentChildren },
) {
  return (
    <button
      type="button"
      class="fold"
      tabIndex={props.tabIndex}
      aria-expanded={props.isOpen}
      onClick={() => props.setUnfolded(!props.isOpen)}
    >
      <Chevron />
      <span class="cut">{props.subject}</span> <span class="size">{props.size}</span>
    </button>
  );
}

const sizeOf = (characters: number) => ["no text", "1 char"][characters] ?? `${shortCount(characters)} chars`;

function Tool(props: Of<"tool">) {
  const { row, index, isUnfolded } = props;
  const { diffs, isError, characters } = row;
  const sum = (count: (diff: FileDiff) => number) => diffs.reduce((total, diff) => total + count(diff), 0);
  const [added, removed] = [sum((diff) => diff.added), sum((diff) => diff.removed)];
  const isEdit = diffs.length > 0;
  const isOpen = isUnfolded ?? (isEdit && !isError && sum(({ lines }) => lines.length) <= UNFOLDED_DIFF_LINES);
  const size = (
    <>
      {isError && <span class="failed">failed </span>}
      {added > 0 && <span class="plus">+{added} </span>}
      {removed > 0 && <span class="minus">−{removed}</span>}
      {!isEdit && (characters === null ? "no result" : sizeOf(characters))}
    </>
  );
  return (
    <>
      <Fold {...props} isOpen={isOpen} subject={<Subject {...row} />} size={size} />
      {isOpen && (
        <div class="detail">
          {diffs.map((diff) => (
            <Diff diff={diff} isNamed={diffs.length > 1 || diff.action === "delete"} />
          ))}
          {(!isEdit || isError) && <Detail index={index} showsInput={!isEdit} />}
        </div>
      )}
    </>
  );
}

function Injected(props: Of<"injected">) {
  const { row, index, isUnfolded: isOpen = false } = props;
  return (
    <>
      <Fold {...props} isOpen={isOpen} subject={<Subject {...row} />} size={sizeOf(row.characters)} />
      {isOpen && (
        <div class="detail">
          <Detail index={index} showsInput={false} />
        </div>
      )}
    </>
  );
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
          <Markdown text={row.text} />
          <Omitted count={row.omitted} unit="character" />
        </>
      );
    case "tool":
      return <Tool {...props} row={row} />;
    case "injected":
      return <Injected {...props} row={row} />;
    case "compaction":
      return <p class="divider">Compacted{row.tokensBefore !== null && ` at ${fullCount(row.tokensBefore)} tokens`}</p>;
    case "rewind":
      return <p class="divider">Rewound</p>;
    default:
      return <>{row.text}</>;
  }
}

export function RowView(props: Props) {
  const { index, row, isCurrent, isFound, onFocus } = props;
  const { rowCount } = usePage();
  const tabIndex = isCurrent ? 0 : -1;
  const classes = [row?.kind ?? "loading", row?.isRewound && "rewound", isFound && "found"];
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
            onClick={() => editor.openRecord(row.line)}
          >
            {"{ }"}
          </button>
        )}
      </article>
    </div>
  );
}
