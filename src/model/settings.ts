import * as z from "zod";
import { HOST_NAME } from "./hosts";
import { choiceAdvice } from "./nearest";
import type { Problem } from "./problem";
import { truncate } from "./text";

/** No model's window is smaller, so a lower figure was meant in thousands or millions. */
const MIN_WINDOW = 2048;
const WRITTEN_COUNT = /^(\d+|\d{1,3}(?:[,_]\d{3})+|\d+\.\d+(?=\s*[km]))\s*([km]?)$/;

/** Reads a count as we print it: "256k", "1.05M" or "256,000". Any other value is returned as it is. */
function readCount(value: unknown): unknown {
  const [, digits, unit] = (typeof value === "string" && WRITTEN_COUNT.exec(value.trim().toLowerCase())) || [];
  if (digits === undefined) return value;
  return Math.round(Number(digits.replace(/[,_]/g, "")) * (unit === "m" ? 1e6 : unit === "k" ? 1e3 : 1));
}

const unquoted = (value: unknown): unknown =>
  typeof value === "string" && /^\s*\d*\.?\d+\s*$/.test(value) ? Number(value) : value;

// Each message completes the sentence "<the value> …".
const NOT_A_FOLDER = "is not a folder's absolute path, or one that starts with ~";
const NOT_A_COUNT = 'is not a number of tokens, such as 200000, "256k" or "1M"';

const folder = z
  .string(NOT_A_FOLDER)
  .trim()
  .regex(/^(~($|[\\/])|[\\/]|[a-z]:[\\/])/i, NOT_A_FOLDER);
const windowSize = z.preprocess(
  readCount,
  z
    .int(NOT_A_COUNT)
    .positive({ error: NOT_A_COUNT, abort: true })
    .min(MIN_WINDOW, {
      error: ({ input }) => `is too few tokens for a window. Did you mean "${input}${Number(input) < 4 ? "M" : "k"}"?`,
    }),
);
const listOf = (entry: z.ZodString) => z.array(entry, "is not a list in square brackets").default([]);
const flag = z.boolean("is not true or false");
const number = z.number("is not a number");
const zeroOrMore = z.preprocess(unquoted, number.nonnegative("is less than 0"));
const aboveZero = z.preprocess(unquoted, number.positive("is not more than 0"));
const price = z.strictObject(
  { input: zeroOrMore, cacheRead: zeroOrMore.optional(), cacheWrite: zeroOrMore.optional(), output: zeroOrMore },
  'is not of the form {"input": 3, "cacheRead": 0.3, "cacheWrite": 3.75, "output": 15}',
);

const NOT_A_HOST = 'is not of the form {"ssh": "dev@box"} or {"command": ["docker", "exec", "-i", "box"]}';
const hostOptions = {
  node: z.string().trim().min(1).optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
};
const host = z.union(
  [
    z.strictObject({
      ssh: z
        .string()
        .trim()
        .regex(/^[^\s-]\S*$/, "is not one destination. Put ssh's options in your SSH config"),
      ...hostOptions,
    }),
    z.strictObject({ command: z.tuple([z.string().min(1)], z.string()), ...hostOptions }),
  ],
  NOT_A_HOST,
);
const hosts = z.record(z.string().regex(HOST_NAME), host, {
  error: ({ code }) =>
    code === "invalid_key"
      ? "is not a name of 2 to 63 letters, digits, dots, dashes or @"
      : 'is not of the form {"box": {"ssh": "dev@box"}}',
});

