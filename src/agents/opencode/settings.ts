// What OpenCode's settings and its catalogue of models say about limits. Settings can hold API keys, so nothing but
// these fields is kept.
import { MalformedError } from "../../system/errors";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { parseJson } from "../shared/json-text";

export interface Limit {
  context?: number;
  input?: number;
  output?: number;
  /** The catalogue's name for a model that the settings rename. */
  id?: string;
  /** The settings give it a price, so a cost of 0 says nothing about how the user signed in. */
  hasPrice?: true;
}
/** By `<provider>/<model>`. */
export type Limits = Map<string, Limit>;

export interface Compaction {
  auto?: boolean;
  /** Version 2 also takes a percent, and has `buffer` as the newer name. */
  reserved?: number | string;
  buffer?: number | string;
}

export interface Settings {
  /** From `provider`, which both versions read. */
  limits: Limits;
  /** From `providers`, which only version 2 does. */
  v2Limits: Limits;
  compaction: Compaction;
}

const PERCENT = /^[1-9]\d?(\.\d+)?%$/;

function* modelsIn(providers: unknown): Generator<[name: string, model: Fields]> {
  for (const [providerId, provider] of Object.entries(asFields(providers) ?? {})) {
    for (const [modelId, model] of Object.entries(asFields(asFields(provider)?.["models"]) ?? {}))
      yield [`${providerId}/${modelId}`, asFields(model) ?? {}];
  }
}

function limitOf(model: Fields, read: (value: unknown, key: string) => number | undefined): Limit {
  const limit: Limit = {};
  for (const key of ["context", "input", "output"] as const) {
    const tokens = read(asFields(model["limit"])?.[key], `limit.${key}`);
    if (tokens !== undefined) limit[key] = tokens;
  }
  return limit;
}

/** OpenCode takes no number in quotes: version 1 refuses to start, and version 2 drops the setting. */
function numberIn(value: unknown, key: string): number | undefined {
  if (typeof value === "string") throw new MalformedError(`its ${key} is in quotes, and OpenCode takes only a number`);
  return typeof value === "number" ? asCount(value) : undefined;
}

function statedLimits(providers: unknown, idKey: string): Limits {
  const limits: Limits = new Map();
  for (const [name, model] of modelsIn(providers)) {
    const id = asText(model[idKey]);
    limits.set(name, { ...limitOf(model, numberIn), ...(id && { id }), ...("cost" in model && { hasPrice: true }) });
  }
  return limits;
}

function compactionIn(stated: Fields = {}): Compaction {
  const compaction: Compaction = typeof stated["auto"] === "boolean" ? { auto: stated["auto"] } : {};
  for (const key of ["reserved", "buffer"] as const) {
    const room = PERCENT.exec(asText(stated[key]) ?? "")?.[0] ?? numberIn(stated[key], `compaction.${key}`);
    if (room !== undefined) compaction[key] = room;
  }
  return compaction;
}

export function parseSettings(text: string): Settings {
  // OpenCode fills these in before it parses, so they need not be in quotes.
  const filled = text.replace(/\{(env|file):[^}]+\}/g, "null");
  const settings = asFields(parseJson(filled, { allowTrailingComma: true })) ?? {};
  return {
    limits: statedLimits(settings["provider"], "id"),
    v2Limits: statedLimits(settings["providers"], "modelID"),
    compaction: compactionIn(asFields(settings["compaction"])),
  };
}

/** It is several megabytes, so the native parser is used. Its message would quote the file. */
export function parseCatalogue(text: string): Limits {
  let providers: unknown;
  try {
    providers = JSON.parse(text);
  } catch {
    throw new MalformedError("it is not valid JSON");
  }
  const limits: Limits = new Map();
  for (const [name, model] of modelsIn(providers)) {
    const limit = limitOf(model, (value) => asCount(value) || undefined);
    limits.set(name, limit);
    // OpenCode lists each mode, such as `fast` or `pro`, as a model of its own.
    const modes = Object.keys(asFields(asFields(model["experimental"])?.["modes"]) ?? {});
    for (const mode of modes) if (!limits.has(`${name}-${mode}`)) limits.set(`${name}-${mode}`, limit);
  }
  return limits;
}
