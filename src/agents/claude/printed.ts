// What Claude Code's commands reveal only in the text that they print.

const HEAD_LENGTH = 300;
const WINDOW =
  /^(?:<local-command-stdout>Auto-compact window .*?set to|This session .*?autocompacts near|## Context Usage\s[^|]*?Tokens:\*\* \S+ \/) ([\d.]+)([km])\b/i;
const MODEL = /^<local-command-stdout>Set model to `([^`]+)`/;

/** From `/context`, `/autocompact` or the notice near the limit. Null if the window went back to its default. */
export function printedWindow(text: string): number | null | undefined {
  const [, size, unit] = WINDOW.exec(text.slice(0, HEAD_LENGTH)) ?? [];
  if (size) return Math.round(Number(size) * (unit?.toLowerCase() === "m" ? 1e6 : 1e3)) || null;
  return text.startsWith("<local-command-stdout>Auto-compact window") ? null : undefined;
}

/** From `/model`, which prints "Sonnet 4.6 (1M context)" for `claude-sonnet-4-6[1m]`, and any other id as it is. */
export function printedModel(text: string): string | undefined {
  const [, name] = MODEL.exec(text.slice(0, HEAD_LENGTH)) ?? [];
  const [, family, version] = /^([A-Z][a-z]+) ([\d.]+)/.exec(name ?? "") ?? [];
  if (!name || !family || !version) return name;
  return `claude-${family.toLowerCase()}-${version.replace(".", "-")}${name.includes("(1M context)") ? "[1m]" : ""}`;
}
