// `sessions/<pid>.json`: each Qwen Code with a terminal says there which session it holds.
// A pointer also holds a secret, `ipcToken`, which the schema leaves behind.
import os from "node:os";
import path from "node:path";
import * as z from "zod";
import { type Facts, INTERRUPTED } from "../../model/facts";
import { DEAD, type Presence, unknown } from "../../model/liveness";
import type { Finding, Problem } from "../../model/problem";
import { sameName } from "../../model/text";
import { SECOND } from "../../model/time";
import { ownPidScope, type PidScope } from "../../system/boot";
import type { System } from "../../system/system";
import type { RecordedProcess } from "../../system/verifier";
import { stampFiles } from "../../transcripts/stats";
import { json } from "../shared/json-text";
import { PointerFolders, UNVERIFIED_REASONS } from "../shared/pointer-folders";
import { epochMs, positive, text } from "../shared/schema";
import type { SideFiles } from "../shared/side-files";

const HEADLESS = "It has no pointer, but a headless run of Qwen Code writes none.";
/** A pointer is written late in start-up, so a prompt from the command line may be recorded before its `startedAt`. */
const START_SLACK_MS = 5 * SECOND;

const schema = z.object({
  pid: z.int32().positive(),
  sessionId: z.string().regex(/^[\w-]+$/),
  /** `<boot id>:<start ticks>`, on Linux only. */
  procStart: text,
  pidNs: positive,
  startedAt: epochMs,
  cwd: text,
  name: text,
  kind: text,
});
const parseRuntime = json(z.object({ hostname: text }));

/** A pointer whose process is not known to have ended. `unverifiedReason` says why it is not known to run either. */
type Pointer = z.output<typeof schema> & { unverifiedReason?: string };

const processOf = ({ pid, procStart, startedAt }: Pointer): RecordedProcess => ({
  pid,
  startToken: procStart?.split(":")[1],
  recordedAt: startedAt,
});

export function chatsFolder(dir: string, cwd: string): string {
  const slug = (process.platform === "win32" ? cwd.toLowerCase() : cwd).replace(/[^a-zA-Z0-9]/g, "-");
  return path.join(dir, "projects", slug, "chats");
}

export class Pointers {
  readonly #folders: PointerFolders<Pointer>;
  #scope: PidScope | undefined;
  #pointers: Pointer[] = [];
  /** The sessions that a pointer has named. `/clear` leaves no other trace that a terminal had one. */
  readonly #seenIds = new Set<string>();
  /** Of every pointer, even one whose process has gone. Only a process that is killed leaves its pointer behind. */
  #namedIds = new Set<string>();
  /** Why the lack of a pointer proves nothing, if so. */
  unreadableReason: string | undefined = "The pointer folder has not been read yet.";

  /** `dir` is the folder that holds `projects`. */
  constructor(
    private readonly dir: string,
    system: System,
    private readonly files: SideFiles,
  ) {
    this.#folders = new PointerFolders<Pointer>(system, json(schema));
  }

