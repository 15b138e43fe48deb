import type { Environment } from "../agents/agent";
import { removeOldIndexes } from "../index/old-state";
import type { Problem } from "../model/problem";
import { needsUser } from "../model/relevance";
import { combineOutcomes, type RescanMode, type RescanResult } from "../model/rescan";
import type { Session } from "../model/session";
import { parseSettings, type Settings } from "../model/settings";
import type { Configuration, TriedFolder } from "../model/status";
import { expandFolder, isWithin } from "../system/paths";
import { takeOverSnapData } from "../system/state-folder";
import { Discovery, type RootFolder } from "./discovery";
import type { Feature, FeatureClass } from "./feature";
import type { Host } from "./host";
import { type ListMode, listRoots, savesIndex, writesState } from "./listing";
import { ProblemRegistry } from "./problems";
import { createRoot, type Root, type Shared, startRoot, tidyHome } from "./root";
import { SessionTable } from "./session-table";
import { Sleeps } from "./sleeps";
import { Steps } from "./steps";

export interface SessionSource extends Pick<Root, "transcripts" | "catalog"> {
  /** Undefined before its first prompt. */
  unit: string | undefined;
}

/** Calls as they are answered from afar. */
export type RemoteCalls<Calls> = {
  [Name in keyof Calls]: Calls[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

const keyOf = ({ agent, dir }: RootFolder) => `${agent.id} ${dir}`;

/** Every agent's sessions on this machine. By itself it looks once, when asked; `LiveEngine` keeps it current. */
export class Engine implements Shared {
  readonly table = new SessionTable();
  readonly registry = new ProblemRegistry();
  readonly report = this.registry.reporterFor(this);
  /** By name, the worker's calls on each other host. They fail while the host does not answer. */
  readonly remotes = new Map<string, object>();
  readonly sleeps: Sleeps;
  readonly steps: Steps;
  readonly features: Feature[];
  settings!: Settings;
  settingProblems: Problem[] = [];
  triedFolders: TriedFolder[] = [];

  readonly #discovery: Discovery;
  readonly #roots = new Map<string, Root>();

  constructor(
    readonly host: Host,
    public configuration: Configuration,
  ) {
    this.steps = new Steps(host.stateDir, this.report);
    this.sleeps = new Sleeps(host.stateDir);
    const context = {
      stateDir: host.stateDir,
      settings: () => this.settings,
      withHosts: () => this.configuration.withHosts === true,
      report: this.report,
      steps: this.steps,
    };
    this.features = host.features.map((Made) => new Made(context));
    this.#discovery = new Discovery(host.agents);
    this.configure(configuration);
  }

  get roots(): Root[] {
    return [...this.#roots.values()];
  }

  get environment(): Environment {
    return { userHome: this.host.userHome, variables: [this.host.variables, this.configuration.agentVariables] };
  }

  /** Transcripts of which nothing has been read. One that cannot be read is a problem instead. */
  get unread(): number {
    return this.roots.reduce((sum, { index }) => sum + index.unreadCount, 0);
  }

  configure(configuration: Configuration): void {
    const { settings, problems } = parseSettings(configuration.settings);
    const pointerDirs = settings["claude.pointerDirs"].map((folder) => expandFolder(folder, this.host.userHome));
    this.configuration = configuration;
    this.settings = { ...settings, "claude.pointerDirs": pointerDirs };
    this.settingProblems = problems;
    this.report("settings", problems);
  }

  feature<Wanted extends Feature>(Made: FeatureClass<Wanted>): Wanted {
    const found = this.features.find((feature) => feature instanceof Made);
    if (!found) throw new TypeError(`${Made.name} is not among the features.`);
    return found as Wanted;
  }

  callsOn<Calls>(host: string): RemoteCalls<Calls> {
    const calls = this.remotes.get(host);
    if (!calls) throw new Error(`${host} is no longer among the hosts.`);
    return calls as RemoteCalls<Calls>;
  }

  problems(): Problem[] {
    return this.registry.all();
  }

  /** Adds a root for each agent folder that has appeared, and closes those whose folder is gone or no longer wanted. */
  async findRoots(): Promise<void> {
    const { folders, triedFolders, problems, unanswered } = await this.#discovery.find(
      this.environment,
      this.settings,
      this.configuration.discover,
    );
    this.triedFolders = triedFolders;
    this.report("discovery", problems);
    for (const [key, root] of this.#roots) {
      if (folders.some((folder) => keyOf(folder) === key)) continue;
      if (unanswered.some((folder) => isWithin(root.folder.namedDir, folder))) continue;
      this.#roots.delete(key);
      await root.close();
    }
    for (const folder of folders) {
      if (!this.#roots.has(keyOf(folder))) this.#roots.set(keyOf(folder), await createRoot(folder, this));
    }
  }

  /** Comes before anything else is read from the state folder. */
  async openState(): Promise<void> {
    const { stateDir, isUsualStateDir, variables } = this.host;
    if (isUsualStateDir)
      await this.steps.attempt("Moving your data out of the snap", () => takeOverSnapData(stateDir, variables));
    await this.steps.attempt("Reading the record of sleeps", () => this.sleeps.load());
  }

  /** `reviews` also fills in what depends on other sessions, such as overlaps. */
  async list(mode: ListMode, { reviews = false }: { reviews?: boolean | undefined } = {}): Promise<Session[]> {
    await Promise.all([this.openState(), this.findRoots()]);
    await Promise.all([
      listRoots(this.roots, mode, this),
      savesIndex(mode) && this.removeOldIndexes(),
      this.listFeatures(mode),
    ]);
    if (reviews && (await this.review(false)))
      await Promise.all(this.roots.map(({ publisher }) => publisher.publish((id) => publisher.sessions.has(id))));
    if (writesState(mode)) await this.tidyFeatures();
    return this.table.all().filter((session) => mode !== "live" || session.live || needsUser(session));
  }

  async rescan(mode: RescanMode): Promise<RescanResult> {
    await Promise.all([this.openState(), this.findRoots()]);
    const outcomes = this.roots.map(async (root) => {
      await startRoot(root);
      const outcome = await root.scanner.rescan(mode, { usesThisThread: false });
      if (outcome.outcome === "scanned") await tidyHome(root);
      return { root: root.folder.dir, ...outcome };
    });
    const result = combineOutcomes((await Promise.all([...outcomes, this.rescanFeatures(mode)])).flat());
    if (result.outcome === "scanned") await Promise.all([this.removeOldIndexes(), this.tidyFeatures()]);
    return result;
  }

  async removeOldIndexes(): Promise<void> {
    const inUse = this.roots.map(({ store }) => store.folder);
    await this.steps.attempt("Removing old indexes", () => removeOldIndexes(this.host.stateDir, inUse));
  }

  /** See `Feature.review`. */
  async review(isFollowing: boolean): Promise<boolean> {
    return (await Promise.all(this.features.map((feature) => feature.review?.(this, isFollowing)))).includes(true);
  }

  async listFeatures(mode: ListMode): Promise<void> {
    await Promise.all(this.features.map((feature) => feature.list?.(this, mode)));
  }

  async rescanFeatures(mode: RescanMode): Promise<RescanResult["roots"]> {
    return (await Promise.all(this.features.map((feature) => feature.rescan?.(this, mode) ?? []))).flat();
  }

  async stopFeatures(): Promise<void> {
    await Promise.all(this.features.map((feature) => feature.stop?.()));
  }

  async tidyFeatures(): Promise<void> {
    await Promise.all(this.features.map((feature) => feature.tidy?.()));
  }

  /** Where to read the events of a session or subagent. Undefined if its folder has gone, or is on another host. */
  sourceOf(session: Session): SessionSource | undefined {
    if (session.host !== null) return undefined;
    const root = this.roots.find(({ folder }) => folder.agent.id === session.agent && folder.dir === session.home);
    return root && { transcripts: root.transcripts, catalog: root.catalog, unit: root.publisher.unitOf(session) };
  }
}
