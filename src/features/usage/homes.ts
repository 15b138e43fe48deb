// Which agents' folders a command reports on.
import { type CommonOptions, namedFolders } from "../../cli/options";
import type { Engine } from "../../engine/engine";
import { splitHost } from "../../model/hosts";
import type { LimitView } from "./types";
import { Usage } from "./usage";

export type HomeFilter = (home: string) => boolean;

/** Here, those that the flags name, else all. One that has gone still has its history. Other hosts need `--hosts`. */
export function homeFilter(engine: Engine, options: CommonOptions): HomeFilter {
  const { host, roots, triedFolders } = engine;
  const { countsHome } = engine.feature(Usage);
  if (!namedFolders(options, host.agents)) return countsHome;
  const named = [...roots.map(({ folder }) => folder.dir), ...triedFolders.map(({ path }) => path)];
  return (home) => (splitHost(home).host === null ? named.includes(home) : countsHome(home));
}

export const limitsIn = (usage: Usage, countsHome: HomeFilter, now: number): LimitView[] =>
  usage.limits.views(now).filter(({ home }) => countsHome(home));
