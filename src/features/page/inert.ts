// Writes outside text as Markdown that loads and runs nothing. Parsers disagree about what is a link or an image, so
// none is asked: a paragraph stays Markdown only if it lacks the characters that every one of them would need.
import { oneLine, withoutControls } from "../../model/text";

/** An image, HTML or an autolink, a link's definition, and a fence or formula that could run on past its paragraph. */
const ACTIVE_SYNTAX = /!\[|<[a-z/!?]|\]:|```|~~~|\$\$/i;
/** What follows `](` in a link to the web or to a path. It has no title, and no escape that could hide a scheme. */
const HARMLESS_ADDRESS = /(?:https?:\/\/|(?![^/)]{0,2000}[:&]))(?:[^\s`<>()\\]|\([^\s`<>()\\]{0,200}\)){0,2000}\)/iy;
/** A code span that every parser sees: on one line, and not in the middle of an address. */
const CODE_SPAN = /(?<=^|[ \n])[(*_"'[~]*`[^`\n]+`(?!`)/g;
/** The line under a table's head. A table is split into cells before its code spans are seen. */
const TABLE_RULE = /^[\s>|:]*-[\s|:-]*$/;
/** A line that Markdown draws as it is, when it stands alone. */
const PLAIN_LINE = /^(?!\d+[.)]|[-+=\s])(?:[^\s\\`*_[\]<>&|~$#]| (?=\S))*$/;
const OPENING_FENCE = /^([ \t]*)(?:(`{3,})(?![^`]*`)(?!`)|(~{3,}))[ \t]*([\w+#-]*)/;

const printable = (text: string) => withoutControls(text.replace(/\r\n?/g, "\n"));

/** More backticks than any run of them in the text. */
const ticksAround = (text: string, least: number) =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** A bare web address takes in the backslash after it, so an escape alone would not hold there. */
export const plainText = (text: string): string =>
  oneLine(text)
    .replace(/[\\*_[\]>&|~#$]|(?<=\])\(/g, "\\$&")
    .replace(/[<`]/g, (mark) => (mark === "<" ? "&lt;" : "&#96;"));

export function codeSpan(text: string): string {
  const ticks = ticksAround(text, 1);
  const gap = ticks.length > 1 ? " " : "";
  return `${ticks}${gap}${oneLine(text) || " "}${gap}${ticks}`;
}

export function codeBlock(text: string, language = ""): string {
  const code = printable(text);
  const fence = ticksAround(code, 3);
  return `${fence}${language}\n${code.trimEnd()}\n${fence}`;
}

/** Text that a preview shows as it was typed: prose as it is, and anything else as code. */
export function verbatim(typed: string): string {
  const text = printable(typed).trimEnd();
  return text.split("\n\n").every((paragraph) => PLAIN_LINE.test(paragraph)) ? text : codeBlock(text, "text");
}

function hasActiveSyntax(text: string): boolean {
  const isHarmlessAt = (index: number) => Object.assign(HARMLESS_ADDRESS, { lastIndex: index }).test(text);
  return ACTIVE_SYNTAX.test(text) || [...text.matchAll(/\]\(/g)].some(({ index }) => !isHarmlessAt(index + 2));
}

function replaceSpans(paragraph: string, replace: (span: string) => string): string {
  const mayBeTable = paragraph.split("\n").some((line) => TABLE_RULE.test(line));
  return paragraph.replace(CODE_SPAN, (span) => (mayBeTable && span.includes("|") ? span : replace(span)));
}

function isInert(paragraph: string): boolean {
  // The mark is one that no address may hold.
  const prose = replaceSpans(paragraph, () => "> ");
  // Any other backtick, or a formula's dollar sign, could pair with one of a span's and so uncover its text.
  return !hasActiveSyntax(/[`$]/.test(prose) ? paragraph : prose);
}

/** Writes `<` and `$` as entities where they are outside code, so that `Promise<void>` in a list leaves it a list. */
function withoutTags(paragraph: string): string {
  const prose = replaceSpans(paragraph, (span) => " ".repeat(span.length));
  if (prose.includes("`") || /^( {4}|\t)/.test(paragraph)) return paragraph;
  return paragraph.replace(/[<$]/g, (mark, index) => (prose[index] === " " ? mark : mark === "<" ? "&lt;" : "&#36;"));
}

function inertParagraph(text: string): string {
  if (isInert(text)) return text;
  const escaped = withoutTags(text);
  return isInert(escaped) ? escaped : codeBlock(text);
}

function* blocksOf(lines: string[]): Generator<string> {
  let paragraph: string[] = [];
  for (let at = 0; at <= lines.length; at++) {
    const line = lines[at] ?? "";
    const [isFence, indent = "", ticks, tildes = "", language] = OPENING_FENCE.exec(line) ?? [];
    if (!isFence && line.trim() !== "") {
      paragraph.push(line);
      continue;
    }
    const text = paragraph.join("\n");
    if (text) yield inertParagraph(text);
    paragraph = [];
    if (!isFence) continue;

    const fence = ticks ?? tildes;
    const closes = (other: string) =>
      other.search(/\S/) < indent.length + 4 && other.includes(fence) && /^(?:`+|~+)$/.test(other.trim());
    const code: string[] = [];
    for (let next = lines[++at]; next !== undefined && !closes(next); next = lines[++at])
      code.push(next.startsWith(indent) ? next.slice(indent.length) : next);
    yield codeBlock(code.join("\n"), language);
  }
}

/** A paragraph that could load or run something becomes code. Every fence is closed, and moved out of any list. */
export const inertMarkdown = (message: string): string => [...blocksOf(printable(message).split("\n"))].join("\n\n");
