import type { Moment } from "../../engine/stall-detector";
import type { RootIndex } from "../../index/root-index";
import { type SessionReading, unitOf } from "../../model/compose";
import { splitTranscript } from "../../model/embedded";
import { RECENT_MS } from "../../model/liveness";
import type { ReportProblems } from "../../model/problem";
import type { Attention, Session } from "../../model/session";
import { mainKeyOf } from "../../model/session-key";
import { isoTimeOrNull, latest, parseTime, SECOND } from "../../model/time";
import { isGone, unreadable } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import { attentionAfter, isShortSuccess, mayNeedUser } from "./ended";
import { BEFORE_BOOT_MS, type End, type Endings, NEWS_MS } from "./endings";
import { NOTHING_YET, RecentReader } from "./recent";
import type { SeenMarks } from "./seen-marks";
import { type AttentionState, attentionState, type Recent, withoutText } from "./state";

/** An agent's last records can land this long after its sign of life has gone. */
const LAST_RECORDS_MS = SECOND;

/** A main session whose attention can change with no change to its files. */
interface Tracked {
  id: string;
  /** Of the marks by which it was judged. */
  stamp: string;
  expiresAt: number;
  /** Until then, a turn that it left open is not yet a death. */
  settlesAt: number;
}

/** Adds what the end of its transcript says to each session that is live or may need the user. It saves no text. */
export class AttentionReader {
  readonly #queue = new KeyedQueue();
  readonly #readers = new Map<string, RecentReader>();
  readonly #tracked = new Map<string, Tracked>();
  #revision = 0;

  constructor(
    private readonly index: () => RootIndex,
    private readonly seen: SeenMarks,
    private readonly endings: Endings,
    private readonly report: ReportProblems,
  ) {}

