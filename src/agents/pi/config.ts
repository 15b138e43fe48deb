// Where Pi keeps a model's window and its trigger. These files may hold API keys, so the schemas drop every other
// field.
import path from "node:path";
import * as z from "zod";
import type { WindowSource } from "../../model/session";
import { MalformedError } from "../../system/errors";
import { localPath } from "../../system/paths";
import { asFields } from "../shared/fields";
import { parseJson } from "../shared/json-text";
import { flag, lenient, listOf, positive, text } from "../shared/schema";
import type { SideFiles } from "../shared/side-files";

const CUSTOM_MODEL_WINDOW = 128_000;
const DEFAULT_RESERVE_TOKENS = 16_384;
const NUMBER_KEYS = ["contextWindow", "reserveTokens"];

const mapOf = <Schema extends z.ZodType>(value: Schema) =>
  z
    .record(z.string(), lenient(value))
    .catch({})
    .transform((record) => new Map(Object.entries(record)));

const models = listOf(z.object({ id: z.string(), contextWindow: positive }));
const providers = mapOf(z.object({ models, modelOverrides: mapOf(z.object({ contextWindow: positive })) }));
const reserveTokens = lenient(z.int().nonnegative());
const compaction = z.object({ enabled: flag, reserveTokens, modelOverrides: mapOf(z.object({ reserveTokens })) });

/** Pi takes no number in quotes: it drops the whole of `models.json`, and fails on such a setting. */
function rejectQuotedNumbers(value: unknown): void {
  for (const [key, inner] of Object.entries(asFields(value) ?? {})) {
    if (NUMBER_KEYS.includes(key) && typeof inner === "string")
      throw new MalformedError(`its ${key} is in quotes, and Pi takes only a number there`);
    rejectQuotedNumbers(inner);
  }
}

/** `numbersIn` is the field in which the user writes numbers. */
function parserFor<Schema extends z.ZodType>(schema: Schema, numbersIn?: string) {
  return (source: string) => {
    const parsed = parseJson(source, { allowTrailingComma: true });
    if (numbersIn) rejectQuotedNumbers(asFields(parsed)?.[numbersIn]);
    return schema.safeParse(parsed).data;
  };
}
const parseModels = parserFor(z.object({ providers }), "providers");
const parseCatalogue = parserFor(providers);
const parseSettings = parserFor(z.object({ compaction: lenient(compaction), sessionDir: text }), "compaction");

export const parseSessionDir = (source: string) => parseSettings(source)?.sessionDir;

/** Differs when a project's own settings have changed. */
export const projectSignature = (files: SideFiles, project: string): Promise<string> =>
  files.currentSignature(path.join(project, ".pi", "settings.json"), parseSettings);

/** One of Pi's own folders. */
export class Config {
  constructor(
    readonly dir: string,
    private readonly files: SideFiles,
  ) {}

  /** Changes when one of the user's files does. */
  async revision(): Promise<string> {
    await Promise.all([this.#custom(), this.#catalogue(), this.#settingsIn(this.dir)]);
    const names = ["models.json", "models-store.json", "settings.json"];
    return [this.dir, ...names.map((name) => this.files.signatureOf(path.join(this.dir, name)))].join();
  }

  async windowOf(provider: string, model: string): Promise<{ tokens: number; source: WindowSource } | undefined> {
    const own = (await this.#custom())?.providers.get(provider);
    const custom = own?.models.find(({ id }) => id === model);
    const tokens =
      own?.modelOverrides.get(model)?.contextWindow ?? (custom && (custom.contextWindow ?? CUSTOM_MODEL_WINDOW));
    if (tokens) return { tokens, source: "agent-settings" };
    const listed = (await this.#catalogue())?.get(provider)?.models.find(({ id }) => id === model)?.contextWindow;
    return listed ? { tokens: listed, source: "model" } : undefined;
  }

  /** How much of the window Pi keeps free. Null if it does not compact by itself. */
  async reserveFor(provider: string, model: string, cwd: string | null): Promise<number | null> {
    const project = localPath(cwd ?? "");
    const folders = project ? [path.join(project, ".pi"), this.dir] : [this.dir];
    const layers = (await Promise.all(folders.map((folder) => this.#settingsIn(folder)))).flatMap(
      (settings) => settings?.compaction ?? [],
    );
    if (layers.find(({ enabled }) => enabled !== undefined)?.enabled === false) return null;
    const choices = [...layers.map(({ modelOverrides }) => modelOverrides.get(`${provider}/${model}`)), ...layers];
    return choices.find((choice) => choice?.reserveTokens !== undefined)?.reserveTokens ?? DEFAULT_RESERVE_TOKENS;
  }

  #custom() {
    return this.files.read(path.join(this.dir, "models.json"), parseModels);
  }

  #catalogue() {
    return this.files.read(path.join(this.dir, "models-store.json"), parseCatalogue);
  }

  #settingsIn(folder: string) {
    return this.files.read(path.join(folder, "settings.json"), parseSettings);
  }
}
