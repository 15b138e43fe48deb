import path from "node:path";
import * as z from "zod";
import type { Problem } from "../../../model/problem";
import type { Liveness } from "../../../model/session";
import { DAY } from "../../../model/time";
import { unreadable } from "../../../system/errors";
import { removeOldFiles } from "../../../system/old-files";
import type { System } from "../../../system/system";
import { ProcessVerifier, type RecordedProcess } from "../../../system/verifier";
import { writeWhole } from "../../../system/write-whole";
import { json } from "../json-text";
import { listFolder } from "../list-folder";
import { SideFiles } from "../side-files";

const KEEP_MS = 7 * DAY;
const NAME = /^([1-9]\d{0,8})\.([\w-]+)\.json$/;

const parseFields = json(
  z.object({
    state: z.enum(["started", "running", "approval", "question", "plan", "dialog", "ended", "killed"]),
    /** The machine and pid namespace in which the report's pid is valid. Empty outside Linux. */
    domain: z.string(),
    isJob: z.boolean().optional(),
  }),
);
const parseReport = (text: string, modifiedAt: number) => ({ ...parseFields(text), at: Math.round(modifiedAt) });

/** The last thing that one process said about one session. */
export interface HookReport extends ReturnType<typeof parseReport> {
  name: string;
  pid: number;
  sessionId: string;
  /** Whether the reporting process still runs this session. */
  liveness: Liveness;
}

export const isFinal = ({ state }: HookReport): boolean => state === "ended" || state === "killed";

const processOf = ({ pid, at }: HookReport): RecordedProcess => ({ pid, startToken: undefined, recordedAt: at });

/** What one agent's hook has saved. A report from a container or another machine cannot be checked, and is left out. */
export class HookReports {
  all: HookReport[] = [];
  readonly #files = new SideFiles();
  readonly #verifier: ProcessVerifier;
  #failure: Problem | undefined;

  constructor(
    readonly folder: string,
    private readonly system: System,
  ) {
    this.#verifier = new ProcessVerifier(system);
  }

  async refresh(): Promise<void> {
    const listing = await listFolder(this.folder);
    const names = new Set(listing.answer === "listed" ? listing.names : []);
    this.#failure = listing.answer === "failed" ? unreadable(this.folder, listing.error) : undefined;
    this.#files.expire();
    this.#files.retain((file) => names.has(path.basename(file)));
    const reports = (await Promise.all([...names].map((name) => this.#read(name)))).flat();
    const open = reports.filter((report) => !isFinal(report));
    await this.#verifier.verify(open.map(processOf)).catch((error) => {
      this.#failure = unreadable(this.folder, error);
    });
    for (const report of open) report.liveness = this.#verifier.verdictOn(processOf(report));
    this.all = reports.sort((a, b) => b.at - a.at);
  }

  async #read(name: string): Promise<HookReport[]> {
    const [, pid, sessionId] = NAME.exec(name) ?? [];
    const saved = sessionId && (await this.#files.read(path.join(this.folder, name), parseReport));
    if (!saved || (saved.domain && !(await this.system.sharesPids(saved.domain)))) return [];
    return [{ ...saved, name, pid: Number(pid), sessionId, liveness: "dead" }];
  }

  /** A killed process reports nothing, so its end is recorded for it: a later record is then known to be another's. */
  async tidy(): Promise<void> {
    for (const report of this.all) {
      if (report.liveness === "dead" && !isFinal(report))
        await writeWhole(
          path.join(this.folder, report.name),
          JSON.stringify({ state: "killed", domain: report.domain }),
        );
    }
    const inUse = new Set(this.all.flatMap(({ name, liveness }) => (liveness === "dead" ? [] : name)));
    await removeOldFiles(this.folder, KEEP_MS, (name) => !inUse.has(name));
  }

  problems(): Problem[] {
    const fix = "Waits may be missed meanwhile. Remove the file, or connect the agent again.";
    const problems = [...(this.#failure ? [this.#failure] : []), ...this.#files.problems()];
    return problems.map((problem) => ({ ...problem, fix, affectsFigures: false }));
  }
}
