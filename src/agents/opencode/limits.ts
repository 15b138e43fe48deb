// A model's limits are not in the database. They come from OpenCode's settings, laid over its catalogue of models.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { Window } from "../../model/context";
import type { Problem } from "../../model/problem";
import { MalformedError } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import { localPath } from "../../system/paths";
import type { Environment } from "../agent";
import { asCount, asFields, asText } from "../fields";
import { parseJson } from "../json-text";
import { flag, lenient } from "../schema";
import { SideFiles } from "../side-files";
import { valueOfVariable } from "../variables";
import { xdgFolders } from "./folders";

const SETTINGS_NAMES = ["opencode.json", "opencode.jsonc"];
const USUAL_CATALOGUE_URL = "https://models.opencode.ai";
const MAX_OUTPUT_TOKENS = 32_000;
const MAX_RESERVED_TOKENS = 20_000;
/** Its plugin replaces the catalogue's limits with those of the account, which are not on disk. */
const REPLACES_LIMITS = /^github-copilot/;

interface Limit {
  context?: number;
  input?: number;
  output?: number;
  /** The catalogue's name for a model that the settings rename. */
  id?: string;
}
/** By `<provider>/<model>`. */
type Limits = Map<string, Limit>;

const compaction = lenient(z.object({ auto: flag, reserved: lenient(z.int().nonnegative()) }));
type Compaction = NonNullable<z.output<typeof compaction>>;

/** Settings can hold API keys, so nothing but these fields is kept. */
function limitsIn(providers: unknown): Limits {
  const limits: Limits = new Map();
  for (const [providerId, provider] of Object.entries(asFields(providers) ?? {})) {
    for (const [modelId, model] of Object.entries(asFields(asFields(provider)?.["models"]) ?? {})) {
      const stated = asFields(asFields(model)?.["limit"]) ?? {};
      const id = asText(asFields(model)?.["id"]);
      const limit: Limit = id ? { id } : {};
      for (const key of ["context", "input", "output"] as const) if (key in stated) limit[key] = asCount(stated[key]);
      limits.set(`${providerId}/${modelId}`, limit);
    }
  }
  return limits;
}

function parseSettings(text: string): { limits: Limits; compaction: Compaction | undefined } {
  // OpenCode fills these in before it parses, so they need not be in quotes.
  const filled = text.replace(/\{(env|file):[^}]+\}/g, "null");
  const settings = asFields(parseJson(filled, { allowTrailingComma: true }));
  return { limits: limitsIn(settings?.["provider"]), compaction: compaction.parse(settings?.["compaction"]) };
}

/** It is several megabytes, so the native parser is used. Its message would quote the file. */
function parseCatalogue(text: string): Limits {
  try {
    return limitsIn(JSON.parse(text));
  } catch {
    throw new MalformedError("it is not valid JSON");
  }
}

function compactsAt(context: number, { input, output }: Limit, { auto, reserved }: Compaction): number | null {
  const outputTokens = Math.min(output || MAX_OUTPUT_TOKENS, MAX_OUTPUT_TOKENS);
  const trigger = input ? input - (reserved ?? Math.min(MAX_RESERVED_TOKENS, outputTokens)) : context - outputTokens;
  return auto === false || trigger <= 0 ? null : trigger;
}

/** From the top of its repository, or of its disk, down to the folder. */
async function projectFolders(folder: string): Promise<string[]> {
  const parent = path.dirname(folder);
  const isTop = await fs.access(path.join(folder, ".git")).then(
    () => true,
    () => parent === folder,
  );
  return [...(isTop ? [] : await projectFolders(parent)), folder];
}

export class ModelLimits {
  readonly #files = new SideFiles();
  readonly #queue = new KeyedQueue();
  /** By folder, since the last `refresh`. */
  readonly #projectFiles = new Map<string | null, Promise<string[]>>();
  #catalogue: Limits | undefined;

  constructor(private readonly environment: () => Environment) {}

