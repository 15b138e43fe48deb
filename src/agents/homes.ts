import type { Launch } from "../model/session";
import type { Candidate, Environment } from "./agent";

export function foldersNamedBy(variable: string, { variables }: Environment): Candidate[] {
  return variables.flatMap((set) => set[variable]?.trim() || []).map((dir) => ({ dir }));
}

/** Null for an id that the program could take for an option, or a Windows launcher script for syntax. */
export function resumeLaunch(id: string, program: string, verb: string, env: Launch["env"]): Launch | null {
  return /^\w[\w-]*$/.test(id) ? { program, args: [verb, id], env } : null;
}

/** Compares dotted version numbers. A missing version is not known to be older than anything. */
export function isOlder(version: string | null, than: string): boolean {
  if (version === null) return false;
  const [ours, theirs] = [version.split("."), than.split(".")];
  const differences = theirs.map((part, index) => Number.parseInt(ours[index] ?? "0", 10) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

export function maxBy<Item>(items: Item[], rank: (item: Item) => number | string): Item | undefined {
  return items.reduce<Item | undefined>((best, item) => (best && rank(best) >= rank(item) ? best : item), undefined);
}
