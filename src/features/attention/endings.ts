// When each session ended, and whether its user left it. Few agents record that, and the traces that the others leave
// do not last, so what a process has noticed is kept as marks. They never decide whether a session is live.
import os from "node:os";
import path from "node:path";
import type { SessionReading } from "../../model/compose";
import type { Session } from "../../model/session";
import { DAY, MINUTE, parseTime, SECOND } from "../../model/time";
import { Marks, nameOf } from "./marks";

/** How long anything but a live session's wait stays in sight. */
export const NEWS_MS = 7 * DAY;
const TOGETHER_MS = 5 * SECOND;
/** A restart that installs updates takes minutes. */
export const BEFORE_BOOT_MS = 10 * MINUTE;
/** An agent's last records can be stamped this much later than we noticed its end. */
const LATE_MS = 2 * SECOND;

export interface End {
  /** When it ended: the time of its last record, if nothing tells more. */
  at: number;
  /** False after a crash, a shutdown, or the end of a job. */
  wasLeft: boolean;
  /** Set if it ended with others, or just before a boot. */
  cutOffAt: number | null;
}

/** `open`: it was found running. `closed`: it ended, and its user may have left it. `lost`: it ended otherwise. */
type Noticed = Record<"open" | "closed" | "lost" | "cutOff", number>;

/** Whether its process is gone, as far as this one look can tell. */
function hasEnded({ presence, facts }: SessionReading, { open, closed, lost }: Noticed): boolean {
  if (presence.liveness === "dead" || presence.process === "gone") return true;
  const hasExited = facts.window.hasExited && facts.activity?.state === "idle";
  return hasExited || (presence.process === "none" && open > Math.max(closed, lost));
}

export class Endings extends Marks {
  /** Rises whenever `stampOf` may give another answer for a session that was not being judged. */
  revision = 0;
  /** The sessions that this process last found running, and how. */
  readonly #running = new Map<string, Session["surface"]>();
  /** When each session ended that could have ended with others. */
  readonly #endedAt = new Map<string, number>();

  constructor(stateDir: string) {
    super(path.join(stateDir, "endings"), NEWS_MS + DAY);
  }

  override async load(): Promise<void> {
    await super.load();
    this.revision++;
  }

  stampOf(key: string): string {
    return Object.values(this.#noticed(key)).join();
  }

  /** Whether it has had a record or been found running since the first run, and so is no backlog. */
  isNews(key: string, lastRecordAt: number): boolean {
    return Math.max(lastRecordAt, this.#noticed(key).open) >= this.firstRunAt;
  }

  wasRunning(key: string): boolean {
    return this.#running.has(key);
  }

  /** For a session that has been resumed since. `hasExited` if it has an exit on record after that time. */
  wasLeftAfter(key: string, at: number, hasExited: boolean): boolean {
    const { closed, lost, cutOff } = this.#noticed(key);
    return (hasExited || closed >= at) && Math.max(lost, cutOff) < at;
  }

  noteRunning({ key, surface }: Session, now: number): void {
    const { open, closed, lost } = this.#noticed(key);
    if (open <= Math.max(closed, lost)) this.#note("open", key, Math.max(now, closed + 1, lost + 1));
    this.#running.set(key, surface);
    this.#endedAt.delete(key);
  }

  /** Undefined if it may still run. `modifiedAt` is its transcript's, which is the time of an exit on record. */
  judge(session: Session, reading: SessionReading, modifiedAt: number | undefined, now: number): End | undefined {
    const { key } = session;
    const { facts, presence } = reading;
    const noticed = this.#noticed(key);
    const lastRecordAt = parseTime(session.lastActivityAt) ?? 0;
    const knownAt = Math.max(lastRecordAt, noticed.open);
    const markedAt = Math.max(noticed.closed, noticed.lost);
    const isMarked = markedAt >= Math.max(lastRecordAt - LATE_MS, noticed.open);
    // A process that only may have resumed it does not take back an end that was noticed.
    const isHeld = presence.isHeld === true && !(isMarked && presence.process === "possible");
    if (isHeld || !(isMarked || hasEnded(reading, noticed))) return undefined;

    const [wasRunning, surface] = [this.#running.has(key), this.#running.get(key) ?? facts.surface];
    this.#running.delete(key);
    if (surface === "job") {
      // Where no record says that it was a job, only the time of its end tells so from now on.
      if (facts.surface === null) this.#note("closed", key, knownAt);
      return { at: knownAt, wasLeft: false, cutOffAt: null };
    }

    const bootAt = now - os.uptime() * SECOND;
    let at = knownAt;
    let wasLeft = (facts.window.hasExited ? undefined : presence.wasLeft) ?? surface !== "background";
    if (isMarked) [at, wasLeft] = [markedAt, noticed.closed > noticed.lost];
    else if (wasRunning) at = Math.max(knownAt, now);
    else if (knownAt < bootAt && (noticed.open > 0 || !wasLeft)) at = bootAt;
    if (facts.window.hasExited && modifiedAt !== undefined) at = Math.max(lastRecordAt, modifiedAt);
    const isOnRecord = facts.window.hasExited && facts.surface === surface;
    if (!isMarked && !isOnRecord) this.#note(wasLeft ? "closed" : "lost", key, Math.max(at, knownAt));

    // The last record alone does not tell when the user left, so the end is recorded.
    if (at > knownAt || !wasLeft || facts.window.hasExited) this.#noteEnd(key, at, bootAt);
    const { cutOff } = this.#noticed(key);
    const isCutOff = cutOff >= Math.floor(at);
    return { at, wasLeft: wasLeft && !isCutOff, cutOffAt: isCutOff ? cutOff : null };
  }

  forget(key: string): void {
    this.#running.delete(key);
    this.#endedAt.delete(key);
  }

  /** Marks it as cut off if it was, along with those that ended with it. */
  #noteEnd(key: string, at: number, bootAt: number): void {
    if (this.#endedAt.get(key) === at) return;
    this.#endedAt.set(key, at);
    const together = [...this.#endedAt].filter(([, other]) => Math.abs(other - at) <= TOGETHER_MS);
    const isJustBeforeBoot = at <= bootAt + SECOND && bootAt - at < BEFORE_BOOT_MS;
    if (together.length === 1 && !isJustBeforeBoot) return;
    // Of those that one shutdown ended, some record the time, and the others are dated by the boot.
    for (const [other, endedAt] of together)
      if (this.#noticed(other).cutOff < Math.floor(endedAt)) this.#note("cutOff", other, Math.max(endedAt, bootAt));
    this.revision++;
  }

  #note(kind: keyof Noticed, key: string, at: number): void {
    this.add(`${kind}-${nameOf(key)}`, at);
  }

  #noticed(key: string): Noticed {
    const name = nameOf(key);
    const timeOf = (kind: keyof Noticed) => this.timeOf(`${kind}-${name}`);
    return { open: timeOf("open"), closed: timeOf("closed"), lost: timeOf("lost"), cutOff: timeOf("cutOff") };
  }
}
