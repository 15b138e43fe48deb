import type { Engine } from "../../engine/engine";
import type { Follower } from "../../engine/live-engine";
import type { SessionChange } from "../../model/session";
import { MINUTE, SECOND } from "../../model/time";
import { Coalescer } from "../../system/coalescer";
import { acquireLock } from "../../system/lock";
import { ShownNotices } from "../attention/shown-notices";
import { alertOf, type Cause, Causes, isAttention } from "./causes";
import type { Channels } from "./channels";
import type { TakeBack } from "./desktop";
import { alertsFolder } from "./failures";
import type { ChannelName } from "./types";
import { WindowsInUse } from "./windows-in-use";

const CHECK_MS = SECOND;
/** An alert is held while another notice has just come due or soon will, so that a burst is one alert. */
const BURST = { justMs: SECOND, soonMs: 3 * SECOND, longestHoldMs: 10 * SECOND };
/** A warning that needs no answer has been dealt with once the user has worked beside it for this long. */
const READ_AFTER_MS = 2 * MINUTE;

interface Raised {
  channel: ChannelName;
  causes: Cause[];
  at: number;
  takeBack: TakeBack | undefined;
}

/**
 * Turns the notices that nobody has dealt with into alerts. Every window and `watch --alerts` has one. The first to
 * claim a notice for a channel sends it there, repeats it and takes it back.
 */
export class Alerter implements Follower {
  readonly windows: WindowsInUse;
  readonly #causes = new Causes();
  readonly #marks: ShownNotices;
  /** Those that have been claimed, here or elsewhere, and those that have been dealt with. */
  readonly #settled = new WeakSet<Cause>();
  readonly #raised = new Set<Raised>();
  readonly #checking: Coalescer;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(
    private readonly engine: Engine,
    private readonly channels: Channels,
    onError: (error: unknown) => void,
  ) {
    this.windows = new WindowsInUse(engine.host.stateDir);
    this.#marks = new ShownNotices(engine.host.stateDir);
    this.#checking = new Coalescer(() => this.#check().finally(() => this.#checkSoon()), onError);
  }

  onChanges(changes: SessionChange[]): void {
    this.#causes.take(changes, this.engine.settings);
    this.#checkSoon();
  }

  check(): Promise<void> {
    return this.#checking.run();
  }

  async markDealtWith(key: string): Promise<void> {
    const causes = this.#causes.current(this.engine.settings).filter(({ session }) => session.key === key);
    await this.#markDealtWith(causes);
  }

  /** Removes our desktop notifications, since nobody else could. The user's command is not told: no cause has ended. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    const notifications = [...this.#raised].filter(({ channel }) => channel === "desktop");
    await Promise.all([
      this.#attempt(() => this.windows.setOwn(false)),
      ...notifications.map(({ takeBack }) => takeBack?.()),
    ]);
  }

  #checkSoon(): void {
    if (this.#timer || this.#isStopped) return;
    if (
      this.#raised.size === 0 &&
      this.#causes.current(this.engine.settings).every((cause) => this.#settled.has(cause))
    )
      return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      void this.check();
    }, CHECK_MS);
  }

  #attempt<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    return this.engine.steps.attempt("Sharing alerts with the other windows", work);
  }

  async #markDealtWith(causes: Cause[]): Promise<void> {
    for (const { notice } of causes) await this.#attempt(() => this.#marks.markShown(`dealt with ${notice.episode}`));
  }

  /** The causes that have not ended, and that the user has not dealt with. */
  async #openCauses(): Promise<Cause[]> {
    const open: Cause[] = [];
    for (const cause of this.#causes.current(this.engine.settings)) {
      if (await this.#attempt(() => this.#marks.wasShown(`dealt with ${cause.notice.episode}`)))
        this.#settled.add(cause);
      else open.push(cause);
    }
    return open;
  }

  async #check(): Promise<void> {
    const open = await this.#openCauses();
    const stillOpen = ({ causes }: Raised) => causes.filter((cause) => open.includes(cause));
    const over = [...this.#raised].filter((raised) => stillOpen(raised).length === 0);
    for (const raised of over) this.#raised.delete(raised);
    await Promise.all(over.map(({ takeBack }) => takeBack?.()));

    const [{ settings }, now] = [this.engine, Date.now()];
    const overdueMs = ({ noticedAt }: Cause) => now - noticedAt - settings["alerts.delaySeconds"] * SECOND;
    const waiting = open.filter((cause) => !this.#settled.has(cause));
    const due = waiting.filter((cause) => overdueMs(cause) >= 0);
    const repeatMs = settings["alerts.repeatMinutes"] * MINUTE;
    const repeats = [...this.#raised].filter(({ at }) => repeatMs > 0 && now - at >= repeatMs);
    if (due.length + repeats.length === 0 || this.#isStopped) return;
    if (await this.#attempt(() => this.windows.isAny()))
      return this.#markDealtWith(due.filter((cause) => !isAttention(cause) && overdueMs(cause) > READ_AFTER_MS));

    const isBurstGoingOn =
      waiting.some((cause) => overdueMs(cause) > -BURST.soonMs && overdueMs(cause) < BURST.justMs) &&
      due.every((cause) => overdueMs(cause) < BURST.longestHoldMs);
    const claimed = due.length === 0 || isBurstGoingOn ? [] : await this.#claim(due);
    for (const raised of claimed) this.#raised.add(raised);
    await Promise.all([...claimed, ...repeats].map((raised) => this.#send(raised, stillOpen(raised))));
  }

  /** Under a lock, or two windows could each claim half of a burst. Whoever does not get it tries at the next check. */
  async #claim(causes: Cause[]): Promise<Raised[]> {
    const claimAll = async (isFirst: (episode: string) => Promise<boolean>) => {
      const claimed: Raised[] = [];
      for (const channel of this.channels.usable) {
        const own: Cause[] = [];
        for (const cause of causes) if (await isFirst(`${channel} alert ${cause.notice.episode}`)) own.push(cause);
        if (own.length > 0) claimed.push({ channel, causes: own, at: 0, takeBack: undefined });
      }
      for (const cause of causes) this.#settled.add(cause);
      return claimed;
    };
    const claimed = await this.#attempt(async () => {
      await this.#marks.removeOld();
      const lock = await acquireLock(alertsFolder(this.engine.host.stateDir));
      return lock ? claimAll((episode) => this.#marks.markShown(episode)).finally(lock.release) : [];
    });
    // If claims cannot be recorded, an alert from each window is better than none.
    return claimed ?? claimAll(async () => true);
  }

  async #send(raised: Raised, causes: Cause[]): Promise<void> {
    const { channel, takeBack } = raised;
    // A repeat replaces the desktop notification. The user's command gets one `cleared`, for all the causes of its
    // first alert.
    if (channel === "desktop") await takeBack?.();
    const next = await this.channels.send(channel, alertOf(causes));
    raised.takeBack = channel === "desktop" ? next : (takeBack ?? next);
    raised.at = Date.now();
  }
}
