// A file of its own in dist/: the tables of wide characters take a while to load, and `status` needs none.
import truncate from "cli-truncate";
import widthOf from "string-width";

export { default as wrapToWidth } from "wrap-ansi";
export { widthOf };

/** The library keeps a wide character that lies across the cut, and is then a column too wide. */
export function cutToWidth(text: string, width: number, position: "start" | "end"): string {
  if (widthOf(text) <= width) return text;
  const cut = truncate(text, width, { position });
  return widthOf(cut) <= width ? cut : truncate(text, width - 1, { position });
}
