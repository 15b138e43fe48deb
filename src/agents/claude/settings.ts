// The few keys of Claude Code's own settings that bear on the window and the status line. Nothing else is kept.
import path from "node:path";
import * as z from "zod";
import { flag, lenient, positive, text } from "../schema";
import { json, type SideFiles } from "../side-files";
import { baseName } from "./models";

const number = lenient(z.union([z.string(), z.number()]).transform(Number).pipe(z.number().positive()));
const switchedOn = lenient(z.coerce.string().transform((value) => /^(1|true|yes|on)$/i.test(value.trim())));
const windowChoice = lenient(z.union([z.int().positive(), z.literal("auto")]));

const schema = z.object({
  model: text,
  autoCompactWindow: windowChoice,
  autoCompactEnabled: flag,
  modelSettings: lenient(z.record(z.string(), lenient(z.object({ autoCompactWindow: windowChoice })))),
  disableAllHooks: flag,
  statusLine: lenient(z.object({ command: text })),
  env: lenient(
    z.object({
      CLAUDE_CODE_AUTO_COMPACT_WINDOW: number.pipe(positive),
      CLAUDE_CODE_MAX_CONTEXT_TOKENS: number.pipe(positive),
      CLAUDE_CODE_MAX_OUTPUT_TOKENS: number.pipe(positive),
      CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: number,
      CLAUDE_CODE_DISABLE_1M_CONTEXT: switchedOn,
      DISABLE_AUTO_COMPACT: switchedOn,
    }),
  ),
});
const parse = json(schema);

export type SettingsLayer = z.output<typeof schema> & { file: string };

export const userSettingsFile = (home: string): string => path.join(home, "settings.json");

/** The settings files that apply in a folder, the strongest first. */
export async function settingsLayers(files: SideFiles, home: string, cwd: string | null): Promise<SettingsLayer[]> {
  // The folder comes from a transcript, and opening a UNC path would be a network request.
  const isLocal = cwd !== null && path.isAbsolute(cwd) && !/^[\\/]{2}|\0/.test(cwd);
  const project = isLocal
    ? ["settings.local.json", "settings.json"].map((name) => path.join(cwd, ".claude", name))
    : [];
  const layers = [...project, userSettingsFile(home)].map(async (file) => {
    const layer = await files.read(file, parse);
    return layer ? [{ ...layer, file }] : [];
  });
  return (await Promise.all(layers)).flat();
}

export interface WindowSettings {
  defaultModel: string | undefined;
  window: number | undefined;
  unknownModelSize: number | undefined;
  maxOutputTokens: number | undefined;
  compactAtPercent: number | undefined;
  extendedDisabled: boolean;
  compactionDisabled: boolean;
}

export function windowSettings(layers: SettingsLayer[], model: string): WindowSettings {
  const first = <Value>(pick: (layer: SettingsLayer) => Value | undefined) =>
    layers.map(pick).find((value) => value !== undefined);
  const forModel = ({ modelSettings = {} }: SettingsLayer) =>
    Object.entries(modelSettings).find(([name]) => baseName(name) === baseName(model))?.[1]?.autoCompactWindow;
  const window =
    first(({ env }) => env?.CLAUDE_CODE_AUTO_COMPACT_WINDOW) ??
    first((layer) => forModel(layer) ?? layer.autoCompactWindow);
  return {
    defaultModel: first((layer) => layer.model),
    window: window === "auto" ? undefined : window,
    unknownModelSize: first(({ env }) => env?.CLAUDE_CODE_MAX_CONTEXT_TOKENS),
    maxOutputTokens: first(({ env }) => env?.CLAUDE_CODE_MAX_OUTPUT_TOKENS),
    compactAtPercent: first(({ env }) => env?.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE),
    extendedDisabled: first(({ env }) => env?.CLAUDE_CODE_DISABLE_1M_CONTEXT) ?? false,
    compactionDisabled:
      first(({ env }) => env?.DISABLE_AUTO_COMPACT) || first((layer) => layer.autoCompactEnabled) === false,
  };
}
