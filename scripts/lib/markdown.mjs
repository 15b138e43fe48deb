// The repository's Markdown, as it has to be inside the .vsix.
import path from "node:path";

/** Code comes first, so that what only looks like a link is left alone. */
const CODE_OR_LINK = /```[\s\S]*?```|`[^`\n]*`|(!?)\[([^\]]*)\]\(([^)\s]+)[^)]*\)/g;
const CHECKOUT_ONLY = /<!-- checkout only -->[\s\S]*?<!-- end -->\s*/g;

/** Drops the parts marked for a checkout, and the images and links (but not their text) that lead to no file in `reachable`. */
export function forPackage(markdown, file, reachable) {
  return markdown.replace(CHECKOUT_ONLY, "").replace(CODE_OR_LINK, (match, image, text, target) => {
    if (!target || /^(#|[a-z]+:)/i.test(target)) return match;
    const linked = path.posix.join(path.posix.dirname(file), decodeURI(target.replace(/#.*/, "")));
    if (reachable.includes(linked)) return match;
    return image ? "" : text;
  });
}

/** The README's table of pages, and then its screenshots. */
export function manualFrontPage(readme) {
  const [, table] = /^## Manual$[\s\S]*?((?:^\|.*\r?\n)+)/m.exec(readme);
  return ["# Context Ring manual", table, ...readme.match(/^!\[.*/gm)].join("\n\n");
}
