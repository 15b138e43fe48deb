import { createColors } from "picocolors";
import { groupsOf } from "../model/groups";
import type { Problem, ProblemCode } from "../model/problem";
import { oneLine } from "../model/text";

export const SCHEMA = 1;

/** JSON allows these as they are, but a terminal acts on them: DEL, C1, line separators and direction marks. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
/** Each of these has a cause of its own, which the user must be told. */
const NEVER_ALIKE: ProblemCode[] = ["invalid-setting", "wrong-folder"];

/** Undefined unless the output goes to a terminal. One that does not know its size says 0. */
export const terminalWidth = (): number | undefined =>
  process.stdout.isTTY ? process.stdout.columns || 80 : undefined;

export const colours = createColors(
  Boolean(process.stdout.isTTY) && !process.env["NO_COLOR"] && process.stdout.hasColors(),
);

export const toJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    UNSAFE_IN_JSON,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export const print = (text: string) => void process.stdout.write(`${text}\n`);
export const printJson = (value: unknown) => print(toJson(value, process.stdout.isTTY ? 2 : undefined));

/** An error's message may hold a path or an argument. Its own line breaks and indents are kept. */
export const printError = (message: string) =>
  console.error(`context-ring: ${message.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, " ")}`);

function kindOf({ code, path, message, fix }: Problem): string {
  if (NEVER_ALIKE.includes(code)) return `${path} ${message}`;
  // A cause comes before the first comma, after which a system error names its file.
  return `${code} ${fix} ${code === "damaged-transcript" ? "" : message.split(",")[0]?.replace(/\d+/g, "")}`;
}

/** Prints one message for each kind of problem, by an example that affects the figures if any does. */
export function warn(problems: Problem[]): void {
  for (const alike of groupsOf(problems, kindOf)) {
    const { path, message, fix, stack } = alike.find(({ affectsFigures }) => affectsFigures) ?? alike[0];
    const count =
      alike.length > 1 ? `${alike.length} problems like this one, which \`context-ring doctor\` lists: ` : "";
    console.error(`${count}${oneLine(`${path}: ${message}`)}\n  → ${oneLine(fix)}${stack ? `\n${stack}` : ""}`);
  }
}