  /** Looks at the files that all projects share. The result differs when one of them has changed. */
  async refresh(): Promise<string> {
    this.#files.expire();
    this.#projectFiles.clear();
    await this.#files.retryFailed();
    const [settings, catalogue] = [this.#settingsFiles([]), this.catalogueFile];
    await Promise.all(settings.map((file) => this.#files.read(file, parseSettings)));
    this.#catalogue = await this.#files.read(catalogue, parseCatalogue);
    return [...settings, catalogue].map((file) => this.#files.signatureOf(file)).join();
  }

  /** Differs when one of the settings files that apply in a folder has changed. */
  async signatureFor(cwd: string): Promise<string> {
    const files = await this.#filesFor(cwd);
    return (await Promise.all(files.map((file) => this.#files.currentSignature(file, parseSettings)))).join();
  }

  get catalogueFile(): string {
    const [cache = ""] = xdgFolders("cache", this.environment());
    const url = this.#variable("OPENCODE_MODELS_URL") ?? USUAL_CATALOGUE_URL;
    const suffix = url === USUAL_CATALOGUE_URL ? "" : `-${createHash("sha1").update(url).digest("hex")}`;
    return this.#variable("OPENCODE_MODELS_PATH") ?? path.join(cache, `models${suffix}.json`);
  }

  get hasCatalogue(): boolean {
    return this.#catalogue !== undefined;
  }

  /** `configured` is the user's own window for the model. */
  async windowOf(provider: string, model: string, cwd: string | null, configured?: number): Promise<Window | null> {
    const files = await this.#filesFor(cwd);
    const layers = await Promise.all(files.map((file) => this.#files.read(file, parseSettings)));
    const own: Limit = Object.assign({}, ...layers.map((layer) => layer?.limits.get(`${provider}/${model}`)));
    const limit = { ...this.#catalogue?.get(`${provider}/${own.id ?? model}`), ...own };
    const rules: Compaction = Object.assign({}, ...layers.map((layer) => layer?.compaction));
    if (this.#isSet("OPENCODE_DISABLE_AUTOCOMPACT")) rules.auto = false;

    // With no limit of its own, OpenCode never compacts.
    const trigger = limit.context ? compactsAt(limit.context, limit, rules) : null;
    if (configured) return { tokens: configured, source: "setting", compactsAt: trigger };
    if (!limit.context) return null;
    const source = own.context ? "agent-settings" : REPLACES_LIMITS.test(provider) ? "guess" : "model";
    return { tokens: limit.context, source, compactsAt: trigger };
  }

  problems(): Problem[] {
    return this.#files.problems();
  }

  #filesFor(cwd: string | null): Promise<string[]> {
    const files = this.#projectFiles.get(cwd) ?? this.#foldersOf(cwd).then((folders) => this.#settingsFiles(folders));
    this.#projectFiles.set(cwd, files);
    return files;
  }

  async #foldersOf(recorded: string | null): Promise<string[]> {
    const cwd = localPath(recorded ?? "");
    if (!cwd || this.#isSet("OPENCODE_DISABLE_PROJECT_CONFIG")) return [];
    // If the folder hangs, reading its settings names the problem.
    return this.#queue.run(cwd, () => projectFolders(cwd)).catch(() => [cwd]);
  }

  /** A later file wins. */
  #settingsFiles(project: string[]): string[] {
    const environment = this.environment();
    const [global = ""] = xdgFolders("config", environment);
    const filesIn = (folder: string | undefined) =>
      folder ? SETTINGS_NAMES.map((name) => path.join(folder, name)) : [];
    return [
      path.join(global, "config.json"),
      ...filesIn(global),
      this.#variable("OPENCODE_CONFIG") ?? [],
      ...project.flatMap(filesIn),
      ...[...project.toReversed(), environment.userHome].flatMap((folder) => filesIn(path.join(folder, ".opencode"))),
      ...filesIn(this.#variable("OPENCODE_CONFIG_DIR")),
    ].flat();
  }

  #variable(name: string): string | undefined {
    return valueOfVariable(name, this.environment());
  }

  #isSet(name: string): boolean {
    return /^(1|true)$/i.test(this.#variable(name) ?? "");
  }
}
