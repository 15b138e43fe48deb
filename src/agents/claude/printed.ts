// What Claude Code's commands reveal only in the text that they print.
import { withoutTerminalCodes } from "../../model/text";

const HEAD_LENGTH = 300;
const WINDOW =
  /^(?:<local-command-stdout>Auto-compact window .*?set to|This session .*?autocompacts near|## Context Usage\s[^|]*?Tokens:\*\* \S+ \/) ([\d.]+)([km])\b/i;
const MODEL = /^<local-command-stdout>Set model to ([^<\n]+)/;

/** Names are marked with backticks or, in some versions, a terminal's bold. */
const plainHead = (text: string) => withoutTerminalCodes(text.slice(0, HEAD_LENGTH)).replaceAll("`", "");

/** From `/context`, `/autocompact` or the notice near the limit. Null if the window went back to its default. */
export function printedWindow(text: string): number | null | undefined {
  const [, size, unit] = WINDOW.exec(plainHead(text)) ?? [];
  if (size) return Math.round(Number(size) * (unit?.toLowerCase() === "m" ? 1e6 : 1e3)) || null;
  return text.startsWith("<local-command-stdout>Auto-compact window") ? null : undefined;
}

/**
 * From `/model`, which prints "Sonnet 4.6 (1M context)" for `claude-sonnet-4-6[1m]`. Other forms are
 * "Default (Sonnet 4.5 · …)", "opus (claude-opus-4-5)", and any other id as it is.
 */
export function printedModel(text: string): string | undefined {
  const [, printed] = MODEL.exec(plainHead(text)) ?? [];
  if (!printed) return undefined;
  const [id] = /\bclaude-[\w-]+(\[1m\])?/i.exec(printed) ?? [];
  const [, family, version] = /(?:^|\()([A-Z][a-z]+) (\d+(?:\.\d+)?)/.exec(printed) ?? [];
  if (id || !family || !version) return id ?? printed.split(" ")[0];
  return `claude-${family.toLowerCase()}-${version.replace(".", "-")}${/1M context/i.test(printed) ? "[1m]" : ""}`;
}
