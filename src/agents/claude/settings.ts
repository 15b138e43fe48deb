// The few keys of Claude Code's own settings that bear on the window and the status line. Nothing else is kept.
import path from "node:path";
import * as z from "zod";
import { localPath } from "../../system/paths";
import { json } from "../shared/json-text";
import { lenient, text } from "../shared/schema";
import type { SideFiles } from "../shared/side-files";
import { baseName } from "./models";
import { sharedRoot } from "./repository";

/** The agent raises a smaller window to this if a variable sets it, and ignores it if a setting does. */
const SMALLEST_WINDOW = 100_000;

const windowSize = z.int().min(SMALLEST_WINDOW);
const variable = lenient(z.coerce.string());

const variables = z.object({
  CLAUDE_CODE_AUTO_COMPACT_WINDOW: variable,
  CLAUDE_CODE_MAX_CONTEXT_TOKENS: variable,
  CLAUDE_CODE_MAX_OUTPUT_TOKENS: variable,
  CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: variable,
  CLAUDE_CODE_DISABLE_1M_CONTEXT: variable,
  DISABLE_AUTO_COMPACT: variable,
  DISABLE_COMPACT: variable,
});

/** The agent ignores a bad value of a lenient key, and the whole file for a bad value of any other. */
const schema = z.object({
  model: z.string().optional(),
  autoCompactWindow: lenient(windowSize),
  autoCompactEnabled: z.boolean().optional(),
  modelSettings: lenient(
    z.record(z.string(), lenient(z.object({ autoCompactWindow: lenient(windowSize.or(z.literal("auto"))) }))),
  ),
  disableAllHooks: z.boolean().optional(),
  statusLine: z.object({ command: text }).optional(),
  env: variables.optional(),
});
const parse = json(schema);

export type SettingsLayer = z.output<typeof schema> & { file: string };

export const userSettingsFile = (home: string): string => path.join(home, "settings.json");

async function projectSettingsFiles(files: SideFiles, cwd: string, userHome: string): Promise<Set<string>> {
  const root = (await sharedRoot(files, cwd, userHome)) ?? cwd;
  return new Set([
    path.join(root, ".claude", "settings.local.json"),
    path.join(cwd, ".claude", "settings.local.json"),
    path.join(cwd, ".claude", "settings.json"),
  ]);
}

/** The settings files that apply in a folder, the strongest first. */
export async function settingsLayers(
  files: SideFiles,
  home: string,
  cwd: string | null,
  userHome: string,
): Promise<SettingsLayer[]> {
  // The folder comes from a transcript, and opening a UNC path would be a network request.
  const folder = cwd === null ? undefined : localPath(cwd);
  const project = folder ? await projectSettingsFiles(files, folder, userHome) : [];
  const layers = [...project, userSettingsFile(home)].map(async (file) => {
    const layer = await files.read(file, parse);
    return layer ? [{ ...layer, file }] : [];
  });
  return (await Promise.all(layers)).flat();
}

/** Whether a file can move the window or the trigger. */
export const setsWindow = ({ autoCompactWindow, autoCompactEnabled, modelSettings, env }: SettingsLayer): boolean =>
  autoCompactEnabled === false ||
  [autoCompactWindow, ...Object.values(env ?? {})].some(Boolean) ||
  Object.values(modelSettings ?? {}).some((forModel) => forModel?.autoCompactWindow);

const THOUSANDS = { k: 1e3 };
/** Only the window may be given in millions. */
const THOUSANDS_OR_MILLIONS = { k: 1e3, m: 1e6 };

/** A count as the agent reads one: `200k`, `2e5`, `200,000`, or else the digits that it starts with. */
function tokenCount(value: string, units: Record<string, number> = THOUSANDS): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?|\.\d+)\s*([km])$/.exec(value.toLowerCase()) ?? [];
  let count = Number.parseInt(value, 10);
  if (unit) count = Math.round(Number(amount) * (units[unit] ?? 0));
  else if (/^\d+(\.\d+)?e\+?\d+$/i.test(value)) count = Number(value);
  else if (/^\d{1,3}([,_ ]\d{3})+$/.test(value)) count = Number(value.replace(/\D/g, ""));
  return Number.isSafeInteger(count) && count > 0 ? count : undefined;
}

function percentage(value: string): number | undefined {
  const percent = Number.parseFloat(value);
  return percent > 0 && percent <= 100 ? percent : undefined;
}

const isOn = (value: string): boolean => /^(1|true|yes|on)$/i.test(value);

export interface WindowSettings {
  defaultModel: string | undefined;
  window: number | undefined;
  unknownModelSize: number | undefined;
  /** Replaces the size of any model, known or not. */
  forcedSize: number | undefined;
  maxOutputTokens: number | undefined;
  compactAtPercent: number | undefined;
  extendedDisabled: boolean;
  compactionDisabled: boolean;
}

export function windowSettings(layers: SettingsLayer[], model: string): WindowSettings {
  const first = <Value>(pick: (layer: SettingsLayer) => Value | undefined) =>
    layers.map(pick).find((value) => value !== undefined);
  // The layers are merged before a variable is read, so a bad value hides a good one in a weaker layer.
  const env = (name: keyof typeof variables.shape) => first((layer) => layer.env?.[name])?.trim() ?? "";
  const forModel = ({ modelSettings = {} }: SettingsLayer) =>
    Object.entries(modelSettings).find(([name]) => baseName(name) === baseName(model))?.[1]?.autoCompactWindow;

  const fromVariable = tokenCount(env("CLAUDE_CODE_AUTO_COMPACT_WINDOW"), THOUSANDS_OR_MILLIONS);
  const window = fromVariable
    ? Math.max(fromVariable, SMALLEST_WINDOW)
    : first((layer) => forModel(layer) ?? layer.autoCompactWindow);
  const size = tokenCount(env("CLAUDE_CODE_MAX_CONTEXT_TOKENS"));
  const neverCompacts = isOn(env("DISABLE_COMPACT"));
  return {
    defaultModel: first((layer) => layer.model),
    window: window === "auto" ? undefined : window,
    unknownModelSize: size,
    forcedSize: neverCompacts ? size : undefined,
    maxOutputTokens: tokenCount(env("CLAUDE_CODE_MAX_OUTPUT_TOKENS")),
    compactAtPercent: percentage(env("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")),
    extendedDisabled: isOn(env("CLAUDE_CODE_DISABLE_1M_CONTEXT")),
    compactionDisabled:
      neverCompacts || isOn(env("DISABLE_AUTO_COMPACT")) || first((layer) => layer.autoCompactEnabled) === false,
  };
}
