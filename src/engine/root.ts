import { setImmediate as nextTask } from "node:timers/promises";
import type { Environment, Home } from "../agents/agent";
import { Rescanner } from "../index/rescanner";
import { RootIndex } from "../index/root-index";
import { SavedIndex } from "../index/saved-index";
import { type ScanOptions, scan } from "../index/scan";
import { Store } from "../index/store";
import { Transcripts } from "../index/transcripts";
import { unitOf } from "../model/compose";
import type { ReportProblems } from "../model/problem";
import type { RescanMode, RootOutcome, ScanProgress } from "../model/rescan";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import { isPastGrace } from "../model/staleness";
import { SECOND } from "../model/time";
import { RootUsage } from "../usage/root-usage";
import type { Usage } from "../usage/usage";
import { type Assembled, Assembler, type ChangedSubagents } from "./assembler";
import { AttentionReader } from "./attention-reader";
import type { RootFolder } from "./discovery";
import type { Host } from "./host";
import { LivenessHistory } from "./liveness-history";
import type { ProblemRegistry } from "./problems";
import { openReaderPool } from "./reader-pool";
import type { SeenMarks } from "./seen";
import { sessionProblems } from "./session-problems";
import type { SessionTable } from "./session-table";
import type { Sleeps } from "./sleeps";
import { StallDetector } from "./stall-detector";
import { failedStep, Steps } from "./steps";

/** How many sessions are assembled before a live update gets its turn. */
const BATCH = 100;

/** What every root shares. */
export interface Shared {
  readonly host: Host;
  readonly environment: Environment;
  readonly settings: Settings;
  readonly sleeps: Sleeps;
  readonly seen: SeenMarks;
  readonly table: SessionTable;
  readonly registry: ProblemRegistry;
  readonly usage: Usage;
}

/** How a scan shares its thread. */
export interface ScanThreading {
  /** A thread that serves live updates leaves a large scan to others. One with nothing else to do reads too. */
  usesThisThread: boolean;
  onProgress?(): void;
}

/** The sessions of one agent folder. It starts nothing by itself: a listing or a `RootScheduler` calls each step. */
export class Root {
  readonly index: RootIndex;
  readonly saved: SavedIndex;
  readonly rescanner: Rescanner;
  readonly usage: RootUsage;
  readonly steps: Steps;
  readonly report: ReportProblems;
  readonly sessions = new Map<string, Assembled>();
  /** The sessions that some process may be writing, as of the last `findWriters`. */
  heldIds: ReadonlySet<string> = new Set();
  seesAllWriters = false;
  scanProgress: ScanProgress | null = null;

  readonly #history = new LivenessHistory();
  readonly #stalls: StallDetector;
  readonly #attention: AttentionReader;
  readonly #assembler: Assembler;
  readonly #closing = new AbortController();
  /** The main sessions to assemble again. */
  readonly #dirty = new Map<string, Set<string> | "all">();
  #revision: string | undefined;

  static async create(folder: RootFolder, shared: Shared): Promise<Root> {
    const home = await folder.agent.openHome({
      ...folder,
      stateDir: shared.host.stateDir,
      system: shared.host.system,
      environment: () => shared.environment,
      settings: () => shared.settings,
    });
    return new Root(folder, home, shared);
  }

  private constructor(
    readonly folder: RootFolder,
    readonly home: Home,
    private readonly shared: Shared,
  ) {
    const { agent, dir } = folder;
    this.report = shared.registry.reporterFor(this);
    this.steps = new Steps(dir, this.report);
    this.usage = new RootUsage(shared.usage, { agent: agent.id, agentName: agent.name, home: dir }, home);
    this.index = new RootIndex(new Transcripts(agent, dir), this.report, this.usage);
    this.saved = new SavedIndex(this.index, new Store(shared.host.stateDir, agent.id, dir), this.report);
    this.rescanner = new Rescanner(this.index, this.saved, this.report);
    this.#stalls = new StallDetector(shared.host.system);
    this.#attention = new AttentionReader(this.index, shared.seen, this.report);
    this.#assembler = new Assembler(this.index, home, this.#history, this.#stalls, this.#attention);
  }

