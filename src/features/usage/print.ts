import { parseDay, parseZone } from "../../cli/dates";
import { type CommonOptions, configurationFrom, USAGE_ERROR } from "../../cli/options";
import { printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { Projects } from "../../engine/projects";
import { splitHost } from "../../model/hosts";
import { PERIODS } from "../../model/periods";
import { errorMessage } from "../../model/problem";
import { oneLine, sameName } from "../../model/text";
import { usageCsv } from "./csv";
import { foldersIn, Reporter } from "./report";
import { DIMENSIONS, type Grouping, type UsageScope } from "./types";
import { Usage } from "./usage";

export interface UsageOptions {
  by?: string;
  since?: string;
  until?: string;
  timezone?: string;
  csv?: boolean;
}

const GROUPINGS = [...PERIODS, ...DIMENSIONS];

function parseGrouping(typed: string): Grouping {
  const grouping = GROUPINGS.find((known) => sameName(known, typed));
  if (!grouping) throw new Error(`Use one of: ${GROUPINGS.join(", ")}.`);
  return grouping;
}

function queryFrom(options: UsageOptions & CommonOptions): UsageScope & { by: Grouping } {
  const read = <Value>(name: Exclude<keyof UsageOptions, "csv">, parse: (typed: string) => Value) => {
    const typed = options[name];
    try {
      return typed === undefined ? undefined : parse(typed);
    } catch (cause) {
      throw new Error(`--${name} '${typed}' is invalid. ${errorMessage(cause)}`, { cause });
    }
  };
  const [since, until] = [read("since", parseDay), read("until", parseDay)];
  if (since && until && since > until) throw new Error(`--since ${since} is after --until ${until}.`);
  if (options.csv && options.json) throw new Error("Give --csv or --json, not both.");
  return { by: read("by", parseGrouping) ?? "day", since, until, timezone: read("timezone", parseZone) };
}

/** Undefined if none was named. One that has gone still has its history. */
function namedHomes({ host, roots, triedFolders }: Engine, options: CommonOptions): string[] | undefined {
  if (configurationFrom(options, host.agents).discover) return undefined;
  return [...roots.map(({ folder }) => folder.dir), ...triedFolders.map(({ path }) => path)];
}

export async function usage(engine: Engine, options: UsageOptions & CommonOptions): Promise<number> {
  let query: ReturnType<typeof queryFrom>;
  try {
    query = queryFrom(options);
  } catch (error) {
    console.error(`error: ${oneLine(errorMessage(error))}`);
    return USAGE_ERROR;
  }
  // Sessions are needed only for their titles, and for the plan limits in recent status lines.
  await engine.list(query.by === "session" ? "fresh" : "recent");
  const history = engine.feature(Usage);
  await history.readAll();
  // The status line's limits are known only now that the sessions are.
  await history.tidy();

  const now = Date.now();
  const titleOf = (key: string) => engine.table.find(key)?.title ?? null;
  const named = namedHomes(engine, options);
  const countsHome = (home: string) =>
    splitHost(home).host === null ? (named?.includes(home) ?? true) : history.countsHome(home);
  const showsProjects = query.by === "project" || query.by === "session";
  const projects = showsProjects ? await new Projects(engine).ofAll(foldersIn(history.priced)) : undefined;
  const reporter = new Reporter(history.priced, query.timezone, projects);
  const report = reporter.report(query.by, { ...query, countsHome }, titleOf);
  const limits = history.limits.views(now).filter(({ home }) => countsHome(home));
  if (options.json) {
    printJson({ schema: SCHEMA, ...report, limits, problems: engine.problems() });
    return 0;
  }
  const { usageText, unpricedText } = await import("./table");
  process.stdout.write(
    options.csv ? usageCsv(report.rows, query.by) : usageText(report, query.by, reporter.projectNamer(), limits, now),
  );
  if (report.unpricedModels.length > 0) console.error(unpricedText(report.unpricedModels));
  engine.problems().forEach(warn);
  return 0;
}
