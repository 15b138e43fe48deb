import { hierarchy, treemap } from "d3-hierarchy";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { KIND_TITLES } from "../../../model/breakdown";
import { fullCount, shortCount } from "../../../model/words";
import { usePage } from "./context";
import type { Group } from "./part-groups";
import { splitPath } from "./parts";

const HEIGHT = 250;
/** In square pixels. The smaller parts of a kind share one tile. */
const LEAST_AREA = 2600;
const LABEL_PX = { leastWidth: 40, padding: 6, line: 16 };

function Label({ group: { name, path, tool = "", tokens, estimate }, height }: { group: Group; height: number }) {
  const lines = Math.floor((height - LABEL_PX.padding) / LABEL_PX.line);
  if (lines < 1) return null;
  return (
    <>
      <span class="name" style={{ "--lines": Math.min(Math.max(1, lines - 1), 3) }}>
        {path ? `${tool} ${splitPath(path).name}` : name}
      </span>
      {lines > 1 && <span class="size">{`${estimate ? "~" : ""}${shortCount(tokens)}`}</span>}
    </>
  );
}

function withSmallJoined(kind: Group, leastTokens: number): Group {
  const tiles = kind.children.map((child) => ({ ...child, children: [] }));
  const small = tiles.filter(({ tokens }) => tokens < leastTokens);
  if (small.length < 2) return { ...kind, children: tiles };
  const tokens = small.reduce((sum, tile) => sum + tile.tokens, 0);
  const name = small.length === tiles.length ? kind.name : `${kind.name}: ${small.length} smaller`;
  return {
    ...kind,
    children: [
      ...tiles.slice(0, -small.length),
      { ...kind, id: `${kind.id}-rest`, name, tokens, line: null, children: [] },
    ],
  };
}

/** Each part as an area. The table below says the same to a keyboard or a screen reader. */
export function Treemap({ kinds, total }: { kinds: Group[]; total: number }) {
  const { showLine } = usePage();
  const container = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (container.current) observer.observe(container.current);
    return () => observer.disconnect();
  }, []);

  const children = kinds.map((kind) => withSmallJoined(kind, (total * LEAST_AREA) / (width * HEIGHT)));
  const root = hierarchy({ children } as Group).sum((node) => (node.children.length === 0 ? node.tokens : 0));
  const tiles = width > 0 ? treemap<Group>().size([width, HEIGHT]).paddingInner(2).round(true)(root).leaves() : [];
  return (
    <div class="treemap" ref={container} style={{ height: `${HEIGHT}px` }} aria-hidden="true">
      {tiles.map(({ data, data: { id, kind, name, tokens, estimate, line }, x0, x1, y0, y1 }) => (
        <button
          key={id}
          type="button"
          tabIndex={-1}
          disabled={line === null}
          data-kind={kind}
          style={{ left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` }}
          title={`${KIND_TITLES[kind]}: ${name}\n${estimate ? "~" : ""}${fullCount(tokens)} tokens`}
          onClick={() => line !== null && showLine(line, name)}
        >
          {x1 - x0 >= LABEL_PX.leastWidth && <Label group={data} height={y1 - y0} />}
        </button>
      ))}
    </div>
  );
}
