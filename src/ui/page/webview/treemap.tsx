import { hierarchy, treemap } from "d3-hierarchy";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fullCount, shortCount } from "../../../model/words";
import { usePage } from "./context";
import { type Group, isPath, KIND_NAMES } from "./part-groups";
import { splitPath } from "./parts";

const HEIGHT = 230;
/** In square pixels. The smaller parts of a kind share one tile. */
const LEAST_AREA = 700;
const LABEL_PX = { width: 48, height: 22, twoLines: 38 };

function withSmallJoined(kind: Group, leastTokens: number): Group {
  const tiles = kind.children.map((child) => ({ ...child, children: [] }));
  const small = tiles.filter(({ tokens }) => tokens < leastTokens);
  if (small.length < 2) return { ...kind, children: tiles };
  const tokens = small.reduce((sum, tile) => sum + tile.tokens, 0);
  const name = small.length === tiles.length ? kind.name : `${small.length} smaller`;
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
      {tiles.map(({ data: { id, kind, name, tokens, estimate, line }, x0, x1, y0, y1 }) => (
        <button
          key={id}
          type="button"
          tabIndex={-1}
          disabled={line === null}
          data-kind={kind}
          style={{ left: `${x0}px`, top: `${y0}px`, width: `${x1 - x0}px`, height: `${y1 - y0}px` }}
          title={`${KIND_NAMES[kind]}: ${name}\n${estimate ? "~" : ""}${fullCount(tokens)} tokens`}
          onClick={() => line !== null && showLine(line)}
        >
          {x1 - x0 >= LABEL_PX.width && y1 - y0 >= LABEL_PX.height && (
            <>
              <span class="cut">{isPath(name) ? splitPath(name).name : name}</span>
              {y1 - y0 >= LABEL_PX.twoLines && (
                <span class="size">{`${estimate ? "~" : ""}${shortCount(tokens)}`}</span>
              )}
            </>
          )}
        </button>
      ))}
    </div>
  );
}
