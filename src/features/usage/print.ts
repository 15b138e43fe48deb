import { daysFrom, parseZone } from "../../cli/dates";
import { type CommonOptions, readFlag, UsageError } from "../../cli/options";
import { printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { Projects } from "../../engine/projects";
import { Calendar } from "./calendar";
import { usageCsv } from "./csv";
import { homeFilter, limitsIn } from "./homes";
import { foldersIn, Reporter } from "./report";
import type { Grouping, UsageScope } from "./types";
import { Usage } from "./usage";

export interface UsageOptions {
  by: Grouping;
  since?: string;
  until?: string;
  timezone?: string;
  csv?: boolean;
}

function queryFrom(options: UsageOptions & CommonOptions): UsageScope & { by: Grouping } {
  if (options.csv && options.json) throw new UsageError("Give --csv or --json, not both.");
  const timezone = readFlag("timezone", options.timezone, parseZone);
  return { by: options.by, ...daysFrom(options, new Calendar(timezone).dayOf(Date.now())), timezone };
}

export async function usage(engine: Engine, options: UsageOptions & CommonOptions): Promise<number> {
  const query = queryFrom(options);
  // Sessions are needed only for their titles, and for the plan limits in recent status lines.
  await engine.list(query.by === "session" ? "fresh" : "recent");
  const history = engine.feature(Usage);
  await history.readAll();
  // The status line's limits are known only now that the sessions are.
  await history.tidy();

  const now = Date.now();
  const titleOf = (key: string) => engine.table.find(key)?.title ?? null;
  const countsHome = homeFilter(engine, options);
  const showsProjects = query.by === "project" || query.by === "session";
  const projects = showsProjects ? await new Projects(engine).ofAll(foldersIn(history.priced)) : undefined;
  const reporter = new Reporter(history.priced, query.timezone, projects, Object.keys(engine.settings.hosts));
  const report = reporter.report(query.by, { ...query, countsHome }, titleOf);
  const limits = limitsIn(history, countsHome, now);
  if (options.json) {
    printJson({ schema: SCHEMA, ...report, limits, problems: engine.problems() });
    return 0;
  }
  const { usageText, unpricedText } = await import("./table");
  process.stdout.write(
    options.csv ? usageCsv(report.rows, query.by) : usageText(report, query.by, reporter.projectNamer(), limits, now),
  );
  if (report.unpricedModels.length > 0) console.error(unpricedText(report.unpricedModels));
  warn(engine.problems());
  return 0;
}
