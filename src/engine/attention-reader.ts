import { RecentReader } from "../index/recent";
import type { RootIndex } from "../index/root-index";
import { attentionState, type Recent, withoutText } from "../model/attention";
import { type SessionReading, unitOf } from "../model/compose";
import { splitTranscript } from "../model/embedded";
import type { ReportProblems } from "../model/problem";
import type { Session } from "../model/session";
import { isGone, unreadable } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";
import type { SeenMarks } from "./seen";
import type { Moment } from "./stall-detector";

const NOTHING_YET: Recent = { openCalls: [], lastWords: null, ending: null, wakesAt: null };

/** Adds to each live session what the end of its transcript says. It lets go of that text when the session ends. */
export class AttentionReader {
  readonly #queue = new KeyedQueue();
  readonly #readers = new Map<string, RecentReader>();

  constructor(
    private readonly index: RootIndex,
    private readonly seen: SeenMarks,
    private readonly report: ReportProblems,
  ) {}

  /** With its subagents. */
  forget(key: string): void {
    for (const known of this.#readers.keys())
      if (`${known}/`.startsWith(`${key}/`) && this.#readers.delete(known)) this.report(`the end of ${known}`, []);
  }

  /** An idle subagent wants nothing of the user, and a session can have thousands. */
  async add(session: Session, reading: SessionReading, { settings, now }: Moment, isSubagent: boolean): Promise<void> {
    const { key } = session;
    if (!session.live || (isSubagent && session.activity === "idle")) return this.forget(key);
    const { presence, facts } = reading;
    const unit = unitOf(reading);
    const state = attentionState({
      presence,
      facts,
      recent: unit === undefined ? NOTHING_YET : await this.#recent(key, unit),
      runningSubagents: session.subagents.filter(({ activity }) => activity === "working" || activity === "waiting"),
      isSeen: (finishedAt) => this.seen.isSeen(key, finishedAt, now),
      now,
    });
    Object.assign(session, settings["attention.showText"] ? state : withoutText(state));
  }

  async #recent(key: string, unit: string): Promise<Recent> {
    const { index } = this;
    const known = this.#readers.get(key);
    const reader = known?.unit === unit ? known : new RecentReader(index.transcripts, unit);
    this.#readers.set(key, reader);
    try {
      const version = index.newestVersionOf(splitTranscript(unit).file);
      const recent = await this.#queue.run(unit, (control) => reader.read(version, control));
      this.report(`the end of ${key}`, []);
      return recent;
    } catch (error) {
      this.report(`the end of ${key}`, isGone(error) ? [] : [unreadable(unit, error)]);
      return NOTHING_YET;
    }
  }
}
