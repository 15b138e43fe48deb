import { useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import { Virtualizer } from "virtua";
import type { Destination } from "../types";
import { usePage } from "./context";
import { editor, saved, useSaved } from "./editor";
import { moveFocus } from "./focus";
import { RowView } from "./row";
import { RowStore } from "./row-store";
import { ScrollAnchor } from "./scroll-anchor";

/** What is left in sight above a row that the reader was led to. */
const LEAD_IN_PX = 64;

/** Only the rows in sight exist, so a session of any length scrolls alike. */
export function ConversationView({ destination }: { destination: Destination | undefined }) {
  const { heading, rowCount, revision, fail } = usePage();
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const store = useMemo(() => new RowStore(() => redraw(undefined), fail), [fail]);
  const anchor = useMemo(() => new ScrollAnchor(() => store.isLoading), [store]);
  const area = useRef<HTMLDivElement>(null);
  const [savedRow, setCurrent] = useSaved("currentRow", heading.isLive ? rowCount - 1 : 0);
  const [unfolded, setUnfolded] = useSaved("unfolded", {});
  const [found, setFound] = useState<{ row: number; destination: Destination | undefined }>();
  const [isAtEnd, setAtEnd] = useState(true);
  const current = Math.max(0, Math.min(savedRow, rowCount - 1));

  function select(row: number) {
    setCurrent(row);
    moveFocus(`row-${row}`);
  }

  /** A match that is deep in its row is brought to the middle of the view. */
  function showMark(row: number, depthPx: number) {
    const middle = (area.current?.clientHeight ?? 0) / 2;
    anchor.hold({ row, offset: Math.max(-LEAD_IN_PX, depthPx - middle) });
  }

  // This is read before the list has grown: only a reader at the end of a live session is taken along.
  const follows = anchor.isAtEnd && heading.isLive;
  anchor.rowCount = rowCount;
  useLayoutEffect(() => void (follows ? anchor.hold("end") : setAtEnd(false)), [revision]);

  useLayoutEffect(() => {
    const line = destination?.line;
    if (line === undefined) return anchor.hold(saved.place ?? (heading.isLive ? "end" : { row: 0, offset: 0 }));
    editor.pageRowAt(line, (destination?.mark ?? destination)?.address).then((row) => {
      anchor.hold({ row, offset: -LEAD_IN_PX });
      setFound({ row, destination });
      setUnfolded({ ...saved.unfolded, [row]: true });
      select(row);
    }, fail);
  }, [destination]);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(anchor.onResize);
    if (area.current?.firstElementChild) observer.observe(area.current.firstElementChild);
    return () => observer.disconnect();
  }, [anchor]);

  function onKey(event: KeyboardEvent) {
    anchor.release();
    // Until a row has the focus, either arrow goes to the first in sight.
    const first = event.target === area.current ? anchor.list?.findItemIndex(anchor.list.scrollOffset) : undefined;
    const row = { ArrowUp: first ?? current - 1, ArrowDown: first ?? current + 1, Home: 0, End: rowCount - 1 }[
      event.key
    ];
    if (row === undefined || event.altKey || event.shiftKey) return;
    event.preventDefault();
    if (row < 0 || row >= rowCount) return;
    if (event.key === "End") anchor.hold("end");
    else anchor.list?.scrollToIndex(row, { align: "nearest" });
    select(row);
  }

  return (
    <>
      <div
        class="scroller conversation"
        data-focus="view"
        tabIndex={-1}
        role="feed"
        aria-label="Conversation"
        aria-busy={store.isLoading}
        ref={area}
        onKeyDown={onKey}
        onWheel={anchor.release}
        onPointerDown={anchor.release}
      >
        <Virtualizer
          ref={(list) => {
            anchor.list = list;
          }}
          data={useMemo(() => Array.from({ length: rowCount }), [rowCount])}
          keepMounted={rowCount > 0 ? [current] : []}
          bufferSize={600}
          itemSize={48}
          onScroll={(offset) => {
            anchor.onScroll(offset);
            setAtEnd(anchor.isAtEnd);
          }}
        >
          {(_, index) => (
            <RowView
              key={index}
              index={index}
              row={store.get(index, revision)}
              isCurrent={index === current}
              found={index === found?.row ? found.destination : undefined}
              unfolded={unfolded}
              setUnfolded={(id, isUnfolded) => setUnfolded({ ...unfolded, [id]: isUnfolded })}
              onFocus={() => setCurrent(index)}
              onMarkPlaced={(depthPx) => showMark(index, depthPx)}
            />
          )}
        </Virtualizer>
        {rowCount === 0 && <p class="column empty">Nothing has been said yet.</p>}
      </div>
      {heading.isLive && !isAtEnd && !anchor.isAtEnd && (
        <button type="button" class="latest" onClick={() => anchor.hold("end")}>
          Go to the latest
        </button>
      )}
    </>
  );
}
