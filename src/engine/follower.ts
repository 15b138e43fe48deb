import { Watcher } from "../index/watcher";
import type { Problem } from "../model/problem";
import type { RescanMode, RootOutcome } from "../model/rescan";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import { MINUTE, SECOND } from "../model/time";
import { Coalescer } from "./coalescer";
import type { Monitor } from "./monitor";

const RESCAN_EVERY_MS = 10 * MINUTE;
/** The least time before the next automatic rescan, by the outcome of the last. */
const RETRY_MS = { scanned: SECOND, locked: 5 * SECOND, failed: MINUTE };
/** While agents work, how often to list the root for new subagents whose events were lost. */
const RELIST_MS = MINUTE;

const isStale = (session: Session): boolean => session.stale !== null || session.subagents.some(isStale);

/** Keeps one root current: it follows events, re-checks what may be live, and asks for rescans. */
export class Follower {
  readonly watcher: Watcher;
  isStarting = true;

  /** The sessions that the periodic check covers, and for each whether it has been checked since it died. */
  readonly #undrained = new Map<string, { isLastCheck: boolean }>();
  readonly #stale = new Set<string>();
  readonly #publish: Coalescer;
  readonly #survey: Coalescer;
  readonly #merge: Coalescer;
  readonly #check: Coalescer;
  /** Unread files that were there at start-up. They are a rescan's to read. */
  #backlog: Set<string> | undefined;
  #listedAt = Number.NEGATIVE_INFINITY;
  #unwritten = "";
  #rescanning: Promise<RootOutcome> | undefined;
  #rescanDueAt = 0;
  #rescanAllowedAt = 0;
  #isStopped = false;

