import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fullCount, shortCount } from "../../../model/words";
import { KIND_TITLES } from "../../breakdown/types";
import { usePage } from "./context";
import type { Group } from "./part-groups";
import { splitPath } from "./parts";

const HEIGHT = 250;
/** In square pixels. The smaller parts of a kind share one tile. */
const LEAST_AREA = 3200;
/** Tiles are laid out as squares and then stretched, since a name needs width. */
const STRETCH = 2.2;
const GAP = 2;
const LABEL_PX = { leastWidth: 40, padding: 6, line: 16 };

function Label({ group: { name, path, tool = "", tokens, estimate }, height }: { group: Group; height: number }) {
  const lines = Math.floor((height - LABEL_PX.padding) / LABEL_PX.line);
  if (lines < 1) return null;
  const nameLines = Math.min(Math.max(1, lines - 1), 3);
  // Cut between words, one line of "Edit a-long-name.ts" would be only "Edit…".
  const wordBreak = nameLines === 1 ? "break-all" : "normal";
  return (
    <>
      <span class="name" style={{ "--lines": nameLines, wordBreak }}>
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

function tilesOf(kinds: Group[], total: number, width: number) {
  const children = kinds.map((kind) => withSmallJoined(kind, (total * LEAST_AREA) / (width * HEIGHT)));
  const root = hierarchy({ children } as Group).sum((node) => (node.children.length === 0 ? node.tokens : 0));
  const layOut = treemap<Group>()
    .tile(treemapSquarify.ratio(1))
    .size([(width + GAP) / STRETCH, HEIGHT + GAP]);
  return layOut(root)
    .leaves()
    .map(({ data, x0, x1, y0, y1 }) => {
      const [left, top] = [Math.round(x0 * STRETCH), Math.round(y0)];
      const size = (length: number) => Math.max(1, Math.round(length) - GAP);
      return { group: data, left, top, width: size(x1 * STRETCH - left), height: size(y1 - top) };
    });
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

  const tiles = width > 0 ? tilesOf(kinds, total, width) : [];
  return (
    <div class="treemap" ref={container} style={{ height: `${HEIGHT}px` }} aria-hidden="true">
      {tiles.map(({ group, group: { id, kind, name, tokens, estimate, line }, ...box }) => (
        <button
          key={id}
          type="button"
          tabIndex={-1}
          disabled={line === null}
          data-kind={kind}
          style={{ left: `${box.left}px`, top: `${box.top}px`, width: `${box.width}px`, height: `${box.height}px` }}
          title={`${KIND_TITLES[kind]}: ${name}\n${estimate ? "~" : ""}${fullCount(tokens)} tokens`}
          onClick={() => line !== null && showLine(line, name)}
        >
          {box.width >= LABEL_PX.leastWidth && <Label group={group} height={box.height} />}
        </button>
      ))}
    </div>
  );
}
