// The part of a reply, plan, command or error that tells the user most in one line.
import path from "node:path";
import { label, MAX_LABEL_LENGTH, oneLine, withoutTerminalCodes } from "../../model/text";
import { recordIn } from "../../transcripts/json-record";

/** No more of a text than this is looked at. */
const LOOK_LENGTH = 2000;
/** A shorter ending, such as "Shall I?", needs the sentence before it. */
const TELLING_LENGTH = 30;

const HEADING = /^\s*#{1,6}\s+/;
/** A code fence, a horizontal rule, or the line under a table's head. */
const DECORATION = /^\s*(?:(?:```|~~~).*|[-*_=|:\s]{3,})$/;
const LINE_MARKS = /^\s*(?:#{1,6}\s+|>\s*|[-*+]\s+(?:\[[ x]\]\s+)?|\d+[.)]\s+)+/;
const CODE_OR_EMPHASIS = /`+([^`]+)`+|(?<![\w*])(\*{1,3}|_(?!_)|~~)(?=[^\s*])(.+?)(?<=\S)\2(?![\w*])/g;
const LINK = /!?\[([^[\]]*)\]\([^()\s]*\)/g;
const SENTENCE_BREAK = /(?<=[.!?])\s+(?=\P{Ll})|(?<=[。！？])/u;

const withoutEmphasis = (text: string): string =>
  text.replace(CODE_OR_EMPHASIS, (_, code?: string, _mark?: string, inner = "") => code ?? withoutEmphasis(inner));

const plainLine = (line: string) =>
  DECORATION.test(line)
    ? ""
    : oneLine(withoutEmphasis(line.replace(LINE_MARKS, "").replace(LINK, "$1")).replace(/^\s*\||\|\s*$/g, ""));

/** How a reply ends, as plain text: its closing question, or else as much of its last paragraph as fits. */
export function lastWordsOf(reply: string): string | null {
  const lines = withoutTerminalCodes(reply.trimEnd().slice(-LOOK_LENGTH)).split(/\r?\n/);
  let words = "";
  for (const line of lines.reverse()) {
    const isNewParagraph = line.trim() === "" || HEADING.test(line);
    if (words && (HEADING.test(line) || (isNewParagraph && words.length >= TELLING_LENGTH))) break;
    for (const sentence of plainLine(line).split(SENTENCE_BREAK).reverse()) {
      const longer = `${sentence} ${words}`.trim();
      if (longer.length > MAX_LABEL_LENGTH)
        return words || `…${longer.slice(1 - MAX_LABEL_LENGTH).replace(/^\S{0,20}\s|^\p{Surrogate}/u, "")}`;
      words = longer;
      if (/[?？]$/.test(words) && words.length >= TELLING_LENGTH) return words;
    }
  }
  return words || null;
}

/** How a plan begins, as plain text, without a heading that only says what it is. */
export function planOf(plan: string): string | null {
  const lines = plan.slice(0, LOOK_LENGTH).split(/\r?\n/);
  const telling = lines.flatMap((line) => {
    const text = plainLine(line.replace(/<\/?proposed_plan>/, ""));
    if (!HEADING.test(line)) return text || [];
    return text.replace(/^(?:(?:\w+ )?plan|summary|context|overview|goal|steps)\s*(?:$|[:—–-]\s*)/i, "") || [];
  });
  return label(telling.map((line, index) => (/\w$/.test(line) && telling[index + 1] ? `${line};` : line)).join(" "));
}

/** The provider's own sentence, where an agent passes on its whole answer as JSON. */
export function errorOf(error: string | null): string | null {
  const [quoted] = /"message"\s*:\s*"(?:[^"\\]|\\.)+"/.exec(error?.slice(0, 4 * LOOK_LENGTH) ?? "") ?? [];
  const { message } = (quoted && (recordIn(Buffer.from(`{${quoted}}`)) as { message?: string })) || {};
  return message ? errorOf(message) : label(error);
}

/** A path below the session's folder, from there. */
export function fromFolder(file: string, cwd: string | null): string {
  const prefix = cwd?.replace(/[\\/]+$/, "");
  return prefix && file.startsWith(prefix) && /^[\\/]./.test(file.slice(prefix.length))
    ? file.slice(prefix.length + 1)
    : file;
}

/** Only a folder that is spelled out is taken: the shell could run whatever else stands there. */
const CHANGE_OF_FOLDER = /^\s*cd\s+(?:([\w./~@+-]+)|"([\w./~@+ -]+)"|'([\w./~@+ -]+)')\s*&&\s*(?=\S)/;

/** A command without its opening `cd`. If that leaves the session's folder, the folder follows the command. */
export function commandOf(command: string, cwd: string | null): string | null {
  const [change, ...spellings] = CHANGE_OF_FOLDER.exec(command) ?? [];
  if (!change) return label(command);
  const [folder, rest] = [spellings.join(""), command.slice(change.length)];
  if (cwd !== null && path.posix.join(folder, ".") === path.posix.join(cwd, ".")) return label(rest);
  const moved = `${rest} (in ${fromFolder(folder, cwd)})`;
  return label(moved.length > MAX_LABEL_LENGTH ? command : moved);
}
