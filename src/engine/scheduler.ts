import type { RescanMode, RootOutcome } from "../model/rescan";
import type { Settings } from "../model/settings";
import { HOUR, MINUTE, SECOND } from "../model/time";
import { Coalescer } from "../system/coalescer";
import { waitAtMost } from "../system/waiting";
import { Watcher } from "../transcripts/watcher";
import { Checklist } from "./checklist";
import { heldFirst } from "./held-first";
import { writtenLately } from "./live-listing";
import { RescanTimer } from "./rescan-timer";
import { loadSaved, type Root, tidyHome } from "./root";

/** While agents work, how often to list the root for transcripts whose events were lost. */
const RELIST_MS = MINUTE;
/** A move is reported as a removal and an addition, and its session must not vanish between the two. */
const MOVE_MS = SECOND / 2;
/** A watcher that takes longer to start has the root listed again when it is ready. */
const WATCHER_MS = 2 * SECOND;
/** How long a backlog of sessions to assemble waits for the read of a running session's turn. */
const GIVE_WAY_MS = 100;
/** How often a scan's results and progress go out. */
const PROGRESS_MS = 250;
/** The sink is usually done with a turn by then, which saves assembling its session twice. No figure waits longer. */
const SINK_MS = 5;
const TIDY_EVERY_MS = HOUR;

export interface SchedulerContext {
  settings(): Settings;
  /** Sessions, problems or progress may have changed. It must start no work. */
  announce(): void;
  onError(error: unknown): void;
}

/** Decides when each of a root's steps runs: on a file event, on the periodic check, or for a rescan. */
export class RootScheduler {
  readonly watcher: Watcher;
  isStarting = true;

  readonly #checklist: Checklist;
  readonly #timer = new RescanTimer();
  readonly #publishing: Coalescer;
  readonly #findingWriters: Coalescer;
  readonly #merging: Coalescer;
  readonly #checking: Coalescer;
  readonly #threading = { usesThisThread: false, onProgress: () => this.#showProgress() };
  /** Running sessions that are not shown until they have been read: they would have no figure, or an old one. */
  readonly #withheld = new Set<string>();
  readonly #reportedFiles = new Set<string>();
  /** Settles when what a running session last wrote has been read. */
  #readingTurn: Promise<unknown> = Promise.resolve();
  /** Undefined if the next check must list the root. */
  #listedAt: number | undefined;
  #stage: "held sessions" | "listing" | "listed" = "held sessions";
  #tidiedAt = Number.NEGATIVE_INFINITY;
  #replacements = 0;
  #progressTimer: NodeJS.Timeout | undefined;
  #dropTimer: NodeJS.Timeout | undefined;
  #reassembly: { dueAt: number; timer: NodeJS.Timeout } | undefined;
  #opened: Promise<void> | undefined;
  #rescanning: Promise<RootOutcome> | undefined;
  #saving: Promise<void> | undefined;
  #isStopped = false;

