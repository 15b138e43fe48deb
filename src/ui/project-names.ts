import path from "node:path";
import { onHost, splitHost } from "../model/hosts";
import type { PlacedSession } from "../model/places";
import { oneLine } from "../model/text";

export type NameProject = (project: string | null) => string;

const partsOf = (folder: string) => folder.split(path.sep === "/" ? "/" : /[\\/]/).filter(Boolean);

function lastParts(project: string, count: number): string {
  const { host, path: folder } = splitHost(project);
  return onHost(host, partsOf(folder).slice(-count).join("/") || folder);
}

export const folderName = (folder: string | null): string => projectNamer([])(folder);

/** Names a project by its host and folder, with as many folders above it as it takes to tell `acme/api` from `oss/api`. */
export function projectNamer(projects: Iterable<string | null>): NameProject {
  const byName = new Map<string, string[]>();
  for (const project of projects) {
    if (project !== null) byName.set(lastParts(project, 1), [...(byName.get(lastParts(project, 1)) ?? []), project]);
  }
  return (project) => {
    if (project === null) return "unknown folder";
    const others = byName.get(lastParts(project, 1))?.filter((other) => other !== project) ?? [];
    const isShared = (count: number) => others.some((other) => lastParts(other, count) === lastParts(project, count));
    let count = 1;
    while (count < partsOf(project).length && isShared(count)) count++;
    return oneLine(lastParts(project, count));
  };
}

export const projectsOf = (sessions: Iterable<PlacedSession>): Set<string | null> =>
  new Set(Array.from(sessions, ({ project }) => project));

/** Worktrees share their project's name, so the branch tells them apart. */
export const whereText = ({ project, inWorktree, branch }: PlacedSession, nameOf: NameProject): string =>
  inWorktree && branch ? `${nameOf(project)} (${branch})` : nameOf(project);
