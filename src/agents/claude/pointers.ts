// `sessions/<pid>.json`: each running Claude Code says there which session it holds and what it is doing.
import fs from "node:fs/promises";
import * as z from "zod";
import { type ActivityState, type Facts, IDLE, WORKING } from "../../model/facts";
import { DEAD, KILLED, type Presence, unknown } from "../../model/liveness";
import type { Finding, Problem } from "../../model/problem";
import { label } from "../../model/text";
import { SECOND } from "../../model/time";
import { ifMissing } from "../../system/errors";
import type { System } from "../../system/system";
import type { RecordedProcess } from "../../system/verifier";
import { json } from "../shared/json-text";
import { maxBy } from "../shared/max-by";
import { PointerFolders, UNVERIFIED_REASONS } from "../shared/pointer-folders";
import { epochMs, flag, lenient, text } from "../shared/schema";
import { isOlder } from "../shared/versions";
import { surfaceOf } from "./surface";

const FIRST_WITH_POINTERS = "2.1.112";
const FIRST_TO_FOLLOW_CLEAR = "2.1.200";
const COPY_DELAY_MS = SECOND / 10;

const startToken = lenient(z.union([z.string().min(1), z.number().transform(String)]));
const schema = z.object({
  pid: z
    .int()
    .positive()
    .max(2 ** 31 - 1),
  sessionId: z.string().min(1),
  cwd: text,
  startedAt: epochMs,
  procStart: startToken,
  procStartFt: startToken,
  pidDomain: text,
  kind: text,
  entrypoint: text,
  status: text,
  waitingFor: text,
  statusUpdatedAt: epochMs,
  name: text,
  nameSource: text,
  jobId: text,
  /** A process that waits in the agent view to be given a conversation. */
  spare: flag,
});
const parse = json(schema);

/** A pointer whose process is not known to have ended. `unverifiedReason` says why it is not known to run either. */
export type Pointer = z.output<typeof schema> & { unverifiedReason?: string };

const processOf = ({ pid, procStart, procStartFt, startedAt }: Pointer): RecordedProcess => ({
  pid,
  startToken: procStartFt ?? procStart,
  recordedAt: startedAt,
});

/** A sync tool gives its copy the original's modification time, which leaves the time of the last change later. */
async function isCopy(file: string): Promise<boolean> {
  const stat = await fs.stat(file).catch(ifMissing);
  return stat !== undefined && Math.abs(stat.ctimeMs - stat.mtimeMs) > COPY_DELAY_MS;
}

const WANTS = new Map<string | undefined, ActivityState["wants"]>([
  ["permission prompt", "approval"],
  ["dialog open", "dialog"],
]);

function activityOf({ status, waitingFor }: Pointer): ActivityState | undefined {
  if (status === "waiting")
    return { state: "waiting", detail: label(waitingFor), wants: WANTS.get(waitingFor) ?? "question" };
  if (status === "shell") return { state: "idle", detail: "background shell running" };
  return status === "busy" ? WORKING : status === "idle" ? IDLE : undefined;
}

export class Pointers {
  readonly #files: PointerFolders<Pointer>;
  #pointers: Pointer[] = [];
  /** Of every pointer, even one whose process has gone. Only a process that is killed leaves its pointer behind. */
  #namedIds = new Set<string>();
  #folders = new Set<string>();
  /** By folder, the sessions whose verdict depends on whether some pointer shares it. */
  readonly #oldSessionsIn = new Map<string, Set<string>>();
  /** Why the lack of a pointer proves nothing, if so. */
  unreadableReason: string | undefined = "The pointer folders have not been read yet.";

  constructor(private readonly system: System) {
    this.#files = new PointerFolders<Pointer>(system, parse);
  }

  async refresh(folders: string[]): Promise<void> {
    const { found, unreadableReason } = await this.#files.read(folders);
    this.unreadableReason = unreadableReason;
    this.#pointers = await this.#withoutTheDead(found.filter(({ pointer }) => !pointer.spare));
    this.#namedIds = new Set(found.map(({ pointer }) => pointer.sessionId));
  }

