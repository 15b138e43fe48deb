import type { Environment } from "../agents/agent";
import { removeOldIndexes } from "../index/old-state";
import type { Problem } from "../model/problem";
import { combineOutcomes, type RescanMode, type RescanResult } from "../model/rescan";
import type { Session } from "../model/session";
import { parseSettings, type Settings } from "../model/settings";
import type { Configuration, TriedFolder } from "../model/status";
import { expandFolder, isWithin } from "../system/paths";
import { takeOverSnapData } from "../system/state-folder";
import { Usage } from "../usage/usage";
import { Discovery, type RootFolder } from "./discovery";
import type { Host } from "./host";
import { isSaving, type ListMode, listRoot } from "./listing";
import { ProblemRegistry } from "./problems";
import { Root, type Shared } from "./root";
import { SeenMarks } from "./seen";
import { SessionTable } from "./session-table";
import { Sleeps } from "./sleeps";
import { Steps } from "./steps";

const keyOf = ({ agent, dir }: RootFolder) => `${agent.id} ${dir}`;

/** Every agent's sessions on this machine. By itself it looks once, when asked; `LiveEngine` keeps it current. */
export class Engine implements Shared {
  readonly table = new SessionTable();
  readonly registry = new ProblemRegistry();
  readonly report = this.registry.reporterFor(this);
  readonly sleeps: Sleeps;
  readonly seen: SeenMarks;
  readonly steps: Steps;
  readonly usage: Usage;
  settings!: Settings;
  settingProblems: Problem[] = [];
  triedFolders: TriedFolder[] = [];

  readonly #discovery: Discovery;
  readonly #roots = new Map<string, Root>();

  constructor(
    readonly host: Host,
    private configuration: Configuration,
  ) {
    this.steps = new Steps(host.stateDir, this.report);
    this.sleeps = new Sleeps(host.stateDir);
    this.seen = new SeenMarks(host.stateDir);
    this.usage = new Usage(host.stateDir, () => this.settings.prices, this.report);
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
      if (!this.#roots.has(keyOf(folder))) this.#roots.set(keyOf(folder), await Root.create(folder, this));
    }
  }

  /** Comes before anything else is read from the state folder. */
  async openState(): Promise<void> {
    const { stateDir, isUsualStateDir, variables } = this.host;
    if (isUsualStateDir)
      await this.steps.attempt("Moving your data out of the snap", () => takeOverSnapData(stateDir, variables));
    await this.steps.attempt("Reading the record of sleeps", () => this.sleeps.load());
  }

  async list(mode: ListMode): Promise<Session[]> {
    await Promise.all([this.openState(), this.findRoots()]);
    // Someone who only ever asks for the live sessions has a first run too, from which finishes count.
    const tidying = isSaving(mode) ? this.tidy() : mode === "live" && this.#tidySeen();
    await Promise.all([...this.roots.map((root) => listRoot(root, mode)), tidying]);
    if (isSaving(mode) || mode === "live") await this.usage.saveAndTidy();
    return this.table.all().filter((session) => mode !== "live" || session.live);
  }

  async rescan(mode: RescanMode): Promise<RescanResult> {
    await this.findRoots();
    const outcomes = this.roots.map(async (root) => {
      await root.open();
      return { root: root.folder.dir, ...(await root.rescan(mode, { usesThisThread: false })) };
    });
    const result = combineOutcomes(await Promise.all(outcomes));
    if (result.outcome === "scanned") await Promise.all([this.tidy(), this.usage.saveAndTidy()]);
    return result;
  }

  /** Keeps the state folder in order. */
  async tidy(): Promise<void> {
    await this.#tidySeen();
    const inUse = this.roots.map(({ saved }) => saved.store.folder);
    await this.steps.attempt("Removing old indexes", () => removeOldIndexes(this.host.stateDir, inUse));
  }

  async #tidySeen(): Promise<void> {
    await this.steps.attempt("Recording which finished turns were seen", () => this.seen.tidy());
  }

  /** Marks these sessions' finished turns as seen, for every window and the CLI. */
  async markSeen(keys: string[]): Promise<void> {
    for (const key of keys) {
      const { attention } = this.table.find(key) ?? {};
      if (attention?.kind === "finished") await this.seen.mark(key, Date.parse(attention.since));
    }
  }

  /** The root that shows a session or subagent. */
  rootOf({ agent, home }: Session): Root | undefined {
    return this.roots.find(({ folder }) => folder.agent.id === agent && folder.dir === home);
  }
}