  /** How every use of a root begins: what was saved, what is on disk now, and who is writing. */
  async open(): Promise<void> {
    await this.loadSaved();
    await Promise.all([this.index.list(), this.findWriters()]);
  }

  /** Merges the saved index if it has changed. Returns the paths whose entries were taken from it. */
  async loadSaved(): Promise<string[]> {
    return (await this.steps.attempt("Loading the index", () => this.saved.load())) ?? [];
  }

  /** Stops any scan, gives up the lock, and takes the root's sessions and problems off show. */
  async close(): Promise<void> {
    this.shared.table.withdrawAll(this);
    this.shared.registry.forget(this);
    this.usage.close();
    await this.stopScanning();
  }

  async stopScanning(): Promise<void> {
    this.#closing.abort();
    await this.rescanner.abandon();
  }

  /** The folders in which a change may mean that a session began or ended. */
  livenessFolders(): string[] {
    return [...this.home.livenessFolders(), this.shared.seen.folder];
  }

  /** Looks again at who is writing, and at what the user has seen. */
  async findWriters(): Promise<void> {
    const [writers] = await Promise.all([
      this.steps.attempt("Looking for running sessions", () => this.home.findWriters()),
      this.steps.attempt("Reading which finished turns were seen", () => this.shared.seen.load()),
    ]);
    this.report("home", this.home.problems());
    if (!writers) return;
    this.markChanged([...this.heldIds, ...writers.heldIds, ...(writers.changedIds ?? [])]);
    if (writers.revision !== this.#revision) this.markAllChanged();
    this.heldIds = new Set(writers.heldIds);
    this.seesAllWriters = writers.seesAllWriters;
    this.#revision = writers.revision;
  }

  unitsOf(ids: Iterable<string>): string[] {
    return [...ids].flatMap((id) => this.index.catalog.familyOf(id).map(({ path }) => path));
  }

  /** What to read for the events of a session or subagent. */
  unitOf({ key }: Session): string | undefined {
    const [mainId = "", ...below] = key.slice(key.indexOf(":") + 1).split("/");
    const assembled = below.reduce((parent, id) => parent?.subagents.get(id), this.sessions.get(mainId));
    return assembled && unitOf(assembled.reading);
  }

  /** Whether a session was alive, and cannot be verified now. */
  wasAliveButUnverified(id: string): boolean {
    return this.#stalls.wasAlive(id);
  }

  probe(units: string[]): Promise<void> {
    const graceMs = this.shared.settings["stale.graceSeconds"] * SECOND;
    return this.index.probe(units, (at) => isPastGrace(at, Date.now(), graceMs));
  }

  /** Reads all that is new among the listed units, whatever the throttle. Returns how many there were. */
  async catchUp(threading: ScanThreading & { saves: boolean }): Promise<number> {
    const { index } = this;
    // Until the ledger is counted, it is not known which transcripts it lacks.
    await this.usage.all.settle();
    const units = await index.changedAmong(index.catalog.paths());
    await this.#scanning(threading, (options) =>
      threading.saves ? this.rescanner.catchUp(units, options) : scan(index, units, options),
    );
    return units.length;
  }

