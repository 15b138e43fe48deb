// A model's limits are not in the database. They come from OpenCode's settings, laid over its catalogue of models.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import type { Window } from "../../model/context";
import type { Problem } from "../../model/problem";
import { KeyedQueue } from "../../system/keyed-queue";
import { localPath } from "../../system/paths";
import type { Environment } from "../agent";
import { SideFiles } from "../shared/side-files";
import { valueOfVariable } from "../shared/variables";
import { CHATGPT, providerIdOf } from "./fields";
import { xdgFolders } from "./folders";
import { type Compaction, type Limit, type Limits, parseCatalogue, parseSettings } from "./settings";
import type { Version } from "./units";
import { RULES } from "./window-rules";

const SETTINGS_NAMES = ["opencode.json", "opencode.jsonc"];
const USUAL_CATALOGUE_URL = "https://models.opencode.ai";
/** What version 2 takes for a model whose limits it does not know. */
const V2_DEFAULT_WINDOW = 200_000;
/** For these providers, a plugin replaces the catalogue's limits with the account's own, which are not on disk. */
const REPLACES_LIMITS = /^github-copilot/;

const CAVEATS = {
  replaced: "This provider sets its limits when OpenCode starts, so OpenCode may use another window.",
  oldCatalogue: "OpenCode 2 has saved no catalogue of models, so this window is from that of version 1.",
  unlisted: "No limit was found for this model, so this is the window that OpenCode 2 takes by default.",
};

export interface WindowRequest {
  version: Version;
  provider: string;
  model: string;
  cwd: string | null;
  tokens: number | null;
  /** The user's own window for the model. */
  configured: number | undefined;
  /** Gives the catalogue that version 2 keeps in its database. */
  storedCatalogue(): Promise<Limits | undefined>;
}

/** `caveat` says why a window is a guess. */
export type ModelWindow = Window & { caveat?: string };

/**
 * The folders in which OpenCode looks for settings: from the top of the disk (in version 1, of the repository) down to
 * this one.
 */
async function projectFolders(folder: string, version: Version): Promise<string[]> {
  const parent = path.dirname(folder);
  const isRepository = () =>
    fs.access(path.join(folder, ".git")).then(
      () => true,
      () => false,
    );
  const isTop = parent === folder || (version === 1 && (await isRepository()));
  return [...(isTop ? [] : await projectFolders(parent, version)), folder];
}

export class ModelLimits {
  readonly #files = new SideFiles();
  readonly #queue = new KeyedQueue();
  /** By version and folder, since the last `refresh`. */
  readonly #projectFiles = new Map<string, Promise<string[]>>();
  #catalogue: Limits | undefined;

  constructor(private readonly environment: () => Environment) {}

