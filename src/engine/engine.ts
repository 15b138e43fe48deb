import type { Source } from "../index/read";
import type { Problem } from "../model/problem";
import { combineOutcomes, type RescanMode, type RescanResult } from "../model/rescan";
import type { Session } from "../model/session";
import { parseSettings } from "../model/settings";
import type { Configuration, Place } from "../model/status";
import { expandFolder, type Host } from "./host";
import { Monitor } from "./monitor";
import { findRoots, type Root } from "./roots";
import { SessionTable } from "./session-table";
import { Sleeps } from "./sleeps";
import { Steps } from "./steps";

const keyOf = ({ agent, dir }: Root) => `${agent.id} ${dir}`;

/** Every agent's sessions on this machine. By itself it looks once, when asked; `Watch` keeps it current. */
export class Engine {
  readonly table = new SessionTable();
  readonly sleeps: Sleeps;
  readonly steps: Steps;
  settings = parseSettings({}).settings;
  settingProblems: Problem[] = [];
  places: Place[] = [];
  onPublished = () => {};
  /** Called before a session is judged: after a sleep, an event can come ahead of the timer that would notice it. */
  onJudging = () => {};

  readonly #monitors = new Map<string, Monitor>();
  #rootProblems: Problem[] = [];

  constructor(
    readonly host: Host,
    private configuration: Configuration,
  ) {
    this.steps = new Steps(host.stateDir);
    this.sleeps = new Sleeps(host.stateDir);
    this.configure(configuration);
  }

  configure(configuration: Configuration): void {
    const { settings, problems } = parseSettings(configuration.settings);
    const pointerDirs = settings["claude.pointerDirs"].map((folder) => expandFolder(folder, this.host.userHome));
    this.configuration = configuration;
    this.settings = { ...settings, "claude.pointerDirs": pointerDirs };
    this.settingProblems = problems;
  }

  get monitors(): Monitor[] {
    return [...this.#monitors.values()];
  }

  /** Homes can share a pointer folder or a project, and with it a problem. */
  problems(): Problem[] {
    const own = [...this.settingProblems, ...this.#rootProblems, ...this.steps.problems()];
    const all = [...own, ...this.monitors.flatMap((monitor) => monitor.problems())];
    return [...new Map(all.map((problem) => [`${problem.path} ${problem.message}`, problem])).values()];
  }

  /** Adds a monitor for each root that has appeared, and drops those whose root is gone or no longer wanted. */
  async findRoots(): Promise<void> {
    await this.steps.attempt("Looking for agent folders", async () => {
      const { roots, places, problems } = await findRoots(this.host, this.configuration, this.settings);
      this.places = places;
      this.#rootProblems = problems;
      for (const [key, monitor] of this.#monitors) {
        if (roots.some((root) => keyOf(root) === key)) continue;
        this.#monitors.delete(key);
        this.table.withdrawAll(monitor);
      }
      for (const root of roots)
        if (!this.#monitors.has(keyOf(root))) this.#monitors.set(keyOf(root), this.#monitor(root));
    });
  }

  async loadSleeps(): Promise<void> {
    await this.steps.attempt("Reading the record of sleeps", () => this.sleeps.load());
  }

  /** `fresh` reads what is new and saves it, `unsaved` only reads it, and `cached` only checks the saved index. */
  async list(mode: "fresh" | "unsaved" | "cached"): Promise<Session[]> {
    await Promise.all([this.findRoots(), this.loadSleeps()]);
    await Promise.all(this.monitors.map((monitor) => listRoot(monitor, mode)));
    return this.table.all();
  }

  async rescan(mode: RescanMode): Promise<RescanResult> {
    await this.findRoots();
    const outcomes = this.monitors.map(async (monitor) => {
      await monitor.survey();
      return { root: monitor.root.dir, ...(await monitor.rescan(mode)) };
    });
    return combineOutcomes(await Promise.all(outcomes));
  }

  /** The transcript behind a session or subagent. */
  sourceOf(key: string): Source | undefined {
    const { agent, home, transcript } = this.table.find(key) ?? {};
    const monitor = this.monitors.find(({ root }) => root.agent.id === agent && root.dir === home);
    return transcript ? monitor?.index.layout.sourceAt(transcript) : undefined;
  }

  #monitor(root: Root): Monitor {
    return new Monitor(root, {
      host: this.host,
      settings: () => this.settings,
      sleeps: () => {
        this.onJudging();
        return this.sleeps.all;
      },
      onSession: (monitor, key, session) => {
        if (this.#monitors.get(keyOf(root)) === monitor) this.table.offer(monitor, key, session);
      },
      onPublished: () => this.onPublished(),
    });
  }
}

async function listRoot(monitor: Monitor, mode: "fresh" | "unsaved" | "cached"): Promise<void> {
  const { index, rescanner } = monitor;
  const scanHooks = monitor.scanHooks("joins-in");
  await rescanner.load();
  if (mode === "fresh") await rescanner.catchUp(scanHooks);
  if (mode === "unsaved") await index.scan({ ...scanHooks, fromStart: false });
  // After the reading, which can take a while, so that a session that began meanwhile is not called dead.
  await monitor.survey();
  if (mode === "fresh") await monitor.tidy();
  if (mode === "cached") {
    const claimed = (await index.list()).filter((file) => monitor.isClaimed(index.layout.sourceAt(file)));
    await monitor.probe([...new Set([...claimed, ...index.catalog.all().map(({ path }) => path)])]);
  }
  await monitor.publish();
  await monitor.sampleChildren("overdue");
  await monitor.publish();
}
