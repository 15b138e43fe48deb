import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fullCount, hedged } from "../../../model/words";
import type { Jump, Timeline } from "../../breakdown/timeline-types";
import { Chart } from "./chart";
import { usePage, useQuery } from "./context";
import { editor, useSaved } from "./editor";
import { Bar, LineLink, Scroller, Subject } from "./parts";

const HINT =
  "Click a turn to read what made it grow, or use the arrow keys and Enter. Drag or press + to zoom, and Esc to zoom out.";
const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -25,
  PageDown: 25,
  Home: -Infinity,
  End: Infinity,
};
const KEY_ZOOMS: Record<string, number> = { "+": 0.5, "=": 0.5, "-": 2, Escape: Infinity };
/** A smaller cause is left out, unless it is the largest. */
const LEAST = { share: 0.01, tokens: 100 };

function describe({ fills, compactions }: Timeline, turn: number | null): string {
  const tokens = turn === null ? undefined : fills[turn - 1];
  if (turn === null || tokens === undefined) return HINT;
  const growth = tokens - (fills[turn - 2] ?? 0);
  const after = compactions.includes(turn - 1) ? ", after a compaction" : "";
  return `Turn ${turn}: ${fullCount(tokens)} tokens, ${growth < 0 ? "−" : "+"}${fullCount(Math.abs(growth))}${after}`;
}

function FillChart({ timeline }: { timeline: Timeline }) {
  const { heading, showLine } = usePage();
  const [turn, setTurn] = useSaved("turn", null);
  const [zoom, setZoom] = useSaved("zoom", null);
  const [pointed, setPointed] = useState<number | null>(null);
  const container = useRef<HTMLDivElement>(null);
  const chart = useRef<Chart | undefined>(undefined);
  const count = timeline.fills.length;

  function open(chosen: number | null) {
    const place = chosen === null ? undefined : timeline.places[chosen - 1];
    if (!place) return;
    setTurn(chosen);
    showLine(place.line, undefined, place.address);
  }

  useLayoutEffect(() => {
    if (container.current) chart.current = new Chart(container.current);
    return () => chart.current?.destroy();
  }, []);
  useLayoutEffect(() => {
    const { window, compactsAt } = heading.context;
    const triggerName = hedged(heading.context, "auto-compaction");
    const forecast = heading.isLive ? heading.forecast : null;
    const handlers = { onPoint: setPointed, onZoom: setZoom, onChoose: open };
    chart.current?.show({ ...timeline, window, compactsAt, triggerName, forecast, turn, zoom, ...handlers });
  }, [timeline, heading, turn, zoom]);

  /** Shows so many turns, with the chosen one among them. */
  function keepInSight(chosen: number, span: number, from: number) {
    const first = Math.max(1, Math.min(Math.max(from, chosen - span), chosen, count - span));
    setZoom(span >= count - 1 ? null : [first, first + span]);
  }

  function onKey(event: KeyboardEvent) {
    const [step, factor] = [KEY_STEPS[event.key], KEY_ZOOMS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || count === 0) return;
    if (event.key === "Enter") open(turn);
    else if (step !== undefined) {
      const next = Math.min(Math.max((turn ?? count + 1) + step, 1), count);
      setTurn(next);
      if (zoom) keepInSight(next, zoom[1] - zoom[0], zoom[0]);
    } else if (factor !== undefined) {
      const span = Math.max(4, Math.round((zoom ? zoom[1] - zoom[0] : count) * factor));
      keepInSight(turn ?? count, span, (turn ?? count) - Math.round(span / 2));
    } else return;
    event.preventDefault();
    setPointed(null);
  }

  return (
    <>
      <div
        id="chart"
        ref={container}
        data-focus="chart"
        tabIndex={0}
        role="slider"
        aria-label="Tokens in context at each turn. Enter opens what made it grow."
        aria-valuemin={1}
        aria-valuemax={count}
        aria-valuenow={turn ?? count}
        aria-valuetext={describe(timeline, turn ?? count)}
        onKeyDown={onKey}
      />
      <p class="under-chart">
        <span id="readout">{describe(timeline, pointed ?? turn)}</span>
        {zoom && (
          <button type="button" class="link" id="zoom" onClick={() => setZoom(null)}>
            Turns {zoom[0]} to {zoom[1]}: show all
          </button>
        )}
      </p>
    </>
  );
}

function JumpRow({ jump, largest }: { jump: Jump; largest: number }) {
  const { turn, growth, causes, unexplained, isEstimate, removedBy } = jump;
  const id = `${removedBy ?? "turn"}-${turn}`;
  const least = Math.max(LEAST.share * growth, LEAST.tokens);
  const shown = causes.filter(({ tokens }, index) => index === 0 || tokens >= least);
  const rest = unexplained >= least ? unexplained : 0;
  const isShared = shown.length + Math.sign(rest) > 1;
  const isRestLargest = rest > (shown[0]?.tokens ?? 0);
  const restLine = rest > 0 && (
    <div class="cause quiet">
      <span class="cut">{turn === 1 ? "The agent's own prompt and tools" : "Not in the transcript's text"}</span>{" "}
      {isShared && <span class="size">~{fullCount(rest)}</span>}
    </div>
  );
  return (
    <tr>
      <th scope="row">
        <LineLink id={id} line={causes[0]?.line ?? null} address={causes[0]?.address}>
          {turn}
        </LineLink>
      </th>
      <td class="number">
        {isEstimate && "~"}+{fullCount(growth)}
      </td>
      <td class="share">
        <Bar share={growth / largest} />
      </td>
      <td>
        {isRestLargest && restLine}
        {shown.map((cause, index) => (
          <div class="cause">
            <LineLink
              id={`${id}-cause-${index}`}
              line={cause.line}
              address={cause.address}
              name={cause.target ?? cause.name}
            >
              <Subject {...cause} />
            </LineLink>{" "}
            {isShared && <span class="size">~{fullCount(cause.tokens)}</span>}
          </div>
        ))}
        {!isRestLargest && restLine}
        {removedBy === "rewind" && <span class="tag">rewound</span>}
      </td>
    </tr>
  );
}

function JumpTable({ id, name, jumps, largest }: { id: string; name: string; jumps: Jump[]; largest: number }) {
  if (jumps.length === 0) return null;
  return (
    <table>
      <caption>{name}</caption>
      <thead>
        <tr>
          <th scope="col" class="turn">
            Turn
          </th>
          <th scope="col" class="number">
            Growth
          </th>
          <td class="share" />
          <th scope="col">What came before it</th>
        </tr>
      </thead>
      <tbody id={id}>
        {jumps.map((jump) => (
          <JumpRow key={`${jump.removedBy} ${jump.turn}`} jump={jump} largest={largest} />
        ))}
      </tbody>
    </table>
  );
}

export function TimelineView() {
  const timeline = useQuery(editor.pageTimeline);
  if (!timeline) return null;
  if (timeline.fills.length === 0) return <p class="column empty">No turn has been recorded yet.</p>;
  const { jumps } = timeline;
  const largest = Math.max(...jumps.map(({ growth }) => growth));
  return (
    <Scroller view="timeline">
      <FillChart timeline={timeline} />
      <JumpTable id="jumps" name="Largest jumps" jumps={jumps.filter((jump) => !jump.removedBy)} largest={largest} />
      <JumpTable
        id="removed-jumps"
        name="Since compacted or rewound"
        jumps={jumps.filter((jump) => jump.removedBy)}
        largest={largest}
      />
    </Scroller>
  );
}
