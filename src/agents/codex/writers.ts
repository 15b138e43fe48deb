// Who is writing a thread. The lock is only ever observed: holding it, even shared, makes `codex resume` fail.
import path from "node:path";
import * as z from "zod";
import { DEAD, KILLED, type Presence, unknown } from "../../model/liveness";
import { type Finding, note, ok, type Problem, trouble } from "../../model/problem";
import { plural } from "../../model/text";
import { MINUTE, SECOND } from "../../model/time";
import { unreadable } from "../../system/errors";
import type { Holder, System } from "../../system/system";
import type { Transcript } from "../agent";
import { holdersUnknown } from "../shared/holders-unknown";
import { json } from "../shared/json-text";
import { type Listing, listFolder } from "../shared/list-folder";
import { positive } from "../shared/schema";
import type { SideFiles } from "../shared/side-files";
import { isOlder } from "../shared/versions";

const FIRST_WITH_LOCKS = "0.149.0";
const UNLOAD_MS = MINUTE;
const UNLOAD_SLACK_MS = 2 * SECOND;
const HIDDEN = "Whether a process holds this thread cannot be seen from here.";

const parseDaemon = json(z.object({ pid: positive }));

export class WriterLocks {
  readonly lockFolder: string;
  #listing: Listing = { answer: "absent" };
  #holders = new Map<string, Holder>();
  #daemonPid: number | undefined;
  /** The threads that the background server was the last to hold. */
  readonly #served = new Set<string>();
  #openRollouts: Promise<(file: string) => Holder> | undefined;
  #failure: Problem | undefined;

  constructor(
    private readonly home: string,
    private readonly system: System,
    private readonly files: SideFiles,
  ) {
    this.lockFolder = path.join(home, "thread-writer-locks");
  }

  async refresh(): Promise<void> {
    const listing = await listFolder(this.lockFolder);
    const names = listing.answer === "listed" ? listing.names.filter((name) => /^[^.].*\.lock$/.test(name)) : [];
    const locks = names.map((name) => path.join(this.lockFolder, name));
    this.#failure = listing.answer === "failed" ? unreadable(this.lockFolder, listing.error) : undefined;
    const holders =
      locks.length > 0 ? await this.system.lockHolders(locks).catch((error) => this.#fail(error)) : undefined;
    this.#daemonPid = (
      await this.files.read(path.join(this.home, "app-server-daemon", "daemon.pid"), parseDaemon)
    )?.pid;
    this.#listing = listing;
    this.#holders = new Map(locks.map((lock) => [path.basename(lock, ".lock"), holders?.get(lock) ?? "hidden"]));
    this.#openRollouts = undefined;
  }

  heldIds(): string[] {
    return [...this.#holders].filter(([, holder]) => holder !== "free").map(([id]) => id);
  }

  /** Whether the lock folder listed, is absent, or failed. */
  get answer(): Listing["answer"] {
    return this.#listing.answer;
  }

  async presenceOf(id: string, transcript: Transcript | undefined): Promise<Presence> {
    const holder = this.#holders.get(id);
    if (holder === "hidden") return { ...unknown(HIDDEN), isHeld: true };
    // Only a process that is killed leaves its lock behind.
    if (holder === "free") return KILLED;
    if (typeof holder === "object" && holder.pid === this.#daemonPid) this.#served.add(id);
    else if (holder !== undefined) this.#served.delete(id);
    if (holder !== undefined || !transcript) return this.#presence(holder ?? "free");
    // Archiving releases the thread.
    if (path.basename(path.dirname(transcript.path)) === "archived_sessions") return DEAD;
    if (isOlder(transcript.facts.version, FIRST_WITH_LOCKS)) {
      this.#openRollouts ??= this.system
        .writersUnder(this.home)
        .catch((error) => this.#fail(error) ?? (() => "hidden"));
      return this.#presence((await this.#openRollouts)(transcript.path));
    }
    if (this.#listing.answer === "listed") return { ...DEAD, wasLeft: this.#wasLeft(id, transcript) };
    return unknown(
      `The lock folder ${this.lockFolder} ${this.#listing.answer === "absent" ? "does not exist" : "cannot be read"}.`,
    );
  }

  /**
   * The background server lets a thread go a minute after both its turn has ended and its terminal has closed. If it
   * has done so by then, the terminal was closed first, and nobody saw how the turn ended.
   */
  #wasLeft(id: string, { facts }: Transcript): boolean {
    return !this.#served.has(id) || Math.abs(Date.now() - (facts.lastRecordAt ?? 0) - UNLOAD_MS) > UNLOAD_SLACK_MS;
  }

  #presence(holder: Holder): Presence {
    if (holder === "free") return DEAD;
    if (holder === "hidden") return unknown(HIDDEN);
    if (holder === "held") return { liveness: "alive" };
    // The background server holds the threads of every terminal, so its ancestry leads to none of them.
    return {
      liveness: "alive",
      pids: [holder.pid],
      surface: holder.pid === this.#daemonPid ? "background" : undefined,
    };
  }

  #fail(error: unknown): undefined {
    this.#failure = holdersUnknown(this.home, error);
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure] : [];
  }

  diagnose(): Finding[] {
    const folder = `Lock folder ${this.lockFolder}`;
    if (this.#listing.answer === "failed") return [trouble(`${folder} gave no answer.`, "Make it readable.")];
    if (this.#listing.answer === "absent") {
      return [
        note(`${folder} does not exist.`, `Codex ${FIRST_WITH_LOCKS} and later create it when they open a thread.`),
      ];
    }
    const holders = [...this.#holders.values()];
    const held = holders.filter((holder) => holder === "held" || typeof holder === "object").length;
    const hidden = holders.filter((holder) => holder === "hidden").length;
    const findings = [ok(`${folder} lists ${plural(holders.length, "lock")}, ${held} held.`)];
    if (hidden === 0) return findings;
    const fix =
      "Run Context Ring where the agent runs, on a local disk. On Windows, a lock that a killed Codex left behind reads so until Codex next opens a thread.";
    return [...findings, note(`The holder of ${plural(hidden, "lock")} cannot be seen.`, fix)];
  }
}
