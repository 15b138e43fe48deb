// The one place where a transcript's text becomes markup. Its own HTML and images are shown as text, what is left is
// sanitised, and the page's policy would load nothing even if both of those failed.
import DOMPurify from "dompurify";
import { useLayoutEffect, useRef } from "preact/hooks";
import { usePage } from "./context";
import { htmlOf } from "./markdown-html";

const ALLOWED = {
  ALLOWED_TAGS: "a blockquote br code em h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(
    " ",
  ),
  ALLOWED_ATTR: ["href", "align", "start"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^https?:\/\//i,
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
};

function nodesOf(text: string, cwd: string | null): Node {
  const html = htmlOf(text, cwd);
  if (html === undefined) return Object.assign(document.createElement("pre"), { textContent: text });
  const nodes = DOMPurify.sanitize(html, { ...ALLOWED, RETURN_DOM_FRAGMENT: true }) ?? new DocumentFragment();
  // A link's words can say anything, so its address is shown on hover.
  for (const link of nodes.querySelectorAll("a")) link.title = link.href;
  return nodes;
}

export function Markdown({ text }: { text: string }) {
  const { cwd } = usePage().heading;
  const container = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => container.current?.replaceChildren(nodesOf(text, cwd)), [text, cwd]);
  return <div class="markdown" ref={container} />;
}
