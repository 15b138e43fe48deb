import type { CommonOptions } from "../../cli/options";
import { print, printJson, SCHEMA } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { needsUser } from "../../model/relevance";
import { costCell } from "../../model/usage-words";
import { type HomeFilter, homeFilter, limitsIn } from "../usage/homes";
import { Usage } from "../usage/usage";
import { formattedLine, usualLine } from "./line";

/** The same figure as that of `usage --since today`. */
async function costToday(usage: Usage, countsHome: HomeFilter, now: number): Promise<string> {
  const [{ Reporter }] = await Promise.all([import("../usage/report"), usage.readAll()]);
  const reporter = new Reporter(usage.priced);
  const today = reporter.calendar.dayOf(now);
  return costCell(reporter.totalOf(reporter.select({ since: today, until: today, countsHome })).total);
}

export async function status(engine: Engine, options: CommonOptions & { format?: string }): Promise<number> {
  const { json, format } = options;
  const usage = engine.feature(Usage);
  // Today's cost includes sessions that have ended, which a listing of the live ones may not read.
  const showsToday = format?.includes("{today}");
  const [listed] = await Promise.all([
    engine.list(showsToday ? "recent" : "live", { reviews: json }),
    usage.readLimits(),
  ]);
  const sessions = listed.filter((session) => session.live || needsUser(session));
  const [countsHome, now] = [homeFilter(engine, options), Date.now()];
  const limits = limitsIn(usage, countsHome, now).sort((a, b) => b.usedPercent - a.usedPercent);
  const standings = { sessions, limits, today: showsToday ? await costToday(usage, countsHome, now) : "" };

  const text = format === undefined ? usualLine(standings) : formattedLine(format, standings);
  const problems = engine.problems();
  const counts = { live: sessions.filter(({ live }) => live).length, needUser: sessions.filter(needsUser).length };
  if (json) printJson({ schema: SCHEMA, text, ...counts, session: sessions[0] ?? null, limits, problems });
  else print(problems.some(({ affectsFigures }) => affectsFigures) ? `${text} (!)` : text);
  return 0;
}
