// Who is running a session. Every OpenCode has the one database open, and nothing says which session it shows.
import path from "node:path";
import { type Facts, IDLE } from "../../model/facts";
import { DEAD, LATE_RECORDS_MS, type Presence, RECENT_MS, unknown } from "../../model/liveness";
import { errorMessage, type Finding, note, ok, type Problem } from "../../model/problem";
import { SECOND } from "../../model/time";
import { unreadable } from "../../system/errors";
import type { Holder, System } from "../../system/system";
import { listFolder } from "../side-files";

const HIDDEN = "Whether a process has OpenCode's database open cannot be seen from here.";
const NOT_RECORDED = "OpenCode is running, and does not record which session it shows.";
const NOT_YET_SEEN = "It has been written to since we last looked for OpenCode.";
/** A process's start time is not exact. */
const START_SLACK_MS = 2 * SECOND;

/** Who has a database open. A process is named only if it is the only one. */
type Users = "none" | "hidden" | "several" | { pid: number; startedAt: number };

export class Holders {
  #users = new Map<string, Users>();
  #surveyedAt = 0;
  #failure: Problem | undefined;
  /** By session: the process that was seen to write it. */
  readonly #writers = new Map<string, number>();
  /** By process: the time of the newest record in any of its sessions. */
  readonly #newest = new Map<number, number>();

  constructor(
    private readonly dir: string,
    private readonly isDatabase: (name: string) => boolean,
    private readonly system: System,
  ) {}

  /** The result differs when the users of a database have changed. */
  async survey(): Promise<string> {
    const startedAt = Date.now();
    const listing = await listFolder(this.dir);
    const names = listing.answer === "listed" ? listing.names : [];
    this.#failure = listing.answer === "failed" ? unreadable(this.dir, listing.error) : undefined;
    const users = names.filter(this.isDatabase).map(async (name): Promise<[string, Users]> => {
      const file = path.join(this.dir, name);
      // The log exists for as long as any process has the database open.
      return [file, names.includes(`${name}-wal`) ? await this.#usersOf(file) : "none"];
    });
    this.#users = new Map(await Promise.all(users));
    this.#surveyedAt = startedAt;
    return [...this.#users].map(([file, users]) => `${file} ${typeof users === "object" ? users.pid : users}`).join();
  }

  heldIds(): string[] {
    return [...this.#writers].flatMap(([id, pid]) => (this.system.isRunning(pid) ? id : []));
  }

  presenceOf(id: string, file: string, { lastRecordAt, activity }: Facts): Presence {
    const recordAt = lastRecordAt ?? 0;
    const users = this.#users.get(file);
    const writer = this.#writerOf(id, users, recordAt);
    if (writer !== undefined) {
      this.#newest.set(writer, Math.max(recordAt, this.#newest.get(writer) ?? 0));
      const hasMovedOn = recordAt < (this.#newest.get(writer) ?? 0) && Date.now() - recordAt > RECENT_MS;
      const isLeft = !this.system.isRunning(writer) || (hasMovedOn && activity?.state === "idle");
      if (!isLeft) return { liveness: "alive", pids: [writer] };
      // Only a record that is new can show who has the session now.
      if (Date.now() - recordAt > LATE_RECORDS_MS) return DEAD;
      this.#writers.delete(id);
    }

    if (users === "hidden" || this.#failure) return unknown(HIDDEN);
    const isNewerThanSurvey = recordAt > this.#surveyedAt && recordAt <= Date.now();
    if (users === undefined || users === "none") return isNewerThanSurvey ? unknown(NOT_YET_SEEN) : DEAD;
    if (users === "several") return unknown(NOT_RECORDED);
    // The process that wrote the last record has gone. A turn that it left open is never completed.
    if (users.startedAt > recordAt + START_SLACK_MS)
      return { ...unknown(NOT_RECORDED), activity: IDLE, changedAt: recordAt };
    return unknown(NOT_RECORDED);
  }

  /** If a record is only just written, and one process has the database open, that process wrote it. */
  #writerOf(id: string, users: Users | undefined, recordAt: number): number | undefined {
    const isJustBeforeSurvey = recordAt <= this.#surveyedAt && this.#surveyedAt - recordAt < LATE_RECORDS_MS;
    if (typeof users === "object" && isJustBeforeSurvey && users.startedAt <= recordAt + START_SLACK_MS)
      this.#writers.set(id, users.pid);
    return this.#writers.get(id);
  }

  /** Linux shows who locks the database. macOS shows who has a file open, and looks again once the log has changed. */
  async #usersOf(file: string): Promise<Users> {
    try {
      const found = await this.system.lockHolders([`${file}-wal`, file], "shared");
      const holder: Holder = [...found.values()].find((holder) => holder !== "free") ?? "free";
      if (holder === "free") return "none";
      if (holder === "hidden") return "hidden";
      if (holder === "held" || holder.otherPids) return "several";
      const known = this.#users.get(file);
      if (typeof known === "object" && known.pid === holder.pid) return known;
      const [process] = await this.system.identify([holder.pid]);
      return process ? { pid: process.pid, startedAt: process.startedAt } : "several";
    } catch (error) {
      const message = `The processes that have it open cannot be looked up: ${errorMessage(error)}`;
      this.#failure = {
        path: file,
        message,
        fix: "Check that /proc, or lsof on macOS, is available.",
        affectsFigures: true,
      };
      return "hidden";
    }
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure] : [];
  }

  diagnose(): Finding[] {
    if (this.#users.size === 0)
      return [
        note(`${this.dir} holds no database.`, "OpenCode 1.2 and later create one. Earlier versions are not read."),
      ];
    const meanwhile = "Its sessions count as live for ten minutes after a record.";
    return [...this.#users].map(([file, users]) => {
      if (users === "hidden") return note(`Who has ${file} open cannot be seen.`, meanwhile);
      if (users === "several") return ok(`Several processes have ${file} open. ${meanwhile}`);
      return ok(`${users === "none" ? "No process" : `Process ${users.pid}`} has ${file} open.`);
    });
  }
}
