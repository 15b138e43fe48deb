import type { Moment } from "../../engine/stall-detector";
import type { RootIndex } from "../../index/root-index";
import { type SessionReading, unitOf } from "../../model/compose";
import { splitTranscript } from "../../model/embedded";
import type { ReportProblems } from "../../model/problem";
import type { Session } from "../../model/session";
import { mainKeyOf } from "../../model/session-key";
import { isGone, unreadable } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import { RecentReader } from "./recent";
import type { SeenMarks } from "./seen-marks";
import { attentionState, type Recent, withoutText } from "./state";

const NOTHING_YET: Recent = { openCalls: [], lastWords: null, ending: null, wakesAt: null };

/** Adds to each live session what the end of its transcript says. It lets go of that text when the session ends. */
export class AttentionReader {
  /** The main sessions that show a finish which the user has not seen. */
  readonly finishedIds = new Set<string>();
  readonly #queue = new KeyedQueue();
  readonly #readers = new Map<string, RecentReader>();

  constructor(
    private readonly index: () => RootIndex,
    private readonly seen: SeenMarks,
    private readonly report: ReportProblems,
  ) {}

  /** With its subagents. */
  forget(key: string): void {
    this.finishedIds.delete(key.slice(key.indexOf(":") + 1));
    for (const known of this.#readers.keys())
      if (`${known}/`.startsWith(`${key}/`) && this.#readers.delete(known)) this.report(`the end of ${known}`, []);
  }

  /** An idle subagent wants nothing of the user, and a session can have thousands. */
  add(session: Session, reading: SessionReading, moment: Moment): Promise<void> | undefined {
    const isSubagent = mainKeyOf(session.key) !== session.key;
    if (session.live && !(isSubagent && session.activity === "idle")) return this.#add(session, reading, moment);
    this.forget(session.key);
    return undefined;
  }

  async #add(session: Session, reading: SessionReading, { settings, now }: Moment): Promise<void> {
    const { key } = session;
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
    if (state.attention?.kind === "finished") this.finishedIds.add(session.id);
    else this.finishedIds.delete(session.id);
  }

  async #recent(key: string, unit: string): Promise<Recent> {
    const index = this.index();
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
