import fs from "node:fs/promises";
import path from "node:path";
import type { Problem } from "../../../model/problem";
import { DAY } from "../../../model/time";
import { ifMissing, unreadable } from "../../../system/errors";
import { type Listing, listFolder } from "../../shared/list-folder";
import { SideFiles } from "../../shared/side-files";
import { parseReport, type Report } from "./report";
import { reportsFolder } from "./scripts";

const KEEP_MS = 7 * DAY;

/** The payloads that the delegate saved, one per session. */
export class Reports {
  readonly folder: string;
  readonly #files = new SideFiles();
  readonly #measures = new Map<string, Report>();
  #listing: Listing = { answer: "absent" };
  #names = new Set<string>();

  constructor(stateDir: string) {
    this.folder = reportsFolder(stateDir);
  }

  async refresh(): Promise<void> {
    this.#listing = await listFolder(this.folder);
    this.#names = new Set(this.#listing.answer === "listed" ? this.#listing.names : []);
    this.#files.expire();
    this.#files.retain((file) => this.#names.has(path.basename(file)));
    // Saved when a payload names no session. Reading it is what puts it among the problems if it does not parse.
    await this.of("unnamed");
  }

  sessionIds(): string[] {
    return [...this.#names].map((name) => path.basename(name, ".json"));
  }

  async of(sessionId: string): Promise<Report | undefined> {
    const name = `${sessionId}.json`;
    const report = this.#names.has(name)
      ? await this.#files.read(path.join(this.folder, name), parseReport)
      : undefined;
    if (!report) this.#measures.delete(sessionId);
    else if (report.tokens || report.percent) this.#measures.set(sessionId, report);
    return report;
  }

  /** The last report that `of` has read, but for the empty one that follows a compaction and overwrites it. */
  measureOf(sessionId: string): Report | undefined {
    return this.#measures.get(sessionId);
  }

  async removeOld(liveIds: string[]): Promise<void> {
    for (const name of this.#names) {
      const file = path.join(this.folder, name);
      const stat = await fs.stat(file).catch(ifMissing);
      const isOld = stat && Date.now() - stat.mtimeMs > KEEP_MS;
      if (isOld && !liveIds.includes(path.basename(name, ".json"))) await fs.rm(file, { force: true });
    }
  }

  problems(): Problem[] {
    if (this.#listing.answer === "failed") {
      return [{ ...unreadable(this.folder, this.#listing.error), affectsFigures: false }];
    }
    const fix =
      "The figures come from the transcript meanwhile. If this lasts, the status line format has moved: please report it.";
    return this.#files.problems().map((problem) => ({ ...problem, fix, affectsFigures: false }));
  }
}
