// A message's Markdown as HTML, with nothing left out: its own HTML, its images and its other addresses are text.
import MarkdownIt, { type Token } from "markdown-it";

/** The parser drops what is nested 100 deep, and a browser lays out deep elements slowly. */
const MAX_NESTING = 60;

const LINKED_WORD = { length: 200, slashes: 8 };

const isWebAddress = (address: string) => /^https?:\/\//i.test(address);

// A line such as `[ERROR]: ECONNRESET` would be taken for a link's definition, and not drawn.
const parser = new MarkdownIt({ breaks: true, linkify: true }).disable("reference");
// Otherwise a file such as `main.py` would be taken for a site.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// The rules below decide what is a link.
parser.validateLink = () => true;

/** The search for an address's end starts again at every `//` in a word, and may run to the word's end each time. */
const isSlowToLink = (word: string) =>
  word.length > LINKED_WORD.length && word.split("//").length > LINKED_WORD.slashes;

const asCode = (text: string) => `<code>${parser.utils.escapeHtml(text)}</code>`;
const addressOf = (token: Token | undefined) => token?.attrGet("href") ?? token?.attrGet("src") ?? "";
const readable = (token: Token | undefined) => parser.normalizeLinkText(addressOf(token));

const { rules } = parser.renderer;
rules["image"] = (tokens, at) => asCode(`image: ${tokens[at]?.content} ${readable(tokens[at])}`);
rules["link_open"] = (tokens, at, options, _, renderer) =>
  isWebAddress(addressOf(tokens[at])) ? renderer.renderToken(tokens, at, options) : "";
rules["link_close"] = (tokens, at, _, { cwd }: { cwd: string | null }) => {
  let start = at;
  while (start > 0 && tokens[start]?.type !== "link_open") start--;
  const link = tokens[start];
  if (isWebAddress(addressOf(link))) return "</a>";
  const whole = readable(link);
  const address = cwd && whole.startsWith(`${cwd}/`) ? whole.slice(cwd.length + 1) : whole;
  // Agents write `[src/a.ts:12](/project/src/a.ts#L12)`, whose words already say all of it.
  const isInWords = [whole, address, address.replace(/#L(?=\d+$)/, ":")].includes(tokens[start + 1]?.content ?? "");
  return isInWords || link?.info === "auto" || !address ? "" : ` <span>(${parser.utils.escapeHtml(address)})</span>`;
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

/** Undefined for a text that nests too deeply to be drawn. Paths are shown from `cwd`. */
export function htmlOf(text: string, cwd: string | null = null): string | undefined {
  parser.set({ linkify: !text.split(/[ \n]/).some(isSlowToLink) });
  const tokens = parser.parse(text, {});
  if (tokens.some(isTooDeep)) return undefined;
  tokens.forEach(adapt);
  return parser.renderer.render(tokens, parser.options, { cwd });
}