  constructor(
    readonly root: Root,
    private readonly context: SchedulerContext,
  ) {
    const { onError } = context;
    const { folder, transcripts, catalog, store, publisher, report } = root;
    this.#checklist = new Checklist(publisher, catalog);
    this.#publishing = new Coalescer(() => this.#publishChanged(), onError);
    this.#findingWriters = new Coalescer(() => this.#findWriters(), onError);
    this.#merging = new Coalescer(() => this.#merge(), onError);
    this.#checking = new Coalescer(() => this.#check(), onError);
    this.watcher = new Watcher(folder.dir, transcripts.watchPlan, report, {
      onFile: (file) => this.#onFile(file),
      onShallowFolder: (changed) => void (changed === store.folder ? this.#merging : this.#findingWriters).run(),
      onReady: () => {
        if (this.#stage === "held sessions") return;
        this.#listedAt = undefined;
        void this.recheck();
      },
    });
  }

  /** Running sessions first, then the rest of the saved index, and then whatever has happened since it was saved. */
  async start(): Promise<void> {
    const { catalog, index, scanner } = this.root;
    this.#opened = this.#open();
    await this.#opened;
    const changed = (await index.changedAmong(catalog.readPaths())).map(({ unit }) => unit);
    await scanner.probe(changed);
    await this.#publishing.run();

    // What changes from here on is the watcher's to report.
    const known = this.watcher.state === "watching" ? changed : undefined;
    const outcome = await this.#rescanIfDue(known);
    if (outcome?.outcome !== "scanned" && this.context.settings().follow) await this.#catchUp(known);
    await this.#publishing.run();
    this.isStarting = false;
    await this.recheck();
  }

  async stop(): Promise<void> {
    const { scanner } = this.root;
    this.#isStopped = true;
    clearTimeout(this.#progressTimer);
    clearTimeout(this.#dropTimer);
    clearTimeout(this.#reassembly?.timer);
    this.watcher.close();
    await scanner.stop();
  }

  /** The periodic check, which makes up for lost events. */
  recheck(): Promise<void> {
    return this.#checking.run();
  }

  findWriters(): Promise<void> {
    return this.#findingWriters.run();
  }

  /** Reads what the running sessions have added. For systems that report no write until the file is closed. */
  async poll(): Promise<void> {
    if (!this.isStarting) await this.#readAndPublish(this.#checklist.liveUnits());
  }

  async probeAll(): Promise<void> {
    const { catalog, scanner } = this.root;
    await this.#opened;
    // What is being followed is brought up to date instead: there is no point in calling it stale.
    await this.#readAndPublish(this.#checklist.liveUnits());
    await scanner.probe(catalog.readPaths());
  }

  /** A rescan that is under way saves it anyway. */
  async saveFollowed(): Promise<void> {
    const { scanner } = this.root;
    if (this.#rescanning || this.isStarting) return;
    this.#saving = scanner.saveFollowed();
    await this.#saving;
  }

  /** A request made during a rescan of our own waits for it, rather than being told that someone else is scanning. */
  rescan(mode: RescanMode, changed?: string[]): Promise<RootOutcome> {
    const { publisher, scanner, writers } = this.root;
    const run = async () => {
      await this.#opened;
      // Our own save must not pass for someone else's scan.
      await this.#saving;
      await writers.find();
      const outcome = await scanner.rescan(mode, this.#threading, changed);
      this.#timer.noteOutcome(outcome);
      if (outcome.outcome === "scanned") await tidyHome(this.root);
      // A project's own settings are read only when its sessions are assembled.
      if (outcome.outcome === "scanned" && !this.isStarting) publisher.markChanged("all");
      await this.#publishing.run();
      return outcome;
    };
    const rescanning = (this.#rescanning?.then(run, run) ?? run()).finally(() => {
      if (this.#rescanning === rescanning) this.#rescanning = undefined;
    });
    this.#rescanning = rescanning;
    return rescanning;
  }

  async #open(): Promise<void> {
    const { index, writers } = this.root;
    await Promise.all([loadSaved(this.root), writers.find()]);
    for (const id of writers.heldIds) this.#withheld.add(id);
    await heldFirst(this.root, async (id, units) => {
      await this.#read(units).finally(() => this.#withheld.delete(id));
      void this.#publishing.run();
    });
    // With the watcher first, one listing and one look at each transcript miss nothing.
    await this.#watch();
    await waitAtMost(WATCHER_MS, this.watcher.ready);
    this.#stage = "listing";
    this.#listedAt = performance.now();
    await index.list();
    this.#stage = "listed";
  }

  async #watch(): Promise<void> {
    const { steps, store, writers } = this.root;
    await steps.attempt("Starting the watcher", () => this.watcher.watch([...writers.folders(), store.folder]));
  }

  /** Shows what the other windows show, although no rescan may run now. A history that was never indexed is left for one. */
  async #catchUp(changed?: string[]): Promise<void> {
    const { catalog, saved, scanner, writers } = this.root;
    if (saved.isComplete) await scanner.catchUp({ ...this.#threading, saves: false }, changed);
    else if (!writers.seesAll) await this.#read(await writtenLately(this.root, catalog.paths()));
  }

  #showProgress(): void {
    this.#progressTimer ??= setTimeout(() => {
      this.#progressTimer = undefined;
      void this.#publishing.run();
    }, PROGRESS_MS);
  }

  /** Events that arrive together are read together, and no batch waits for an earlier one. */
  #onFile(file: string): void {
    if (this.#reportedFiles.size === 0) setImmediate(() => this.#readReported().catch(this.context.onError));
    this.#reportedFiles.add(file);
  }

  async #readReported(): Promise<void> {
    const { catalog, index, transcripts, writers } = this.root;
    const files = [...this.#reportedFiles];
    this.#reportedFiles.clear();
    const units = (await Promise.all(files.map((file) => transcripts.watchPlan.unitsAt(file)))).flat();
    const reading = this.#read(units);
    if (units.some((unit) => writers.heldIds.has(catalog.mainIdAt(unit) ?? "")))
      this.#readingTurn = Promise.allSettled([reading]);
    await reading;
    await this.#publish();
    this.#checklist.addUnits(units);
    if (index.missing.size === 0) return;
    clearTimeout(this.#dropTimer);
    this.#dropTimer = setTimeout(() => this.#dropMissing().catch(this.context.onError), MOVE_MS);
  }

  async #dropMissing(): Promise<void> {
    const { index } = this.root;
    await index.dropMissing();
    await this.#readAndPublish([]);
  }

  #read(units: string[]): Promise<void> {
    const { index, scanner } = this.root;
    return this.context.settings().follow ? index.follow(units) : scanner.probe(units);
  }

  async #readAndPublish(units: string[]): Promise<void> {
    await this.#read(units);
    await this.#publish();
  }

  async #findWriters(): Promise<void> {
    const { catalog, writers } = this.root;
    const before = writers.heldIds;
    await writers.find();
    // A session that has just been resumed may have no figure yet, or an old one.
    const units = catalog.unitsOf([...writers.heldIds].filter((id) => !before.has(id)));
    await Promise.all([this.#publish(), units.length > 0 && this.#readAndPublish(units)]);
  }

  async #merge(): Promise<void> {
    const { scanner } = this.root;
    await scanner.probe(await loadSaved(this.root));
    await this.#publish();
  }

  async #check(): Promise<void> {
    const { index, publisher, scanner } = this.root;
    await this.#opened;
    if (this.#isStopped) return;
    await this.#watch();
    await Promise.all([this.#findingWriters.run(), this.#merging.run()]);

    const checks = this.#checklist.begin();
    await Promise.all([
      this.#read([...checks.toFollow, ...index.problems.worthRetrying()]),
      scanner.probe(checks.toProbe),
    ]);
    if (this.#needsListing()) await this.#relist();
    publisher.markChanged(checks.ids);
    publisher.retryFailed();
    await publisher.sampleChildren("quiet");
    await this.#publish();
    checks.finish();
    await this.#countAgainIfLost();
    // Also where no rescan ever runs: the status line bridge expires unless it is renewed.
    if (performance.now() - this.#tidiedAt < TIDY_EVERY_MS) return;
    this.#tidiedAt = performance.now();
    await tidyHome(this.root);
  }

  /** A restore, or damage, can take from the sink what this window has already read. */
  async #countAgainIfLost(): Promise<void> {
    const { index, scanner } = this.root;
    const { sink } = index;
    if (sink) await waitAtMost(SECOND, sink.settle());
    if (!sink || this.#replacements === sink.replacements || this.isStarting || !this.context.settings().follow) return;
    this.#replacements = sink.replacements;
    if (index.catalog.all().every((entry) => index.isUsable(entry))) return;
    await scanner.catchUp({ ...this.#threading, saves: false });
    await this.#publish();
  }

  #needsListing(): boolean {
    const { index } = this.root;
    if (this.#listedAt === undefined || this.watcher.state !== "watching") return true;
    if (index.missing.size > 0 || index.problems.hasUnlistableFolders) return true;
    return performance.now() - this.#listedAt > RELIST_MS && this.#checklist.expectsNewUnits(Date.now() - RELIST_MS);
  }

  async #relist(): Promise<void> {
    const { root, watcher } = this;
    const { index } = root;
    const hadUnlistableFolders = index.problems.hasUnlistableFolders;
    const isWatcherNew = this.#listedAt === undefined;
    this.#listedAt = performance.now();
    const added = await index.list();
    const isListableAgain = hadUnlistableFolders && !index.problems.hasUnlistableFolders;
    if (isListableAgain) watcher.reset();
    // Without events, any transcript may have changed.
    const mayHaveMissedEvents = isListableAgain || watcher.state === "failed";
    if (mayHaveMissedEvents) return this.#read([...index.catalog.readPaths(), ...added]);
    // Nothing reports a write made before the watcher was ready. What is known to lag is left for a rescan.
    const unreported = isWatcherNew ? await index.changedUnnoticed() : [];
    await this.#read([...unreported, ...added]);
  }

  /** Staleness asks for a rescan, but only once publishing is over. */
  async #publish(): Promise<void> {
    const { index } = this.root;
    const { sink } = index;
    if (sink?.isBusy) await waitAtMost(SINK_MS, sink.settle());
    if (sink?.isBusy) void sink.settle().then(() => this.#publishing.run());
    await this.#publishing.run();
    this.#scheduleReassembly();
    if (!this.isStarting) this.#rescanIfDue().catch(this.context.onError);
  }

  /** For the sessions whose state can change with no event. */
  #scheduleReassembly(): void {
    const { publisher } = this.root;
    const { ids, inMs } = this.#checklist.askingForReassembly();
    const dueAt = performance.now() + inMs;
    if (ids.length === 0 || this.#isStopped || dueAt >= (this.#reassembly?.dueAt ?? Number.POSITIVE_INFINITY)) return;
    clearTimeout(this.#reassembly?.timer);
    const reassemble = () => {
      this.#reassembly = undefined;
      publisher.markChanged(this.#checklist.askingForReassembly().ids);
      this.#publish().catch(this.context.onError);
    };
    this.#reassembly = { dueAt, timer: setTimeout(reassemble, inMs) };
  }

  async #publishChanged(): Promise<void> {
    const { publisher, writers } = this.root;
    const onBatch = async (ids: string[]) => {
      this.#checklist.update(ids);
      this.context.announce();
      // A read is a dozen file calls, each of which would otherwise wait for a whole batch.
      if (!ids.some((id) => writers.heldIds.has(id))) await waitAtMost(GIVE_WAY_MS, this.#readingTurn);
    };
    // Until the root has been listed, the saved index may hold sessions whose transcripts have gone.
    await publisher.publish(
      (id) => !this.#withheld.has(id) && (this.#stage === "listed" || writers.heldIds.has(id)),
      onBatch,
    );
    this.context.announce();
  }

  async #rescanIfDue(changed?: string[]): Promise<RootOutcome | undefined> {
    const mayRun = this.context.settings()["rescan.automatic"] && !this.#rescanning && !this.#isStopped;
    return mayRun && this.#timer.isDue(this.#checklist.hasStale) ? this.rescan("throttled", changed) : undefined;
  }
}
