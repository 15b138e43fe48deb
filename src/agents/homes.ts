import fs from "node:fs/promises";
import path from "node:path";
import type { Launch } from "../model/session";
import { ifMissing } from "../system/errors";
import type { Environment } from "./agent";

export function foldersNamedBy(variable: string, { variables }: Environment): string[] {
  return variables.flatMap((set) => set[variable]?.trim() || []);
}

/** The usual folder, and profiles beside it such as `.claude-work`. A profile must hold `marker`: other tools use such names too. */
export async function folderAndProfiles(folder: string, marker: string): Promise<string[]> {
  const [parent, name] = [path.dirname(folder), path.basename(folder)];
  const siblings = (await fs.readdir(parent).catch(ifMissing)) ?? [];
  const profiles = siblings
    .filter((sibling) => sibling.startsWith(name) && /^[-_]./.test(sibling.slice(name.length)))
    .map((sibling) => path.join(parent, sibling));
  const marked = await Promise.allSettled(profiles.map((profile) => fs.access(path.join(profile, marker))));
  return [folder, ...profiles.filter((_, index) => marked[index]?.status === "fulfilled")];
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
