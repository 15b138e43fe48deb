import * as z from "zod";
import type { Problem } from "./problem";

const folder = z
  .string()
  .trim()
  .regex(/^(~($|[\\/])|[\\/]|[a-z]:[\\/])/i, "a folder must be an absolute path, or start with ~");
const folders = z.array(folder).default([]);

const schemas = {
  "claude.dirs": folders,
  "claude.pointerDirs": folders,
  "codex.dirs": folders,
  "gemini.dirs": folders,
  "opencode.dirs": folders,
  contextWindows: z.record(z.string(), z.int().positive()).default({}),
  follow: z.boolean().default(true),
  "rescan.automatic": z.boolean().default(true),
  "rescan.minIntervalSeconds": z.number().nonnegative().default(60),
  "stale.graceSeconds": z.number().nonnegative().default(10),
  "stall.jobMinutes": z.number().positive().default(30),
  "stall.conversationMinutes": z.number().positive().default(180),
  protected: z.array(z.string()).default([]),
  "notify.waiting": z.boolean().default(true),
  "notify.compaction": z.boolean().default(true),
  "notify.stalled": z.boolean().default(true),
  "notify.finished": z.boolean().default(false),
  "notify.finishedAfterMinutes": z.number().nonnegative().default(5),
  "tree.workspaceOnly": z.boolean().default(false),
};

export type Settings = { [Key in keyof typeof schemas]: z.output<(typeof schemas)[Key]> };
export type FolderSetting = Extract<keyof Settings, `${string}.dirs`>;

export const SETTING_KEYS = Object.keys(schemas);
const isSetting = (key: string): key is keyof Settings => Object.hasOwn(schemas, key);

/** An invalid setting becomes a problem and takes its default; the others still apply. */
export function parseSettings(raw: Record<string, unknown>): { settings: Settings; problems: Problem[] } {
  const problems: Problem[] = [];
  const valid: Record<string, unknown> = {};
  const reject = (key: string, message: string, fix: string) =>
    problems.push({ path: `contextRing.${key}`, message, fix, affectsFigures: true });

  for (const [key, value] of Object.entries(raw)) {
    if (!isSetting(key)) {
      reject(key, `There is no setting "${key}".`, `Use one of: ${SETTING_KEYS.join(", ")}.`);
      continue;
    }
    const issue = schemas[key].safeParse(value).error?.issues[0];
    if (!issue) valid[key] = value;
    else {
      const where = issue.path.length > 0 ? ` at ${issue.path.join(".")}` : "";
      reject(
        key,
        `The setting "${key}" is invalid${where}: ${issue.message}.`,
        "Correct it. Its default applies meanwhile.",
      );
    }
  }
  return { settings: z.object(schemas).parse(valid), problems };
}
