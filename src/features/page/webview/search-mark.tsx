// Marks a search's match in the row that holds it, and brings it into sight.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type TextEvent, typeAt } from "../../../model/text-events";
import type { Mark } from "../../search/types";
import { patternFor, withoutMarks } from "../../search/types";

/** The name that the style sheet gives its colours to. A highlight leaves the elements as they were drawn. */
const HIGHLIGHT = "search-match";

/** Where in a row each type of text is drawn. */
const HOLDERS: Record<TextEvent["type"], string> = {
  prompt: ".markdown",
  replyText: ".markdown",
  toolCall: '.diff, [aria-label="Input"]',
  toolResult: '[aria-label="Result"]',
  injected: '[aria-label="Result"]',
};

/** A match may run over several text nodes. */
function rangeIn(holder: Element, pattern: RegExp): Range | undefined {
  const found = pattern.exec(holder.textContent ?? "");
  if (!found) return undefined;
  const [start, end] = [found.index, found.index + found[0].length];
  const range = new Range();
  const texts = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
  for (let offset = 0; offset < end && texts.nextNode(); offset += texts.currentNode.nodeValue?.length ?? 0) {
    const text = texts.currentNode as Text;
    if (start >= offset && start < offset + text.length) range.setStart(text, start - offset);
    range.setEnd(text, Math.min(end - offset, text.length));
  }
  return range;
}

/** How far below the top of its row the match is, once any box that scrolls by itself shows it. */
function reveal(range: Range, row: Element): number {
  const box = range.startContainer.parentElement?.closest("pre");
  const depthIn = (element: Element) => range.getBoundingClientRect().top - element.getBoundingClientRect().top;
  if (box) box.scrollTop += depthIn(box) - box.clientHeight / 3;
  return depthIn(row);
}

/** A row is drawn again when it comes back into sight, which must not move the reader. */
const placedMarks = new WeakSet<Mark>();

/** What the row does not draw, such as a link's address or the end of a very long text, is quoted below it. */
export function SearchMark({ mark, onPlaced }: { mark: Mark; onPlaced(depthPx: number): void }) {
  const { address, snippet, match } = mark;
  const quote = useRef<HTMLParagraphElement>(null);
  const [isQuoted, setQuoted] = useState(false);

  useLayoutEffect(() => {
    const row = quote.current?.closest("article");
    if (!row) return;
    const matched = snippet.slice(...match);
    const pattern = patternFor([matched, withoutMarks(matched)].filter((text) => text.trim()));
    const update = () => {
      // A tool's input and result arrive after its row.
      const holders = [...row.querySelectorAll(HOLDERS[typeAt(address)])];
      if (holders.length === 0) return;
      const drawn = "highlights" in CSS ? holders.map((holder) => rangeIn(holder, pattern)).find(Boolean) : undefined;
      setQuoted(!drawn);
      if (drawn) CSS.highlights.set(HIGHLIGHT, new Highlight(drawn));
      const quoted = quote.current?.querySelector("mark");
      const range = drawn ?? (quoted && rangeIn(quoted, pattern));
      if (!range || placedMarks.has(mark)) return;
      placedMarks.add(mark);
      onPlaced(reveal(range, row));
    };
    const observer = new MutationObserver(update);
    observer.observe(row, { childList: true, characterData: true, subtree: true });
    update();
    return () => {
      observer.disconnect();
      CSS.highlights?.delete(HIGHLIGHT);
    };
  }, [mark]);

  return (
    <p class="quoted-match" ref={quote} hidden={!isQuoted}>
      {isQuoted && (
        <>
          <b>Match</b> {snippet.slice(0, match[0])}
          <mark>{snippet.slice(...match)}</mark>
          {snippet.slice(match[1])}
        </>
      )}
    </p>
  );
}
