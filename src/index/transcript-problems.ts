import path from "node:path";
import { type Facts, hasUnknownFormat } from "../model/facts";
import type { Problem, ReportProblems } from "../model/problem";
import { plural } from "../model/text";
import { DAY } from "../model/time";
import { MalformedError, unreadable } from "../system/errors";
import type { Entry } from "./entry";

/** For so long after its last write, a transcript in an unknown format suggests that newer sessions are missing too. */
const FRESH_MS = 3 * DAY;

/** What is wrong with a transcript's records. Once its session has ended, that session's own mark says enough. */
export function contentProblems(unit: string, facts: Facts, writtenAt: number | "live"): Problem[] {
  const { damaged, version } = facts;
  const problems: Problem[] = [];
  if (damaged) {
    const effect = damaged.afterLastTurn
      ? "No turn follows, so the figure may be old or missing."
      : "The rest was read.";
    problems.push({
      path: unit,
      code: "damaged-transcript",
      message: `${plural(damaged.lines, "line")} skipped (${damaged.reason}). ${effect}`,
      fix: "An agent that is killed can leave half a line, and its next reply mends the figure. If it keeps happening, please report it.",
      affectsFigures: damaged.afterLastTurn && writtenAt === "live",
    });
  }
  if (hasUnknownFormat(facts)) {
    problems.push({
      path: unit,
      code: "format-drift",
      message: `Format drift: the newest records${version ? `, of version ${version},` : ""} are of types that are not understood.`,
      fix: "Update Context Ring. If it is current, the agent's format has moved: please report it.",
      affectsFigures: writtenAt === "live" || Date.now() - writtenAt < FRESH_MS,
    });
  }
  return problems;
}

/** What is wrong with one root's transcripts and their folders. */
export class TranscriptProblems {
  /** By unit: whether trying again could help although the unit has not changed. */
  readonly #failures = new Map<string, { isWorthRetrying: boolean }>();
  readonly #flawed = new Map<string, Entry>();
  #unlistableFolders: string[] = [];

  constructor(private readonly report: ReportProblems) {}

  get hasUnlistableFolders(): boolean {
    return this.#unlistableFolders.length > 0;
  }

  hasFailed(unit: string): boolean {
    return this.#failures.has(unit);
  }

  isUnreadable(unit: string): boolean {
    return this.hasFailed(unit) || this.isInUnlistableFolder(unit);
  }

  isInUnlistableFolder(unit: string): boolean {
    return this.#unlistableFolders.some((folder) => unit.startsWith(folder));
  }

  failedUnits(): string[] {
    return [...this.#failures.keys()];
  }

  worthRetrying(): string[] {
    return [...this.#failures].flatMap(([unit, { isWorthRetrying }]) => (isWorthRetrying ? unit : []));
  }

  /** Returns the folders that have closed or opened, each with a separator at its end. */
  setListing(problems: Problem[]): string[] {
    const [before, after] = [this.#unlistableFolders, problems.map((problem) => problem.path + path.sep)];
    this.#unlistableFolders = after;
    this.report("listing", problems);
    return [...before, ...after].filter((folder) => before.includes(folder) !== after.includes(folder));
  }

  setFailure(unit: string, error: unknown): void {
    this.#failures.set(unit, { isWorthRetrying: !(error instanceof MalformedError) });
    this.report(`reading ${unit}`, [unreadable(unit, error)]);
  }

  clearFailure(unit: string): void {
    if (this.#failures.delete(unit)) this.report(`reading ${unit}`, []);
  }

  setUnreadWrites(problems: Problem[]): void {
    this.report("unread writes", problems);
    // A listing is also the time to see whether an unknown format is still fresh.
    for (const entry of this.#flawed.values()) this.setContent(entry);
  }

  setContent(entry: Entry): void {
    const { path: unit, facts, bookmark } = entry;
    const problems = contentProblems(unit, facts, bookmark?.cursor.modifiedAt ?? facts.lastRecordAt ?? Date.now());
    if (problems.length > 0) this.#flawed.set(unit, entry);
    if (problems.length > 0 || this.#flawed.delete(unit)) this.report(`content of ${unit}`, problems);
  }

  forget({ path: unit }: Entry): void {
    this.clearFailure(unit);
    if (this.#flawed.delete(unit)) this.report(`content of ${unit}`, []);
  }
}
