// A message's Markdown as HTML, with nothing left out: its own HTML, its images and its other addresses are text.
import MarkdownIt, { type Token } from "markdown-it";

/** The parser drops what is nested 100 deep, and a browser lays out deep elements slowly. */
const MAX_NESTING = 60;

const isWebAddress = (address: string) => /^https?:\/\//i.test(address);

// A line such as `[ERROR]: ECONNRESET` would be taken for a link's definition, and not drawn.
const parser = new MarkdownIt({ breaks: true, linkify: true }).disable("reference");
// Otherwise a file such as `main.py` would be taken for a site.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// The rules below decide what is a link.
parser.validateLink = () => true;

const asCode = (text: string) => `<code>${parser.utils.escapeHtml(text)}</code>`;
const addressOf = (token: Token | undefined) => token?.attrGet("href") ?? token?.attrGet("src") ?? "";
const readable = (token: Token | undefined) => parser.normalizeLinkText(addressOf(token));

const { rules } = parser.renderer;
rules["image"] = (tokens, at) => asCode(`image: ${tokens[at]?.content} ${readable(tokens[at])}`);
rules["link_open"] = (tokens, at, options, _, renderer) =>
  isWebAddress(addressOf(tokens[at])) ? renderer.renderToken(tokens, at, options) : "";
rules["link_close"] = (tokens, at) => {
  let start = at;
  while (start > 0 && tokens[start]?.type !== "link_open") start--;
  const link = tokens[start];
  if (isWebAddress(addressOf(link))) return "</a>";
  const showsAddress = link?.info === "auto" || readable(link) === "" || tokens[start + 1]?.content === readable(link);
  return showsAddress ? "" : ` <span>(${parser.utils.escapeHtml(readable(link))})</span>`;
};

function adapt(token: Token, index: number, tokens: Token[]): void {
  // The page has the first two levels.
  if (token.type.startsWith("heading_")) token.tag = `h${Math.min(Number(token.tag.slice(1)) + 2, 6)}`;
  // The page's policy allows no style attribute.
  const align = token.attrGet("style")?.replace("text-align:", "");
  if (align) token.attrs = [["align", align]];
  const first = tokens[index - 2]?.type === "list_item_open" ? token.children?.[0] : undefined;
  if (first?.type === "text") first.content = first.content.replace(/^\[ \] /, "☐ ").replace(/^\[x\] /i, "☑ ");
}

const isTooDeep = ({ level, children }: Token): boolean => level > MAX_NESTING || (children?.some(isTooDeep) ?? false);

/** Undefined for a text that nests too deeply to be drawn. */
export function htmlOf(text: string): string | undefined {
  const tokens = parser.parse(text, {});
  if (tokens.some(isTooDeep)) return undefined;
  tokens.forEach(adapt);
  return parser.renderer.render(tokens, parser.options, {});
}
