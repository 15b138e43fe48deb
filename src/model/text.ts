export const MAX_LABEL_LENGTH = 160;

/** Outside text as one line, without the control and direction characters that could redraw a terminal or a row. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\s]+/gu, " ").trim();
}

/** The same for text of many lines, which keeps its line breaks and tabs. */
export const withoutControls = (text: string, replacement = ""): string =>
  text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, replacement);

export function truncate(text: string, length: number): string {
  if (text.length <= length) return text;
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}

/** Without the sequences that set a terminal's colours or move its cursor. */
export const withoutTerminalCodes = (text: string): string => text.replace(/\p{Cc}(?<!\s)\[[\d;:?]*[A-Za-z]/gu, "");

/** A title or other short label, or null if there is nothing to show. */
export function label(text: string | null | undefined): string | null {
  const whole = text?.trim() ?? "";
  const start = whole.slice(0, 4 * MAX_LABEL_LENGTH);
  const line = oneLine(withoutTerminalCodes(start));
  // A command that is padded with blanks must not pass for its harmless beginning.
  return line ? truncate(start === whole ? line : `${line}…`, MAX_LABEL_LENGTH) : null;
}

/** Whether two names that a user may have typed are the same. */
export const sameName = (a: string, b: string): boolean => a.trim().toLowerCase() === b.trim().toLowerCase();

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A version 7 UUID begins with the time, as does an id such as `ses_…`, so it takes more to tell sessions apart. */
export const shortId = (id: string): string => id.slice(0, /^(\w{8}-\w{4}-7|[a-z]+_)/.test(id) ? 13 : 8);
