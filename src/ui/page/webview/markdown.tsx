// The one place where a transcript's text becomes markup. Its own HTML and images are shown as text, what is left is
// sanitised, and the page's policy would load nothing even if both of those failed.
import DOMPurify from "dompurify";
import { Marked } from "marked";
import { useLayoutEffect, useRef } from "preact/hooks";

const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const parser = new Marked({
  breaks: true,
  // Left unrecognised, a tag is ordinary text, and the Markdown around it still counts.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ text, href }) => `<code>${escaped(`image: ${text} ${href}`)}</code>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    // The page has the first two levels.
    heading({ tokens, depth }) {
      const tag = `h${Math.min(depth + 2, 6)}`;
      return `<${tag}>${this.parser.parseInline(tokens)}</${tag}>`;
    },
  },
});

const ALLOWED = {
  ALLOWED_TAGS: "a blockquote br code del em h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(
    " ",
  ),
  ALLOWED_ATTR: ["href", "align", "start"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^https?:\/\//i,
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
};

function nodesOf(text: string): Node | string {
  try {
    const nodes = DOMPurify.sanitize(parser.parse(text, { async: false }), { ...ALLOWED, RETURN_DOM_FRAGMENT: true });
    // A link's words can say anything, so its address is shown on hover.
    for (const link of nodes?.querySelectorAll("a") ?? []) link.title = link.href;
    return nodes ?? text;
  } catch {
    // It nests deeper than the parser's stack, and is still worth reading.
    return Object.assign(document.createElement("pre"), { textContent: text });
  }
}

export function Markdown({ text }: { text: string }) {
  const container = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => container.current?.replaceChildren(nodesOf(text)), [text]);
  return <div class="markdown" ref={container} />;
}
