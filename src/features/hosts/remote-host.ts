// Keeps one host connected, and passes on what it tells.
import os from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Engine, RemoteCalls } from "../../engine/engine";
import type { ListMode } from "../../engine/listing";
import { errorMessage } from "../../model/problem";
import type { HostSetting } from "../../model/settings";
import { MINUTE, SECOND } from "../../model/time";
import { shortHash } from "../../system/checksum";
import { Coalescer } from "../../system/coalescer";
import { waitAtMost } from "../../system/waiting";
import type { WorkerSetup } from "../../worker/protocol";
import { Usage } from "../usage/usage";
import { ANSWERS, type Answered } from "./answers";
import type { EngineCopy } from "./bootstrap";
import { LinkError } from "./causes";
import { HostSessions } from "./host-sessions";
import { Link } from "./link";
import { type HostState, problemsOf } from "./report";
import type { HostUpdate } from "./updates";
import { UsageCopy } from "./usage-copy";

const RETRY_MS = { first: SECOND, most: MINUTE, needingUser: 15 * MINUTE };
/** A turn is told in several updates, and its usage is copied once, after them. */
const COPY_USAGE_MS = SECOND / 2;
const REMOVE_MS = 5 * SECOND;
/** A shell's prompt may be waiting for a listing of the live sessions. */
const QUICK_LOGIN_MS = 5 * SECOND;
const OTHERS_SCAN = { askEveryMs: SECOND / 2, mostMs: 2 * MINUTE };
/** These name this machine's folders, programs and hosts, or give a consent that was meant for this machine. */
const STAYS_HERE = /dirs$|askServer$|^alerts\.|^hosts$/i;

