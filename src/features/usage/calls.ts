// The worker's side of the usage page and its commands.

import type { LiveEngine } from "../../engine/live-engine";
import { Projects } from "../../engine/projects";
import { plural } from "../../model/text";
import { usageCsv } from "./csv";
import { foldersIn, Reporter } from "./report";
import { Usage } from "./usage";
import { scopeOfPart, viewOf } from "./view";
import type { UsageCalls } from "./view-types";

export function usageCalls(live: LiveEngine): UsageCalls {
  const { engine } = live;
  const { table, host } = engine;
  const usage = engine.feature(Usage);
  const projects = new Projects(engine);
  const names = {
    session: (key: string) => table.find(key),
    agent: (id: string) => host.agents.find((agent) => agent.id === id)?.name ?? id,
  };

  async function newReporter(): Promise<Reporter> {
    const byFolder = await projects.ofAll(foldersIn(usage.priced));
    return new Reporter(usage.priced, undefined, byFolder, Object.keys(engine.settings.hosts));
  }

  function caveats(): string[] {
    const { scan, isStarting } = live.status();
    const uncounted = engine.roots.reduce(
      (sum, { catalog, index }) =>
        sum + catalog.all().filter((entry) => !entry.bookmark || !index.isUsable(entry)).length,
      0,
    );
    const behind = scan
      ? [`Reading transcripts: ${scan.done} of ${scan.total}.`]
      : uncounted > 0 && !isStarting
        ? [`${plural(uncounted, "transcript")} not counted yet. Rescan to count all.`]
        : [];
    return [...behind, ...usage.problems.map(({ message }) => message)];
  }

  return {
    async readUsage(choice) {
      await usage.readAll();
      const now = Date.now();
      const view = viewOf(await newReporter(), choice, names, now);
      return { ...view, limits: usage.limits.views(now), caveats: [...new Set(caveats())] };
    },
    async exportUsage(choice, by) {
      await usage.settle();
      const reporter = await newReporter();
      const scope = scopeOfPart(reporter, choice, by, Date.now());
      return usageCsv(reporter.report(by, scope, (key) => table.find(key)?.title ?? null).rows, by);
    },
    async forgetUsage() {
      await usage.forget();
      await projects.forget();
      await live.rescan("force");
    },
  };
}