const schemas = {
  "claude.dirs": listOf(folder),
  "claude.pointerDirs": listOf(folder),
  "codex.dirs": listOf(folder),
  "gemini.dirs": listOf(folder),
  "opencode.dirs": listOf(folder),
  "copilot.dirs": listOf(folder),
  "pi.dirs": listOf(folder),
  "qwen.dirs": listOf(folder),
  "codex.askServer": flag.default(false),
  contextWindows: z.record(z.string(), windowSize, 'is not of the form {"model id": "256k"}').default({}),
  prices: z.record(z.string(), price, 'is not of the form {"model id": {"input": 3, "output": 15}}').default({}),
  follow: flag.default(true),
  "rescan.automatic": flag.default(true),
  "rescan.minIntervalSeconds": zeroOrMore.default(60),
  "stale.graceSeconds": zeroOrMore.default(10),
  "stall.jobMinutes": aboveZero.default(30),
  "stall.conversationMinutes": aboveZero.default(180),
  protected: listOf(z.string("is not an id or a name in quotes")),
  "attention.showText": flag.default(true),
  "notify.waiting": flag.default(true),
  "notify.failed": flag.default(true),
  "notify.limit": flag.default(true),
  "notify.planUsage": flag.default(true),
  "notify.compaction": flag.default(true),
  "notify.overlap": flag.default(true),
  "changes.badges": flag.default(true),
  "notify.stalled": flag.default(true),
  "notify.finished": flag.default(false),
  "notify.finishedAfterMinutes": zeroOrMore.default(5),
  "alerts.desktop": flag.default(true),
  "alerts.sound": flag.default(false),
  // Checked whole: without one of its arguments it would be another command.
  "alerts.command": z
    .custom<string[]>(
      (value) => Array.isArray(value) && value.every((part) => typeof part === "string"),
      'is not a program and its arguments, such as ["curl", "-d", "@-", "https://example.com"]',
    )
    .default([]),
  "alerts.delaySeconds": zeroOrMore.default(15),
  "alerts.repeatMinutes": zeroOrMore.default(0),
  "alerts.showText": flag.default(false),
  "tree.workspaceOnly": flag.default(false),
  hosts: hosts.default({}),
};

export type Settings = { [Key in keyof typeof schemas]: z.output<(typeof schemas)[Key]> };
export type HostSetting = z.output<typeof host>;
export type FolderSetting = Extract<keyof Settings, `${string}.dirs`>;

export const SETTING_KEYS = Object.keys(schemas);
const isSetting = (key: string): key is keyof Settings => Object.hasOwn(schemas, key);

const quoted = (value: unknown): string => truncate(String(JSON.stringify(value)), 60);

function problemOf(key: string, message: string, fix: string): Problem {
  return { code: "invalid-setting", path: `contextRing.${key}`, message, fix, affectsFigures: true };
}

function describeIssue(key: string, { path: [entry], input, message }: z.core.$ZodIssue): Problem {
  const where = typeof entry === "string" ? ` for ${quoted(entry)}` : "";
  return problemOf(
    key,
    `The setting "${key}" is invalid${where}: ${quoted(input)} ${message}${message.endsWith("?") ? "" : "."}`,
    entry === undefined ? "Correct it. Its default applies meanwhile." : "Correct that entry. The others still apply.",
  );
}

/** A list or map without the entries that the issues name. Undefined if the value is invalid as a whole. */
function validPart(value: unknown, issues: z.core.$ZodIssue[]): unknown {
  if (issues.length === 0) return value;
  const invalid = new Set(issues.map(({ path }) => path[0]));
  if (invalid.has(undefined)) return undefined;
  if (Array.isArray(value)) return value.filter((_, index) => !invalid.has(index));
  return Object.fromEntries(Object.entries(value as object).filter(([name]) => !invalid.has(name)));
}

/** An invalid setting, or entry of a list or map, becomes a problem and is left out. Everything else applies. */
export function parseSettings(raw: Record<string, unknown>): { settings: Settings; problems: Problem[] } {
  const problems: Problem[] = [];
  const valid: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(raw)) {
    if (!isSetting(key)) {
      problems.push(problemOf(key, `There is no setting "${key}".`, choiceAdvice(key, SETTING_KEYS)));
      continue;
    }
    const issues = schemas[key].safeParse(value, { reportInput: true }).error?.issues ?? [];
    problems.push(...issues.map((issue) => describeIssue(key, issue)));
    valid[key] = validPart(value, issues);
  }
  return { settings: z.object(schemas).parse(valid), problems };
}
