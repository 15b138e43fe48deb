import { fullCount, hedged, shortCount } from "../../../model/words";
import type { Advice, PartName } from "../../breakdown/types";
import { usePage, useQuery } from "./context";
import { editor, useSaved } from "./editor";
import { type Group, groupParts } from "./part-groups";
import { Bar, Chevron, FileName, LineLink, Scroller } from "./parts";
import { Treemap } from "./treemap";

const CHILDREN_SHOWN = 15;
const ADVICE_SHOWN = 4;

/** The whole window: what is in it, what is free, and where the agent compacts. */
function Meter({ kinds, total }: { kinds: Group[]; total: number }) {
  const { context } = usePage().heading;
  const { window, windowSource, compactsAt, estimate, caveats } = context;
  const percentOf = (tokens: number) => `${(100 * tokens) / Math.max(window ?? 0, total)}%`;
  return (
    <>
      <p class="fill">
        <span id="fill">
          <b>{`${estimate ? "~" : ""}${fullCount(total)}`}</b>
          {window !== null && ` of ${windowSource === "guess" ? "~" : ""}${fullCount(window)}`} tokens
        </span>
        {compactsAt !== null && <span>{hedged(context, `compacts at ${shortCount(compactsAt)}`)}</span>}
      </p>
      {window !== null && (
        <div class="meter" aria-hidden="true">
          {kinds.map(({ kind, name, tokens }) => (
            <span key={kind} data-kind={kind} title={name} style={{ width: percentOf(tokens) }} />
          ))}
          {compactsAt !== null && <span class="trigger" style={{ left: percentOf(compactsAt) }} />}
        </div>
      )}
      {caveats.length > 0 && <p class="quiet">{caveats.join(" ")}</p>}
      <p class="legend" aria-hidden="true">
        {kinds.map(({ kind, name }) => (
          <span key={kind} data-kind={kind}>
            <span class="swatch" /> {name}
          </span>
        ))}
      </p>
    </>
  );
}

interface Opening {
  open: string[];
  toggle(id: string): void;
}

const More = ({ id, count, toggle }: { id: string; count: number } & Pick<Opening, "toggle">) => (
  <button type="button" class="link" data-focus={id} onClick={() => toggle(id)}>
    Show {fullCount(count)} more
  </button>
);

function Name({ name, path, tool }: PartName) {
  const { cwd } = usePage().heading;
  if (!path) return <span title={name}>{name}</span>;
  return (
    <>
      {tool} <FileName path={path} within={cwd} />
    </>
  );
}

/** A long command or path in it is set apart and cut, so that the sentence around it can be read. */
function Sentence({ text, about }: { text: string; about: Advice["about"] }) {
  if (!about) return <span>{text}</span>;
  return (
    <span>
      <span class="subject cut">
        <Name {...about.subject} />
      </span>{" "}
      {about.finding}
    </span>
  );
}

function AdviceTable({ advice, open, toggle }: { advice: Advice[] } & Opening) {
  const { showLine, heading } = usePage();
  if (advice.length + heading.outdated.length === 0) return null;
  const shown = open.includes("advice") ? advice : advice.slice(0, ADVICE_SHOWN);
  return (
    <section id="advice" aria-labelledby="advice-heading">
      <h2 id="advice-heading">Worth a look</h2>
      <ul>
        {heading.outdated.map((text) => (
          <li>
            <b>Old</b> <span>{text}</span>
          </li>
        ))}
        {shown.map(({ text, about, tokens, line }, index) => (
          <li>
            <b>~{shortCount(tokens)}</b> <Sentence text={text} about={about} />{" "}
            {line !== null && (
              <button
                type="button"
                class="link"
                data-focus={`advice-${index}`}
                aria-label={`Show: ${text}`}
                onClick={() => showLine(line, about?.subject.name)}
              >
                Show
              </button>
            )}
          </li>
        ))}
      </ul>
      {shown.length < advice.length && <More id="advice" count={advice.length - shown.length} toggle={toggle} />}
    </section>
  );
}

function GroupRows({ group, depth, ...rest }: { group: Group; depth: number; total: number } & Opening) {
  const { id, kind, name, tokens, estimate, line, children } = group;
  const { open, toggle, total } = rest;
  const isOpen = open.includes(id);
  const shown = open.includes(`${id}-all`) ? children : children.slice(0, CHILDREN_SHOWN);
  const label = <Name {...group} />;
  const percent = (100 * tokens) / total;
  return (
    <>
      <tr data-kind={kind} data-depth={depth}>
        <th scope="row">
          {children.length > 0 ? (
            <button type="button" class="fold" data-focus={id} aria-expanded={isOpen} onClick={() => toggle(id)}>
              <Chevron />
              {depth === 0 && <span class="swatch" />}
              <span class="cut">{label}</span>{" "}
              {children.length > 1 && <span class="count">{`${depth > 0 ? "×" : ""}${children.length}`}</span>}
            </button>
          ) : (
            <LineLink id={id} line={line} name={name}>
              {label}
            </LineLink>
          )}
        </th>
        <td class="number">{`${estimate ? "~" : ""}${fullCount(tokens)}`}</td>
        <td class="number quiet percent">{percent < 0.5 ? "<1" : Math.round(percent)}%</td>
        <td class="share">
          <Bar share={tokens / total} />
        </td>
      </tr>
      {isOpen && shown.map((child) => <GroupRows key={child.id} group={child} depth={depth + 1} {...rest} />)}
      {isOpen && shown.length < children.length && (
        <tr data-depth={depth + 1}>
          <th scope="row" colSpan={4}>
            <More id={`${id}-all`} count={children.length - shown.length} toggle={toggle} />
          </th>
        </tr>
      )}
    </>
  );
}

export function WindowView() {
  const breakdown = useQuery(editor.pageBreakdown);
  const [open, setOpen] = useSaved("openParts", []);
  const { caveats } = usePage().heading.context;
  if (!breakdown) return null;
  const { tokens: total, parts, advice } = breakdown;
  if (!total) return <p class="column empty">{["The agent has recorded no figure yet.", ...caveats].join(" ")}</p>;
  const kinds = groupParts(parts);
  const opening = {
    open,
    toggle: (id: string) => setOpen(open.includes(id) ? open.filter((other) => other !== id) : [...open, id]),
  };
  return (
    <Scroller view="window">
      <Meter kinds={kinds} total={total} />
      <Treemap kinds={kinds} total={total} />
      <AdviceTable advice={advice} {...opening} />
      <table aria-label="What the context holds">
        <thead>
          <tr>
            <th scope="col">Part</th>
            <th scope="col" class="number">
              Tokens
            </th>
            <th scope="col" class="number percent">
              Share
            </th>
            <td class="share" />
          </tr>
        </thead>
        <tbody id="parts">
          {kinds.map((group) => (
            <GroupRows key={group.id} group={group} depth={0} total={total} {...opening} />
          ))}
        </tbody>
      </table>
      <p class="quiet">
        The parts add up to the session's figure. ~ marks an estimate: things that entered together share their measured
        growth by size.
      </p>
    </Scroller>
  );
}