  async #withoutTheDead(found: { file: string; pointer: Pointer }[]): Promise<Pointer[]> {
    const isLocal = await Promise.all(
      found.map(({ pointer: { pidDomain } }) => !pidDomain || this.system.sharesPids(pidDomain)),
    );
    const candidates = found.filter((_, index) => isLocal[index] !== false).map(({ pointer }) => processOf(pointer));
    await this.#files.verify(candidates);
    const judged = found.map(async ({ file, pointer }, index): Promise<Pointer | undefined> => {
      if (isLocal[index] === false) return { ...pointer, unverifiedReason: UNVERIFIED_REASONS.elsewhere };
      const verdict = this.#files.verdictOn(processOf(pointer));
      if (verdict === "alive") return pointer;
      if (verdict === "unknown") return { ...pointer, unverifiedReason: UNVERIFIED_REASONS.unidentified };
      const mayRunElsewhere = isLocal[index] === undefined && (await isCopy(file));
      return mayRunElsewhere
        ? {
            ...pointer,
            unverifiedReason: "Its pointer was copied here, perhaps from another machine on which it runs.",
          }
        : undefined;
    });
    return (await Promise.all(judged)).filter((pointer) => pointer !== undefined);
  }

  heldIds(): string[] {
    return this.#pointers.map(({ sessionId }) => sessionId);
  }

  /** The old sessions whose folder has gained its first pointer, or lost its last, since the last call. */
  takeChangedIds(): string[] {
    const [before, now] = [this.#folders, new Set(this.#pointers.flatMap(({ cwd }) => cwd ?? []))];
    this.#folders = now;
    const changed = [...before, ...now].filter((folder) => before.has(folder) !== now.has(folder));
    return changed.flatMap((folder) => [...(this.#oldSessionsIn.get(folder) ?? [])]);
  }

  /** Of several processes on one session, the one that most needs the user. */
  pointerTo(id: string): Pointer | undefined {
    const rank = ({ unverifiedReason, status }: Pointer) =>
      (unverifiedReason ? 0 : 10) + ["idle", "shell", "busy", "waiting"].indexOf(status ?? "");
    return maxBy(
      this.#pointers.filter(({ sessionId }) => sessionId === id),
      rank,
    );
  }

  presenceOf(id: string, { version, cwd }: Facts): Presence {
    const pointer = this.pointerTo(id);
    if (pointer) {
      return {
        ...(pointer.unverifiedReason ? { ...unknown(pointer.unverifiedReason), isHeld: true } : { liveness: "alive" }),
        activity: activityOf(pointer),
        changedAt: pointer.statusUpdatedAt ?? pointer.startedAt,
        startedAt: pointer.startedAt,
        pids: this.#pointers
          .filter(({ sessionId, unverifiedReason }) => sessionId === id && !unverifiedReason)
          .map(({ pid }) => pid),
        surface: pointer.kind === "bg" ? "background" : surfaceOf(pointer.entrypoint),
        name: pointer.name,
      };
    }
    if (isOlder(version, FIRST_WITH_POINTERS)) return unknown("This version of Claude Code leaves no sign of life.");
    if (this.unreadableReason) return unknown(this.unreadableReason);
    const dead = this.#namedIds.has(id) ? KILLED : DEAD;
    if (cwd === null || !isOlder(version, FIRST_TO_FOLLOW_CLEAR)) return dead;
    this.#oldSessionsIn.set(cwd, (this.#oldSessionsIn.get(cwd) ?? new Set<string>()).add(id));
    return this.#pointers.some((other) => other.cwd === cwd)
      ? unknown("A process in the same folder may have moved on to this session: its version does not say.")
      : dead;
  }

  problems(): Problem[] {
    return this.#files.problems();
  }

  diagnose(): Finding[] {
    const fix =
      "If Claude Code runs in a sandbox, add the sessions folder it writes to contextRing.claude.pointerDirs.";
    return this.#files.diagnose(this.#pointers, fix);
  }
}
