import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Problem, ReportProblems } from "../model/problem";

/** This many files of one folder that fail alike are one problem of that folder. */
const MANY = 5;

/** Every current problem. Whoever finds one reports it under a topic, and clears that topic when it has passed. */
export class ProblemRegistry {
  readonly #byOwner = new Map<object, Map<string, Problem[]>>();
  #all: Problem[] | undefined;

  reporterFor(owner: object): ReportProblems {
    const topics = new Map<string, Problem[]>();
    this.#byOwner.set(owner, topics);
    return (topic, problems) => {
      if (isDeepStrictEqual(topics.get(topic) ?? [], problems)) return;
      if (problems.length > 0) topics.set(topic, problems);
      else topics.delete(topic);
      this.#all = undefined;
    };
  }

  /** Drops an owner's problems, and any that it reports later. */
  forget(owner: object): void {
    this.#byOwner.delete(owner);
    this.#all = undefined;
  }

  /** The same array until something changes. */
  all(): Problem[] {
    this.#all ??= oncePerCause([...this.#byOwner.values()].flatMap((topics) => [...topics.values()].flat()));
    return this.#all;
  }
}

/** Homes can share a pointer folder or a project, and a folder that cannot be read fails everything in it. */
function oncePerCause(problems: Problem[]): Problem[] {
  const isUnreadable = ({ code }: Problem) => code === "unreadable";
  const causeOf = ({ message }: Problem) => message.split(",")[0];
  const groupOf = (problem: Problem) => `${path.dirname(problem.path)} ${causeOf(problem)}`;
  const counts = new Map<string, number>();
  for (const group of problems.filter(isUnreadable).map(groupOf)) counts.set(group, (counts.get(group) ?? 0) + 1);

  const grouped = problems.map((problem) => {
    const count = isUnreadable(problem) ? (counts.get(groupOf(problem)) ?? 0) : 0;
    return count < MANY
      ? problem
      : { ...problem, path: path.dirname(problem.path), message: `${causeOf(problem)} (${count} items in it)` };
  });
  const closed = new Set(grouped.filter(isUnreadable).map((problem) => problem.path));
  const isInUnlistableFolder = (file: string): boolean =>
    file !== path.dirname(file) && (closed.has(path.dirname(file)) || isInUnlistableFolder(path.dirname(file)));
  const kept = grouped.filter((problem) => !isUnreadable(problem) || !isInUnlistableFolder(problem.path));
  const once = new Map<string, Problem>();
  for (const problem of kept) {
    const key = `${problem.path} ${problem.message}`;
    if (!once.get(key)?.affectsFigures) once.set(key, problem);
  }
  return [...once.values()];
}
