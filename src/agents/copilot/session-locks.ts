// Who has a session open. Its process locks `inuse.<pid>.hold` in the session's folder. The lock is only ever observed.
import path from "node:path";
import * as z from "zod";
import type { Facts } from "../../model/facts";
import { DEAD, KILLED, type Presence, unknown } from "../../model/liveness";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import { plural } from "../../model/text";
import type { Holder, System } from "../../system/system";
import { holdersUnknown } from "../shared/holders-unknown";
import { json } from "../shared/json-text";
import { listFolder } from "../shared/list-folder";
import { lenient, timestamp } from "../shared/schema";
import type { SideFiles } from "../shared/side-files";
import { isOlder } from "../shared/versions";
import { isHeadless } from "./arguments";

/** The oldest that was seen to take the lock. */
const FIRST_WITH_HOLDS = "1.0.92";
const HOLD = /^inuse\.(\d+)\.hold$/;
const HIDDEN = "Whether a process holds this session cannot be seen from here.";
const REOPENED = "It was resumed, and Copilot CLI leaves no sign of life until the next prompt.";

const openSession = lenient(z.object({ openedAt: timestamp }));
const parseOpenSessions = json(
  z.record(z.string(), openSession).transform((sessions) => {
    const named = Object.entries(sessions).filter(([id]) => /^[\w-]+$/.test(id));
    return new Map(named.map(([id, session]) => [id, session?.openedAt ?? 0]));
  }),
);

export class SessionLocks {
  /** When each terminal session was opened. The list keeps those that were killed, and some that quit. */
  #openedAt = new Map<string, number>();
  /** The sessions that were last seen to be held, or whose holder is hidden. */
  readonly #held = new Map<string, Presence>();
  /** By file, as of the last `refresh`. Finding a holder can take a helper program. */
  readonly #holders = new Map<string, Promise<Holder>>();
  #failure: Problem | undefined;

  constructor(
    private readonly home: string,
    private readonly system: System,
    private readonly files: SideFiles,
  ) {}

  folderOf(id: string): string {
    return path.join(this.home, "session-state", id);
  }

  /** Looks only at the sessions that may be open, not at every folder. Any other is looked at when it is read. */
  async refresh(): Promise<{ heldIds: string[]; changedIds: string[] }> {
    const [before, file] = [this.#openedAt, path.join(this.home, "open-sessions-state.json")];
    const now = (await this.files.read(file, parseOpenSessions)) ?? new Map<string, number>();
    const ids = [...new Set([...now.keys(), ...this.#held.keys()])];
    this.#openedAt = now;
    this.#holders.clear();
    this.#failure = undefined;
    await Promise.all(ids.map((id) => this.#look(id)));
    return {
      heldIds: [...this.#held.keys()],
      changedIds: [...before.keys(), ...now.keys()].filter((id) => before.get(id) !== now.get(id)),
    };
  }

  async presenceOf(id: string, { version, window, lastRecordAt }: Facts): Promise<Presence> {
    const presence = await this.#look(id);
    if (presence) return presence;
    // A process takes its hold with its first record, so one that has written and has none is gone.
    if ((this.#openedAt.get(id) ?? 0) > (lastRecordAt ?? 0)) return unknown(REOPENED);
    const mayTakeNoLock = isOlder(version, FIRST_WITH_HOLDS) && !window.hasExited;
    return mayTakeNoLock ? unknown("This version of Copilot CLI is not known to leave a sign of life.") : DEAD;
  }

  /** Undefined if the session has no hold file. */
  async #look(id: string): Promise<Presence | undefined> {
    const presence = await this.#presenceIn(this.folderOf(id), this.#held.get(id));
    if (presence?.liveness === "alive" || presence?.isHeld) this.#held.set(id, presence);
    else this.#held.delete(id);
    return presence;
  }

  async #presenceIn(folder: string, before: Presence | undefined): Promise<Presence | undefined> {
    const listing = await listFolder(folder);
    // The listing of transcripts reports the folder.
    if (listing.answer === "failed") return unknown("The session's folder cannot be read.");
    const names = listing.answer === "listed" ? listing.names.filter((name) => HOLD.test(name)) : [];
    if (names.length === 0) return undefined;
    const holders = await Promise.all(names.map((name) => this.#holderOf(path.join(folder, name))));
    const pids = holders.flatMap((holder, index) => {
      if (holder === "held") return Number(HOLD.exec(names[index] ?? "")?.[1]);
      return typeof holder === "object" ? holder.pid : [];
    });
    if (pids.length > 0) return { liveness: "alive", pids, surface: await this.#surfaceOf(pids, before) };
    // Only a process that is killed leaves its hold behind.
    return holders.includes("hidden") ? { ...unknown(HIDDEN), isHeld: true } : KILLED;
  }

  /** The same holders are looked at only once. If that fails, the session keeps the longer stall limit. */
  async #surfaceOf(pids: number[], before: Presence | undefined): Promise<Presence["surface"]> {
    if (before?.pids?.join() === pids.join()) return before.surface;
    const invocations = await this.system.invocations(pids).catch(() => []);
    return invocations.length > 0 && invocations.every(({ args }) => isHeadless(args)) ? "job" : undefined;
  }

  #holderOf(file: string): Promise<Holder> {
    const holder =
      this.#holders.get(file) ??
      this.system.lockHolders([file]).then(
        (holders) => holders.get(file) ?? "hidden",
        (error) => this.#fail(error),
      );
    this.#holders.set(file, holder);
    return holder;
  }

  #fail(error: unknown): Holder {
    this.#failure = holdersUnknown(this.home, error);
    return "hidden";
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure] : [];
  }

  diagnose(): Finding[] {
    const hidden = [...this.#held.values()].filter(({ liveness }) => liveness !== "alive").length;
    const held = ok(`${plural(this.#held.size - hidden, "session")} held, ${this.#openedAt.size} listed as open.`);
    const fix = "Run Context Ring where the agent runs, on a local disk.";
    return hidden > 0 ? [held, note(`The holder of ${plural(hidden, "session")} cannot be seen.`, fix)] : [held];
  }
}
