// The rows that are folded to a line: a tool call, and what the agent added by itself.
import type { ComponentChildren } from "preact";
import { fullCount, shortCount } from "../../../model/words";
import type { Addition, Destination, Excerpt, FileDiff, Row } from "../types";
import { usePage, useQuery } from "./context";
import { editor } from "./editor";
import { Chevron, FileName, Subject, splitPath } from "./parts";

/** A longer edit begins folded. */
const UNFOLDED_DIFF_LINES = 24;
const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };

/** What the user has folded or unfolded, by a row's index, or by that and an addition's. */
export interface Folds {
  unfolded: Record<string, boolean>;
  setUnfolded(id: string, isUnfolded: boolean): void;
}

interface Props<Kind extends Row["kind"]> extends Folds {
  index: number;
  row: Row & { kind: Kind };
  tabIndex: number;
}

export const Omitted = ({ count, unit }: { count: number; unit: string }) =>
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

function Detail({ index, addition = 0, showsInput }: { index: number; addition?: number; showsInput: boolean }) {
  const detail = useQuery(editor.pageDetail, index, addition);
  return detail ? (
    <>
      {showsInput && <Output name="Input" excerpt={detail.input} />}
      <Output name="Result" excerpt={detail.output} />
    </>
  ) : null;
}

function Diff({ diff, isNamed, isDone }: { diff: FileDiff; isNamed: boolean; isDone: boolean }) {
  const { cwd } = usePage().heading;
  return (
    <section class="diff" aria-label="Changes">
      {isNamed && (
        <p class="cut">
          <FileName path={diff.path} within={cwd} /> {diff.action === "delete" && (isDone ? "deleted" : "not deleted")}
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

interface FoldProps extends Pick<Folds, "setUnfolded"> {
  id: string;
  tabIndex: number;
  isOpen: boolean;
  subject: ComponentChildren;
  size: ComponentChildren;
}

function Fold({ id, tabIndex, isOpen, subject, size, setUnfolded }: FoldProps) {
  return (
    <button
      type="button"
      class="fold"
      tabIndex={tabIndex}
      aria-expanded={isOpen}
      onClick={() => setUnfolded(id, !isOpen)}
    >
      <Chevron />
      <span class="cut">{subject}</span> <span class="size">{size}</span>
    </button>
  );
}

const sizeOf = (tokens: number) => `${shortCount(tokens)} ${tokens === 1 ? "token" : "tokens"}`;

export function Tool(props: Props<"tool">) {
  const { row, index, unfolded } = props;
  const { diffs, isError, tokens } = row;
  const sum = (count: (diff: FileDiff) => number) => diffs.reduce((total, diff) => total + count(diff), 0);
  const [added, removed] = [sum((diff) => diff.added), sum((diff) => diff.removed)];
  const isEdit = diffs.length > 0;
  const isOpen = unfolded[index] ?? (isEdit && !isError && sum(({ lines }) => lines.length) <= UNFOLDED_DIFF_LINES);
  const size = (
    <>
      {isError && <span class="failed">failed </span>}
      {!isError && added > 0 && <span class="plus">+{added} </span>}
      {!isError && removed > 0 && <span class="minus">−{removed} </span>}
      {tokens === null ? "no result" : !isEdit && sizeOf(tokens)}
    </>
  );
  return (
    <>
      <Fold {...props} id={`${index}`} isOpen={isOpen} subject={<Subject {...row} />} size={size} />
      {isOpen && (
        <div class="detail">
          {diffs.map((diff) => (
            <Diff
              diff={diff}
              isNamed={diffs.length > 1 || diff.action === "delete"}
              isDone={tokens !== null && !isError}
            />
          ))}
          {/* An edit that began unfolded shows only its diff. */}
          {unfolded[index] && <Detail index={index} showsInput={!isEdit} />}
        </div>
      )}
    </>
  );
}

function Added(props: Props<"injected"> & { addition: Addition; nth: number; id: string; beginsOpen: boolean }) {
  const { index, addition, nth, id, unfolded, beginsOpen } = props;
  const isOpen = unfolded[id] ?? beginsOpen;
  return (
    <>
      <Fold {...props} isOpen={isOpen} subject={<Subject {...addition} />} size={sizeOf(addition.tokens)} />
      {isOpen && (
        <div class="detail">
          <Detail index={index} addition={nth} showsInput={false} />
        </div>
      )}
    </>
  );
}

export function additionAt({ additions }: { additions: Addition[] }, destination: Destination | undefined) {
  const onLine = additions.filter(({ line }) => line === destination?.line);
  return onLine.find(({ name, target }) => (target ?? name) === destination?.name) ?? onLine[0];
}

/** Several in a row are one line, which unfolds to a line for each. */
export function Additions(props: Props<"injected"> & { found: Destination | undefined }) {
  const { row, index, unfolded, found } = props;
  const { additions } = row;
  const [first] = additions;
  if (first && additions.length === 1)
    return <Added {...props} addition={first} nth={0} id={`${index}`} beginsOpen={false} />;

  const isOpen = unfolded[index] ?? false;
  const names = additions.map(({ name, target, isFile }) =>
    target && isFile ? splitPath(target).name : (target ?? name),
  );
  const tokens = additions.reduce((sum, addition) => sum + addition.tokens, 0);
  const subject = <Subject name={`${additions.length} added`} target={names.join(", ")} />;
  return (
    <>
      <Fold {...props} id={`${index}`} isOpen={isOpen} subject={subject} size={sizeOf(tokens)} />
      {isOpen && (
        <div class="additions">
          {additions.map((addition, nth) => (
            <Added
              {...props}
              addition={addition}
              nth={nth}
              id={`${index}.${nth}`}
              beginsOpen={addition === additionAt(row, found)}
            />
          ))}
        </div>
      )}
    </>
  );
}
