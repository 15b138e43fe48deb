import path from "node:path";
import type { Problem, ReportProblems } from "../model/problem";
import { plural } from "../model/text";
import { MalformedError, unreadable } from "../system/errors";
import type { Entry } from "./entry";

/** What is wrong with one root's transcripts and their folders. */
export class TranscriptProblems {
  /** By unit: whether trying again could help although the unit has not changed. */
  readonly #failures = new Map<string, { isWorthRetrying: boolean }>();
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

  setDamage({ path: unit, facts: { damaged } }: Entry, before: Entry | undefined): void {
    if (!damaged) {
      if (before?.facts.damaged) this.report(`damage in ${unit}`, []);
      return;
    }
    const skipped = `${plural(damaged.lines, "line")} skipped (${damaged.reason}).`;
    const effect = damaged.afterLastTurn
      ? "No turn follows, so the figure may be old or missing."
      : "The rest was read.";
    const fix =
      "An agent that is killed can leave half a line, and its next reply mends the figure. If it keeps happening, please report it.";
    this.report(`damage in ${unit}`, [
      { path: unit, message: `${skipped} ${effect}`, fix, affectsFigures: damaged.afterLastTurn },
    ]);
  }

  forget({ path: unit, facts }: Entry): void {
    this.clearFailure(unit);
    if (facts.damaged) this.report(`damage in ${unit}`, []);
  }
}