export class RemoteHost {
  readonly sessions: HostSessions;
  readonly state: HostState = {};
  readonly calls = Object.fromEntries(
    Object.keys(ANSWERS).map((name) => [name, (...args: unknown[]) => this.#call(name as keyof Answered, args)]),
  ) as RemoteCalls<Answered>;
  readonly #copyingUsage = new Coalescer(
    () => this.attempt("Copying its usage", async () => this.#usage?.catchUp()).then(() => this.#publish()),
    (error) => this.#noteError("Copying its usage", error),
  );
  readonly #waiting = new Set<() => void>();
  #link: Link | undefined;
  #usage: UsageCopy | undefined;
  #sentSetup: WorkerSetup | undefined;
  #retry = { afterMs: 0, since: 0, timer: undefined as NodeJS.Timeout | undefined };
  #usageTimer: NodeJS.Timeout | undefined;
  #recalling: Promise<unknown> | undefined;
  #isClosed = false;

  /** Without `announce`, a link that fails is not tried again. */
  constructor(
    readonly name: string,
    readonly setting: HostSetting,
    private readonly engine: Engine,
    private readonly copy: EngineCopy,
    private readonly addedAt: number,
    private readonly announce?: () => void,
  ) {
    this.sessions = new HostSessions(engine, name, setting);
  }

  get isUp(): boolean {
    return this.#link?.isRunning ?? false;
  }

  connect(): void {
    if (this.#link || this.#isClosed) return;
    clearTimeout(this.#retry.timer);
    this.#retry.since = Date.now();
    const { stateDir } = this.engine.host;
    const link: Link = new Link({
      host: this.setting,
      owner: shortHash(`${os.hostname()} ${stateDir} ${this.name}`),
      engine: this.copy,
      setup: () => (this.#sentSetup = this.#setup()),
      onReady: (aheadMs) => {
        this.state.aheadMs = aheadMs;
        this.#usage = new UsageCopy(this.name, this.calls, this.engine.feature(Usage));
      },
      onUpdate: (update) => this.#onUpdate(update),
      onFailure: (error) => void this.#onFailure(error, link.heardAt),
    });
    this.#link = link;
  }

  /** Resolves when the host has listed its sessions, or has failed. */
  async listed(): Promise<void> {
    while (this.#link && this.state.status?.isStarting !== false)
      await new Promise<void>((resolve) => this.#waiting.add(resolve));
    await this.#recalling;
  }

  /** For a process that looks only once. */
  async list(mode: ListMode): Promise<void> {
    if (mode === "live") await waitAtMost(QUICK_LOGIN_MS, this.listed());
    if (mode === "live" && this.#link?.hasLoggedIn === false) this.#link.fail(new LinkError("silent"));
    await this.listed();
    if (mode !== "live" && mode !== "cached") await this.attempt("Rescanning", () => this.#scanWhole());
    await Promise.all([this.attempt("Looking for overlaps", () => this.calls.settle()), this.copyUsage()]);
  }

  /** Another window or command may be scanning there, and what it has yet to read would be missing. */
  async #scanWhole(): Promise<void> {
    const startedAt = performance.now();
    while (
      (await this.calls.rescan("force")).outcome === "locked" &&
      performance.now() - startedAt < OTHERS_SCAN.mostMs
    )
      await delay(OTHERS_SCAN.askEveryMs);
  }

  /** On each periodic check, and when the settings change. */
  check(): void {
    const setup = this.#setup();
    // A timer stands still while this machine sleeps.
    if (Math.abs(Date.now() - this.#retry.since) > this.#retry.afterMs) this.connect();
    if (this.isUp && !isDeepStrictEqual(setup, this.#sentSetup)) {
      this.#sentSetup = setup;
      void this.attempt("Sending the settings", () => this.calls.configure(setup));
    }
    if (this.#usage?.isBehind) this.#copyUsageSoon();
  }

  copyUsage(): Promise<void> {
    clearTimeout(this.#usageTimer);
    this.#usageTimer = undefined;
    return this.#copyingUsage.run();
  }

  async sendMarks(): Promise<void> {
    await this.attempt("Telling it what you have seen", () =>
      Promise.all(this.sessions.marksToSend().map(([key, until]) => this.calls.noteSeen(key, until))),
    );
  }

  /** Undefined if the link is down, which is a problem of its own. Any other failure is one until the step succeeds. */
  async attempt<Result>(step: string, work: () => Promise<Result>): Promise<Result | undefined> {
    const link = this.#link;
    if (!link?.isRunning) return undefined;
    try {
      const result = await work();
      if (this.state.failedSteps?.delete(step)) this.#publish();
      return result;
    } catch (error) {
      if (error instanceof LinkError) link.fail(error);
      else if (link.isRunning) this.#noteError(step, error);
      return undefined;
    }
  }

  /** `isRemoved` also takes away our copy there, if the host answers. */
  async close(isRemoved = false): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry.timer);
    const lastSteps = async () => {
      if (this.#usageTimer) await this.copyUsage();
      if (isRemoved) await this.attempt("Removing the engine's copy", () => this.calls.removeCopy());
    };
    await waitAtMost(isRemoved ? REMOVE_MS : SECOND, lastSteps());
    const link = this.#link;
    this.#link = undefined;
    this.#wake();
    await link?.close();
  }

  #setup(): WorkerSetup {
    const shared = Object.entries(this.engine.settings).filter(([key]) => !STAYS_HERE.test(key));
    const own = Object.entries(this.setting.settings ?? {}).map(([key, value]) => [
      key.replace(/^contextRing\./, ""),
      value,
    ]);
    const settings = Object.fromEntries([...shared, ...own]);
    return {
      configuration: { settings, discover: true, agentVariables: {} },
      workspaceFolders: [],
      hostAddedAt: this.addedAt,
    };
  }

  async #call(name: keyof Answered, args: unknown[]): Promise<unknown> {
    if (!this.#link?.isRunning)
      throw new Error(`${this.name} does not answer. ${this.state.failure?.message ?? ""}`.trim());
    return this.#link.call(name, args);
  }

  #onUpdate(update: HostUpdate): void {
    this.sessions.apply(update);
    Object.assign(this.state, { failure: undefined }, update.status && { status: update.status });
    this.#copyUsageSoon();
    this.#publish();
  }

  async #onFailure(failure: LinkError, heardAt: number): Promise<void> {
    const hasHeld = this.state.status !== undefined && Date.now() - this.#retry.since > RETRY_MS.most;
    const doubled = hasHeld ? RETRY_MS.first : Math.min(2 * this.#retry.afterMs || RETRY_MS.first, RETRY_MS.most);
    const afterMs = failure.needsUser ? RETRY_MS.needingUser : doubled;
    const timer = this.announce && !this.#isClosed ? setTimeout(() => this.connect(), afterMs) : undefined;
    this.#retry = { afterMs, since: Date.now(), timer };
    [this.#link, this.#usage] = [undefined, undefined];
    Object.assign(this.state, { failure, status: undefined, aheadMs: undefined, failedSteps: undefined });
    if (this.#isClosed) return;
    this.sessions.loseConnection(heardAt);
    if (this.sessions.known.all.size === 0)
      this.#recalling ??= this.engine.steps.attempt("Reading what a host last told", () => this.sessions.recall());
    this.#publish();
    await this.#recalling;
    this.announce?.();
  }

  #copyUsageSoon(): void {
    if (!this.#isClosed) this.#usageTimer ??= setTimeout(() => void this.copyUsage(), COPY_USAGE_MS);
  }

  #noteError(step: string, error: unknown): void {
    this.state.failedSteps = (this.state.failedSteps ?? new Map()).set(step, errorMessage(error));
    this.#publish();
  }

  #publish(): void {
    this.#wake();
    if (this.#isClosed) return;
    this.engine.report(`host ${this.name}`, problemsOf(this.name, this.state));
    this.announce?.();
  }

  #wake(): void {
    for (const wake of this.#waiting) wake();
    this.#waiting.clear();
  }
}