  async refresh(folder: string): Promise<void> {
    const { found, unreadableReason } = await this.#folders.read([folder]);
    const placed = await Promise.all(
      found.map(async ({ pointer }) => ({ pointer, place: await this.#placeOf(pointer) })),
    );
    await this.#folders.verify(placed.flatMap(({ pointer, place }) => (place === "here" ? processOf(pointer) : [])));
    this.unreadableReason = unreadableReason;
    this.#namedIds = new Set(found.map(({ pointer }) => pointer.sessionId));
    this.#pointers = placed.flatMap(({ pointer, place }): Pointer[] => {
      this.#seenIds.add(pointer.sessionId);
      if (place === "elsewhere") return [{ ...pointer, unverifiedReason: UNVERIFIED_REASONS.elsewhere }];
      const verdict = place === "here" ? this.#folders.verdictOn(processOf(pointer)) : "dead";
      if (verdict === "dead") return [];
      return [verdict === "alive" ? pointer : { ...pointer, unverifiedReason: UNVERIFIED_REASONS.unidentified }];
    });
  }

  /** A pointer names no host, but the runtime file beside its transcript does. */
  async #placeOf({ sessionId, cwd = "", procStart, pidNs }: Pointer): Promise<"here" | "elsewhere" | "earlierBoot"> {
    this.#scope ??= await ownPidScope();
    const bootId = procStart?.split(":")[0];
    if (bootId !== undefined && bootId === this.#scope.bootId)
      return (pidNs ?? this.#scope.namespace) === this.#scope.namespace ? "here" : "elsewhere";
    const host = (await this.#runtimeOf(chatsFolder(this.dir, cwd), sessionId))?.hostname;
    const isThisHost = host === undefined ? undefined : sameName(host, os.hostname());
    if (bootId === undefined) return isThisHost === false ? "elsewhere" : "here";
    // WSL has the name of its Windows host.
    return isThisHost && this.#scope.bootId !== undefined ? "earlierBoot" : "elsewhere";
  }

  #runtimeOf(chats: string, id: string) {
    return this.files.read(path.join(chats, `${id}.runtime.json`), parseRuntime);
  }

  heldIds(): string[] {
    return this.#pointers.map(({ sessionId }) => sessionId);
  }

  pids(): number[] {
    return this.#pointers.map(({ pid }) => pid);
  }

  pointerTo(id: string): Pointer | undefined {
    const own = this.#pointers.filter(({ sessionId }) => sessionId === id);
    return own.find(({ unverifiedReason }) => !unverifiedReason) ?? own[0];
  }

  async presenceOf(id: string, transcript: string, facts: Facts): Promise<Presence> {
    const pointer = this.pointerTo(id);
    if (pointer) {
      const { unverifiedReason, startedAt, name, kind } = pointer;
      const pids = this.#pointers
        .filter((other) => other.sessionId === id && !other.unverifiedReason)
        .map(({ pid }) => pid);
      const liveness: Presence = unverifiedReason
        ? { ...unknown(unverifiedReason), isHeld: true }
        : { liveness: "alive" };
      return {
        ...liveness,
        pids,
        activity: (await this.#wasCutShort(id, transcript, facts)) ? INTERRUPTED : undefined,
        startedAt,
        changedAt: startedAt,
        name,
        surface: kind === "tui" ? "terminal" : undefined,
      };
    }
    const folder = path.dirname(transcript);
    if (path.basename(folder) === "archive") return DEAD;
    const hadTerminal = this.#seenIds.has(id) || (await this.#runtimeOf(folder, id));
    if (!hadTerminal) return { ...unknown(this.unreadableReason ?? HEADLESS), surface: "job" };
    return this.unreadableReason ? unknown(this.unreadableReason) : { ...DEAD, wasLeft: !this.#namedIds.has(id) };
  }

  /**
   * A crash leaves a turn open. It is over if every process that has the session began after its last record. The file's
   * own time must agree, because the facts can be behind it: with `follow` off, the next prompt may not have been read.
   */
  async #wasCutShort(id: string, transcript: string, { activity, lastRecordAt }: Facts): Promise<boolean> {
    if (!activity || activity.state === "idle" || lastRecordAt === null) return false;
    const starts = this.#pointers.flatMap(({ sessionId, startedAt = 0 }) => (sessionId === id ? startedAt : []));
    const isBeforeStart = (at: number) => at < Math.min(...starts) - START_SLACK_MS;
    if (!isBeforeStart(lastRecordAt)) return false;
    const stamp = (await stampFiles([transcript], () => {})).get(transcript);
    return typeof stamp === "object" && isBeforeStart(stamp.modifiedAt);
  }

  problems(): Problem[] {
    return this.#folders.problems();
  }

  diagnose(): Finding[] {
    return this.#folders.diagnose(this.#pointers, "Qwen Code creates it when it is started in a terminal.");
  }
}