  async rescan(mode: RescanMode, threading: ScanThreading): Promise<RootOutcome> {
    const minIntervalSeconds = this.shared.settings["rescan.minIntervalSeconds"];
    const outcome = await this.#scanning(threading, (options) =>
      this.rescanner.rescan(mode, minIntervalSeconds, options),
    );
    if (outcome.outcome === "scanned") await this.tidy();
    return outcome;
  }

  saveFollowed(): Promise<void> {
    return this.rescanner.saveFollowed(this.#closing.signal);
  }

  async tidy(): Promise<void> {
    await this.steps.attempt("Tidying the state folder", async () => this.home.tidy?.());
  }

  async sampleChildren(which: "quiet" | "overdue"): Promise<void> {
    const sample = () => this.#stalls.sampleChildren(which);
    this.markChanged((await this.steps.attempt("Measuring the CPU use of quiet sessions", sample)) ?? []);
  }

  /** Marks sessions or subagents to be assembled again at the next `publish`. */
  markChanged(ids: Iterable<string>): void {
    for (const id of ids) this.#mark(this.index.catalog.lineageOf(id));
  }

  markAllChanged(): void {
    for (const id of this.sessions.keys()) this.#dirty.set(id, "all");
  }

  /**
   * Assembles each changed session into the table, live ones first, and yields the ids of each batch.
   * It starts no other work. Only one call may run at a time.
   */
  async *publish(isWithheld: (id: string) => boolean = () => false): AsyncGenerator<string[]> {
    for (let batch = this.#takeBatch(isWithheld); batch.length > 0; batch = this.#takeBatch(isWithheld)) {
      await Promise.all(batch.map(([id, changed]) => this.#assemble(id, changed)));
      this.report("home", this.home.problems());
      yield batch.map(([id]) => id);
      await nextTask();
    }
  }

  #scanning<Result>(
    { usesThisThread, onProgress }: ScanThreading,
    work: (options: ScanOptions) => Promise<Result>,
  ): Promise<Result> {
    return work({
      signal: this.#closing.signal,
      urgentIds: this.heldIds,
      onProgress: (progress) => {
        this.scanProgress = progress;
        onProgress?.();
      },
      openPool: (bytes) =>
        openReaderPool({ bytes, usesThisThread, script: this.shared.host.readerScript }, this.folder, this.report),
    }).finally(() => {
      this.scanProgress = null;
    });
  }

  #mark(lineage: string[]): void {
    const [id = "", mainId = id] = [lineage[0], lineage.at(-1)];
    const changed = this.#dirty.get(mainId) ?? new Set<string>();
    this.#dirty.set(mainId, changed);
    if (changed !== "all") for (const member of lineage.slice(0, -1)) changed.add(member);
    for (const dependent of this.#assembler.dependentsOf(id)) this.#dirty.set(dependent, "all");
    // A subagent passes for a main session until its transcript names a parent.
    if (id !== mainId && this.sessions.has(id)) this.#dirty.set(id, "all");
  }

  #takeBatch(isWithheld: (id: string) => boolean): [string, ChangedSubagents][] {
    for (const { id, parentId } of this.index.takeChanged()) {
      if (id !== null) this.#mark(this.index.catalog.lineageOf(id, parentId));
    }
    this.markChanged(this.usage.takeChanged(this.sessions));
    for (const id of this.index.catalog.observations.takeCorrected()) this.#dirty.set(id, "all");
    // Live sessions go out by themselves, ahead of any backlog.
    const ids = [...this.heldIds].filter((id) => this.#dirty.has(id) && !isWithheld(id));
    if (ids.length === 0) for (const id of this.#dirty.keys()) if (!isWithheld(id) && ids.push(id) === BATCH) break;
    return ids.map((id) => {
      const changed = this.#dirty.get(id) ?? "all";
      this.#dirty.delete(id);
      return [id, changed];
    });
  }

  #forget(id: string): void {
    this.sessions.delete(id);
    this.#history.forget(id);
    this.#stalls.forget(id);
    this.#attention.forget(`${this.folder.agent.id}:${id}`);
  }

  async #assemble(id: string, changed: ChangedSubagents): Promise<void> {
    const { settings, sleeps, table } = this.shared;
    const { agent, dir } = this.folder;
    const now = Date.now();
    const topic = `session ${id}`;
    try {
      const assembled = await this.#assembler.assemble(id, this.sessions.get(id), changed, {
        settings,
        sleeps: sleeps.asOf(now),
        now,
      });
      this.report(topic, assembled ? sessionProblems(agent, assembled, this.#history.hasTurnAfterEnding(id)) : []);
      if (assembled) this.usage.complete(assembled);
      if (assembled) this.sessions.set(id, assembled);
      else this.#forget(id);
      if (!this.#closing.signal.aborted) table.offer(this, `${agent.id}:${id}`, assembled?.session);
    } catch (error) {
      this.report(topic, [failedStep(`Reading session ${id}`, dir, error)]);
    }
  }
}