  /** Looks at the files that all projects share. The result differs when one of them has changed. */
  async refresh(): Promise<string> {
    this.#files.expire();
    this.#projectFiles.clear();
    await this.#files.retryFailed();
    const [settings, catalogue] = [this.#settingsFiles([], 1), this.catalogueFile];
    await Promise.all(settings.map((file) => this.#files.read(file, parseSettings)));
    this.#catalogue = await this.#files.read(catalogue, parseCatalogue);
    return [...settings, catalogue].map((file) => this.#files.signatureOf(file)).join();
  }

  /** Differs when one of the settings files that apply in a folder has changed. */
  async signatureFor(cwd: string): Promise<string> {
    // Version 2 looks in all the folders that version 1 does.
    const files = await this.#filesFor(cwd, 2);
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

  async windowOf(request: WindowRequest): Promise<ModelWindow | null> {
    const { version, model, configured } = request;
    const provider = providerIdOf(request.provider);
    const { own, compaction } = await this.#statedFor(`${provider}/${model}`, request);
    const hasOwnFile = version === 1 || this.#variable("OPENCODE_MODELS_PATH") !== undefined;
    const catalogue = hasOwnFile ? this.#catalogue : await request.storedCatalogue();
    const listedAs = own?.id ?? model;
    const listed = (catalogue ?? this.#catalogue)?.get(`${provider}/${listedAs}`) ?? {};
    const isSignedIn = request.provider === CHATGPT && !own?.hasPrice;
    const limit = { ...(isSignedIn ? RULES[version].underChatGpt(listedAs, listed) : listed), ...own };

    // With no saved catalogue, version 2 has one of its own, which lists all but the user's models.
    const takesDefault = version === 2 && (catalogue || own) && (request.tokens ?? 0) <= V2_DEFAULT_WINDOW;
    const context = limit.context ?? (takesDefault ? V2_DEFAULT_WINDOW : 0);
    // With no limit, OpenCode never compacts.
    const trigger =
      context && compaction.auto !== false ? RULES[version].trigger({ ...limit, context }, compaction) : 0;
    const compactsAt = trigger > 0 ? trigger : null;
    if (configured) return { tokens: configured, source: "setting", compactsAt };
    if (!context) return null;
    if (own?.context) return { tokens: context, source: "agent-settings", compactsAt };

    const guess = (caveat: string): ModelWindow => ({ tokens: context, source: "guess", compactsAt, caveat });
    if (REPLACES_LIMITS.test(provider)) return guess(CAVEATS.replaced);
    if (!limit.context && !(own && catalogue)) return guess(CAVEATS.unlisted);
    if (version === 2 && !catalogue) return guess(CAVEATS.oldCatalogue);
    return { tokens: context, source: "model", compactsAt };
  }

  /** `own` is undefined if no settings name the model. */
  async #statedFor(name: string, { cwd, version }: WindowRequest) {
    const files = await this.#filesFor(cwd, version);
    const layers = await Promise.all(files.map((file) => this.#files.read(file, parseSettings)));
    const limits: Limit[] = [];
    const compaction: Compaction = {};
    for (const layer of layers.filter((layer) => layer !== undefined)) {
      limits.push(...[layer.limits, version === 2 ? layer.v2Limits : undefined].flatMap((by) => by?.get(name) ?? []));
      // For version 2, a later `reserved` replaces an earlier `buffer`.
      if ("reserved" in layer.compaction) delete compaction.buffer;
      Object.assign(compaction, layer.compaction);
    }
    if (version === 1 && this.#isSet("OPENCODE_DISABLE_AUTOCOMPACT")) compaction.auto = false;
    return { own: limits.length > 0 ? (Object.assign({}, ...limits) as Limit) : undefined, compaction };
  }

  problems(): Problem[] {
    return this.#files.problems();
  }

  #filesFor(cwd: string | null, version: Version): Promise<string[]> {
    const key = `${version} ${cwd}`;
    const files =
      this.#projectFiles.get(key) ??
      this.#foldersOf(cwd, version).then((folders) => this.#settingsFiles(folders, version));
    this.#projectFiles.set(key, files);
    return files;
  }

  async #foldersOf(recorded: string | null, version: Version): Promise<string[]> {
    const cwd = localPath(recorded ?? "");
    if (!cwd || this.#isSet("OPENCODE_DISABLE_PROJECT_CONFIG")) return [];
    // If the folder hangs, reading its settings names the problem.
    return this.#queue.run(cwd, () => projectFolders(cwd, version)).catch(() => [cwd]);
  }

  /** A later file wins. */
  #settingsFiles(project: string[], version: Version): string[] {
    const environment = this.environment();
    const [global = ""] = xdgFolders("config", environment);
    const filesIn = (folder: string | undefined) =>
      folder ? SETTINGS_NAMES.map((name) => path.join(folder, name)) : [];
    const withOwnFolder = version === 1 ? [...project.toReversed(), environment.userHome] : project;
    return [
      version === 1 ? path.join(global, "config.json") : [],
      ...filesIn(global),
      this.#variable("OPENCODE_CONFIG") ?? [],
      ...project.flatMap(filesIn),
      ...withOwnFolder.flatMap((folder) => filesIn(path.join(folder, ".opencode"))),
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