  /** The ids of the sessions whose marks have changed, or whose time is up. */
  takeChanged(): string[] {
    if (this.#revision === this.endings.revision) return [];
    this.#revision = this.endings.revision;
    const now = Date.now();
    const changed = [...this.#tracked].filter(
      ([key, { stamp, expiresAt }]) => now > expiresAt || stamp !== this.#stampOf(key),
    );
    return changed.map(([, { id }]) => id);
  }

  /** With its subagents. */
  forget(key: string): void {
    this.#tracked.delete(key);
    for (const known of this.#readers.keys()) if (`${known}/`.startsWith(`${key}/`)) this.#dropText(known);
  }

  add(session: Session, reading: SessionReading, moment: Moment): Promise<void> | undefined {
    const { key, live } = session;
    const isMain = mainKeyOf(key) === key;
    // An idle subagent wants nothing of the user, and a session can have thousands.
    const adding = isMain
      ? this.#addToMain(session, reading, moment)
      : live && session.activity !== "idle" && this.#addRunning(session, reading, moment);
    if (!adding) this.#dropText(key);
    return adding || undefined;
  }

  #addToMain(session: Session, reading: SessionReading, moment: Moment): Promise<void> | undefined {
    const { key, id, live } = session;
    const { presence, facts } = reading;
    const { now, lookedAt } = moment;
    const lastRecordAt = parseTime(session.lastActivityAt) ?? 0;
    const changedAt = latest(lastRecordAt, presence.changedAt) ?? 0;
    const isRunning = presence.liveness === "alive" || presence.process === "writer";
    const isReported = presence.isHeld === true && presence.activity?.state === "waiting";
    // Without a sign of life, a session is live for a while after its last record, and so was at the first run.
    const liveUntil = changedAt + (presence.liveness === "dead" ? 0 : RECENT_MS);
    const isNews = now - changedAt <= NEWS_MS && (isReported || this.endings.isNews(key, liveUntil));
    if (!live && !isNews) return void this.#tracked.delete(key);

    const settlesAt = this.#tracked.get(key)?.settlesAt ?? 0;
    const tracked = { id, stamp: "", expiresAt: changedAt + NEWS_MS, settlesAt };
    this.#tracked.set(key, tracked);
    const modifiedAt = this.index().catalog.get(unitOf(reading) ?? "")?.bookmark?.cursor.modifiedAt;
    const wasRunning = this.endings.wasRunning(key);
    // A record that is newer than the last look for writers may come from a process that has just begun.
    // Both times count, since a file's lags the clock, and a record may have none.
    const isAfterLook = (at = 0) => at >= lookedAt && at <= now + 1;
    if (!live && !wasRunning && (isAfterLook(modifiedAt) || isAfterLook(lastRecordAt))) return undefined;

    // If its process is not found even while it runs, not finding it later will say nothing.
    if (isRunning && presence.process !== "none") this.endings.noteRunning(session, now);
    const end = isRunning ? undefined : this.endings.judge(session, reading, modifiedAt, now);
    if (end && wasRunning && presence.wasLeft !== false) tracked.settlesAt = now + LAST_RECORDS_MS;
    tracked.stamp = this.#stampOf(key);
    if (live && !end) return this.#addRunning(session, reading, moment);

    session.cutOffAt = isoTimeOrNull(end?.cutOffAt ?? null);
    if (end && live) Object.assign(session, { activity: "idle", activityDetail: null });
    if (!live && this.seen.seenUntil(key) >= changedAt) return undefined;
    if (end) return live || mayNeedUser(reading, end) ? this.#addEnded(session, reading, end, moment) : undefined;
    const activity = presence.activity ?? facts.activity;
    const isBusy = activity?.state === "working" && !activity.hasOpenCall;
    return isBusy || activity?.wasInterrupted ? undefined : this.#addRunning(session, reading, moment);
  }

  /** For a session that is live, or is not known to have ended. */
  async #addRunning(session: Session, reading: SessionReading, moment: Moment): Promise<void> {
    const { key, live } = session;
    const { presence, facts } = reading;
    const recent = (await this.#recent(key, reading)) ?? NOTHING_YET;
    const state = attentionState({
      presence,
      facts,
      recent,
      runningSubagents: session.subagents.filter(({ activity }) => activity === "working" || activity === "waiting"),
      now: moment.now,
    });
    const isWaiting = state.activity === "waiting";
    const since = parseTime(state.attention?.since) ?? 0;
    const isNoNews = isWaiting
      ? this.seen.seenUntil(key) >= since
      : this.#isSeen(key, state.attention, moment.now) ||
        this.endings.wasLeftAfter(key, since, recent.hasExited && facts.surface !== "job") ||
        (session.surface === "job" && presence.liveness !== "alive" && isShortSuccess(recent));
    const attention = isNoNews ? null : state.attention;
    if (live || (attention && isWaiting)) show(session, { ...state, attention }, moment);
    else if (attention) show(session, { attention, lastWords: state.lastWords }, moment);
  }

  async #addEnded(session: Session, reading: SessionReading, end: End, moment: Moment): Promise<void> {
    const { key } = session;
    const recent = await this.#recent(key, reading);
    if (!recent) return;
    const lastRecordAt = parseTime(session.lastActivityAt) ?? end.at;
    const found = attentionAfter(end, reading, recent, lastRecordAt);
    const attention = this.#isSeen(key, found, moment.now) ? null : found;
    const settlesInMs = (this.#tracked.get(key)?.settlesAt ?? 0) - moment.now;
    if (attention?.kind === "died" && settlesInMs > 0) reading.readAgainInMs = settlesInMs;
    else if (attention || session.live) show(session, { attention, lastWords: recent.lastWords }, moment);
    // Once no boot can change the verdict, a mark spares every later listing this read.
    else if (reading.facts.surface === "job" || moment.now - end.at > BEFORE_BOOT_MS) this.seen.note(key, lastRecordAt);
  }

  #isSeen(key: string, attention: Attention | null, now: number): boolean {
    const firstRunAt = attention?.kind === "finished" ? this.seen.firstRunAt : 0;
    return (parseTime(attention?.since) ?? 0) <= Math.max(firstRunAt, now - NEWS_MS, this.seen.seenUntil(key));
  }

  #stampOf(key: string): string {
    return `${this.seen.seenUntil(key)} ${this.endings.stampOf(key)}`;
  }

  #dropText(key: string): void {
    if (this.#readers.delete(key)) this.report(`the end of ${key}`, []);
  }

  /** Undefined if there is no transcript, or it cannot be read. */
  async #recent(key: string, reading: SessionReading): Promise<Recent | undefined> {
    const [index, unit] = [this.index(), unitOf(reading)];
    if (unit === undefined) return undefined;
    const known = this.#readers.get(key);
    const reader = known?.unit === unit ? known : new RecentReader(index.transcripts, unit, reading.facts.cwd);
    this.#readers.set(key, reader);
    try {
      const version = index.newestVersionOf(splitTranscript(unit).file);
      const recent = await this.#queue.run(unit, (control) => reader.read(version, control));
      this.report(`the end of ${key}`, []);
      return recent;
    } catch (error) {
      this.report(`the end of ${key}`, isGone(error) ? [] : [unreadable(unit, error)]);
      return undefined;
    }
  }
}

function show(session: Session, state: Partial<AttentionState>, { settings }: Moment): void {
  Object.assign(session, state);
  if (!settings["attention.showText"]) Object.assign(session, withoutText(session));
}
