// The build gives markdown-it this in place of the `entities` package, whose tables are larger than the parser.
// The browser has the same table.

/** Takes one named entity, such as `&copy;`, and returns it as it is if there is none of that name. */
export function decodeHTML(entity: string): string {
  const box = document.createElement("textarea");
  box.innerHTML = entity;
  // The browser also decodes a known beginning, as in `&copyleft;`, and leaves the rest.
  return box.value.length > 1 && box.value.endsWith(";") ? entity : box.value;
}

export const decodeHTMLStrict = decodeHTML;