  constructor(
    private readonly monitor: Monitor,
    private readonly settings: () => Settings,
    private readonly onError: (error: unknown) => void,
  ) {
    this.#publish = new Coalescer(() => monitor.publish(), onError);
    this.#survey = new Coalescer(() => this.#lookForWriters(), onError);
    this.#merge = new Coalescer(async () => monitor.probe(await monitor.rescanner.load()), onError);
    this.#check = new Coalescer(() => this.#recheck(), onError);
    this.watcher = new Watcher(monitor.index.layout, {
      onTranscript: (file) => void this.#onTranscript(file).catch(onError),
      onFlatFolder: (folder) => void (folder === monitor.rescanner.store.folder ? this.#merge : this.#survey).run(),
      onReady: () => {
        this.#listedAt = Number.NEGATIVE_INFINITY;
        void this.recheck();
      },
    });
    monitor.onAssembled = (id, session) => this.#track(id, session);
  }

  problems(): Problem[] {
    return this.watcher.problem ? [this.watcher.problem] : [];
  }

  /** Live sessions first, then the rest of the saved index, and then whatever a rescan finds. */
  async start(): Promise<void> {
    const { monitor } = this;
    await Promise.all([monitor.survey(), monitor.rescanner.load()]);
    const running = await this.#filesToTakeUp();
    // Each goes out as soon as it is read, and not before: it would have no figure, or an old one.
    monitor.postpone(monitor.claimed);
    monitor.onDirty = () => void this.#publish.run();
    await this.#takeUp(running);
    monitor.touch(monitor.claimed);
    await Promise.all([monitor.publish(), this.probeAll()]);
    await this.#rescanIfDue();
    await monitor.publish();
    this.isStarting = false;
    await this.recheck();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([this.watcher.close(), this.monitor.rescanner.abandon()]);
  }

  /** The periodic check, which makes up for lost events. */
  recheck(): Promise<void> {
    return this.#check.run();
  }

  async probeAll(): Promise<void> {
    const { monitor } = this;
    // Files that are being followed are brought up to date instead: there is no point in calling them stale.
    await this.#look([...this.#undrained.keys()]);
    await monitor.probe(monitor.index.catalog.all().map(({ path }) => path));
  }

  /** A request made during a rescan of our own waits for it, rather than being told that someone else is scanning. */
  rescan(mode: RescanMode): Promise<RootOutcome> {
    const run = async () => {
      const { monitor } = this;
      await monitor.survey();
      const outcome = await monitor.rescan(mode);
      this.#schedule(outcome);
      // Project settings are only read when a session is assembled.
      if (outcome.outcome === "scanned" && !this.isStarting) monitor.touch(monitor.sessions.keys());
      await monitor.publish();
      return outcome;
    };
    const rescanning = (this.#rescanning?.then(run, run) ?? run()).finally(() => {
      if (this.#rescanning === rescanning) this.#rescanning = undefined;
    });
    this.#rescanning = rescanning;
    return rescanning;
  }

  async #recheck(): Promise<void> {
    if (this.#isStopped) return;
    const { monitor } = this;
    const folders = [...monitor.home.signalFolders(), monitor.rescanner.store.folder];
    await monitor.steps.attempt("Starting the watcher", () => this.watcher.cover(folders));
    await Promise.all([this.#survey.run(), this.#merge.run()]);

    const isWorking = [...this.#undrained.keys()].some(
      (id) => monitor.sessions.get(id)?.session.activity === "working",
    );
    const sinceListing = performance.now() - this.#listedAt;
    if (this.watcher.state === "failed" || !Number.isFinite(sinceListing) || (isWorking && sinceListing > RELIST_MS))
      await this.#relist();

    const checks = [...this.#undrained];
    await this.#look(checks.map(([id]) => id));
    for (const [id, check] of checks) {
      const session = monitor.sessions.get(id)?.session;
      const isSettled = !session || (session.liveness === "dead" && !isStale(session) && !monitor.isLagging(id));
      if (isSettled && check.isLastCheck && this.#undrained.get(id) === check) this.#undrained.delete(id);
      check.isLastCheck = isSettled;
    }
    monitor.touch(checks.map(([id]) => id));
    await monitor.publish();
    await monitor.sampleChildren("quiet");
    this.#rescanIfDue().catch(this.onError);
  }

  /** A running session whose transcript we lack has either not been prompted yet, or its event was lost. */
  async #lookForWriters(): Promise<void> {
    const { monitor } = this;
    await monitor.survey();
    await monitor.publish();
    const unwritten = [...monitor.claimed].flatMap((id) => {
      const session = monitor.sessions.get(id)?.session;
      return session?.transcript === null
        ? `${id} ${session.activity === "working" ? Date.now() : session.activitySince}`
        : [];
    });
    const hasNews = unwritten.length > 0 && unwritten.join() !== this.#unwritten;
    this.#unwritten = unwritten.join();
    if (hasNews) await this.#relist();
  }

  async #relist(): Promise<void> {
    await this.#takeUp(await this.#filesToTakeUp());
  }

  /** The files of running sessions, and those that have appeared since start-up. */
  async #filesToTakeUp(): Promise<string[]> {
    const { index, isClaimed } = this.monitor;
    this.#listedAt = performance.now();
    const files = await index.list();
    const unread = files.filter((file) => !index.catalog.get(file));
    const backlog = new Set(unread.filter((file) => this.#backlog?.has(file) ?? true));
    this.#backlog = backlog;
    const claimed = files.filter((file) => isClaimed(index.layout.sourceAt(file)));
    return [...new Set([...claimed, ...unread.filter((file) => !backlog.has(file))])];
  }

  async #onTranscript(file: string): Promise<void> {
    const { catalog } = this.monitor.index;
    await this.#takeUp([file]);
    const facts = catalog.get(file)?.facts;
    const id = facts?.parentId ?? facts?.id;
    if (id) this.#undrained.set(catalog.mainIdOf(id), { isLastCheck: false });
  }

  #takeUp(files: string[]): Promise<void> {
    return this.settings().follow ? this.monitor.index.follow(files) : this.monitor.probe(files);
  }

  /** An ended session that ran on while we were away is left for a rescan: it may be gigabytes behind. */
  async #look(ids: string[]): Promise<void> {
    const { monitor } = this;
    const isLeftBehind = (id: string) => monitor.sessions.get(id)?.session.liveness === "dead" && monitor.isLagging(id);
    const filesOf = (group: string[]) => group.flatMap((id) => monitor.index.catalog.familyOf(id));
    await Promise.all([
      this.#takeUp(filesOf(ids.filter((id) => !isLeftBehind(id)))),
      monitor.probe(filesOf(ids.filter(isLeftBehind))),
    ]);
  }

  #track(id: string, session: Session | undefined): void {
    if (session && (session.liveness !== "dead" || this.monitor.isLagging(id)))
      this.#undrained.set(id, { isLastCheck: false });
    if (session && isStale(session)) this.#stale.add(id);
    else this.#stale.delete(id);
    if (this.#stale.has(id) && !this.isStarting) this.#rescanIfDue().catch(this.onError);
  }

  async #rescanIfDue(): Promise<void> {
    const now = performance.now();
    const isDue = now >= this.#rescanAllowedAt && (now >= this.#rescanDueAt || this.#stale.size > 0);
    if (isDue && this.settings()["rescan.automatic"] && !this.#rescanning && !this.#isStopped)
      await this.rescan("throttled");
  }

  /** A refused rescan stays due, and is tried again when the throttle or the lock may allow it. */
  #schedule(result: RootOutcome): void {
    const now = performance.now();
    if (result.outcome === "scanned") this.#rescanDueAt = now + RESCAN_EVERY_MS;
    const waitMs = result.outcome === "throttled" ? result.retryInMs : RETRY_MS[result.outcome];
    this.#rescanAllowedAt = now + waitMs;
  }
}
