// The `sessions` command, and its filters.
import path from "node:path";
import type { Engine } from "../engine/engine";
import { isLocal, onHost, splitHost } from "../model/hosts";
import { nearest } from "../model/nearest";
import { isCurrent } from "../model/relevance";
import type { Session } from "../model/session";
import { oneLine, plural, sameName } from "../model/text";
import { DAY, isoTime, MINUTE } from "../model/time";
import { expandFolder, isWithin } from "../system/paths";
import { daysFrom } from "./dates";
import { agentIdFrom, type CommonOptions, UsageError } from "./options";
import { colours, print, printJson, SCHEMA, terminalWidth, warn } from "./output";
import { emptyListing } from "./text";

const RECENT = { ms: 7 * DAY, most: 10 };

export interface SessionsOptions {
  all?: boolean;
  live?: boolean;
  cached?: boolean;
  project?: string[];
  agent?: string[];
  since?: string;
  until?: string;
  limit?: number;
}

const localDay = (at: number) => isoTime(at - new Date(at).getTimezoneOffset() * MINUTE).slice(0, 10);

export const isRecent = ({ lastActivityAt }: Session, now: number): boolean =>
  lastActivityAt !== null && now - Date.parse(lastActivityAt) < RECENT.ms;

/** Throws at once if a flag is invalid, before anything is read. */
function filterFrom({ host }: Engine, options: SessionsOptions): (session: Session) => boolean {
  const agents = options.agent?.map((typed) => agentIdFrom(typed, host.agents));
  const { since, until } = daysFrom(options, localDay(Date.now()));
  if (options.project?.some((typed) => typed.trim() === ""))
    throw new UsageError("--project is empty. Give a project's name, or a folder such as . or ~/api.");
  return ({ live, agent, lastActivityAt }) => {
    if ((options.live && !live) || (agents && !agents.includes(agent))) return false;
    if (!since && !until) return true;
    const day = localDay(lastActivityAt ? Date.parse(lastActivityAt) : live ? Date.now() : 0);
    return day >= (since ?? day) && day <= (until ?? day);
  };
}

/** A name is that of a repository or of a session's own folder. A path stands for its project on this machine. */
async function inProjects({ host }: Engine, sessions: Session[], wanted: string[]) {
  // It is given no way to save what it learns, since `--cached` changes nothing.
  const projects = new (await import("../engine/projects")).Projects({
    host,
    steps: { attempt: async () => undefined },
  });
  const projectOf = await projects.ofAll(new Set(sessions.filter(isLocal).flatMap(({ cwd }) => cwd ?? [])));
  const tests = wanted.map(async (typed): Promise<(folder: string) => boolean> => {
    if (!/^(\.\.?|~)($|[\\/])/.test(typed) && !path.isAbsolute(typed)) {
      const wanted = splitHost(typed);
      const names = wanted.path.split(/[\\/]/).filter(Boolean);
      return (folder) => {
        const place = splitHost(folder);
        const end = place.path.split(/[\\/]/).slice(-names.length).join("/");
        return (wanted.host ?? place.host) === place.host && sameName(end, names.join("/"));
      };
    }
    const given = expandFolder(typed, host.userHome);
    const { project } = await projects.locate(given, true);
    return (folder) => path.isAbsolute(folder) && (isWithin(folder, project) || isWithin(folder, given));
  });
  const isWanted = await Promise.all(tests);
  const foldersOf = ({ host, cwd, project }: Session) => {
    if (cwd === null) return [];
    // Another host tells its own project.
    return host === null ? [cwd, projectOf.get(cwd) ?? cwd] : [onHost(host, cwd), project ?? onHost(host, cwd)];
  };
  const found = sessions.filter((session) => isWanted.some((test) => foldersOf(session).some(test)));
  const names =
    found.length > 0 ? [] : [...new Set(sessions.flatMap(foldersOf).map((folder) => path.basename(folder)))];
  return { found, meant: nearest(wanted[0] ?? "", names) };
}

/** What needs the user, what is live, and the last few of this week. */
function briefly(sessions: Session[], now: number): Session[] {
  const recent = sessions.filter((session) => !isCurrent(session) && isRecent(session, now));
  return [...sessions.filter(isCurrent), ...recent.slice(0, RECENT.most)];
}

export async function sessions(engine: Engine, options: CommonOptions & SessionsOptions): Promise<number> {
  const { json, cached, live, all, project, agent, since, until, limit } = options;
  const isWanted = filterFrom(engine, options);
  const listed = await engine.list(cached ? "cached" : live ? "live" : "fresh", { reviews: true });
  const passed = listed.filter(isWanted);
  const { found, meant } = project ? await inProjects(engine, passed, project) : { found: passed, meant: undefined };
  const unread = live ? 0 : engine.unread;
  if (json) {
    printJson({ schema: SCHEMA, sessions: found.slice(0, limit), problems: engine.problems(), unread });
    return 0;
  }

  const [now, isTerminal] = [Date.now(), terminalWidth() !== undefined];
  const shown = isTerminal && !(all || since || until || limit) ? briefly(found, now) : found.slice(0, limit);
  if (shown.length > 0) print((await import("./table")).sessionTable(shown, now));
  else if (found.length > 0) print("No session is live, or was active in the last week.");
  else if (listed.length > 0 && (project || agent || since || until))
    print(`No session matches.${meant ? ` Did you mean --project ${oneLine(meant)}?` : ""}`);
  else if (live) print("No session is live.");
  else if (unread === 0) print(emptyListing(engine.triedFolders));
  if (isTerminal && found.length > shown.length) {
    const more = plural(found.length - shown.length, "more session");
    print(colours.dim(`${more}. ${limit ? "Raise --limit" : "Add --all"} to see more.`));
  }
  if (unread > 0) console.error(`${plural(unread, "transcript")} not read yet. Run without --cached to read all.`);
  warn(engine.problems());
  return 0;
}
