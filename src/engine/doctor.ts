import fs from "node:fs/promises";
import { inspectLock } from "../index/lock";
import type { WatcherState } from "../index/watcher";
import { shortenHome } from "../model/doctor-text";
import { type DoctorReport, errorMessage, type Finding, note, ok, type Problem, trouble } from "../model/problem";
import { oneLine, plural } from "../model/text";
import { duration } from "../model/words";
import { ifMissing } from "../system/errors";
import type { Engine } from "./engine";
import type { Monitor } from "./monitor";

const MAX_PROBLEMS = 40;

/** Where we looked, what we found, and what to do about the rest. It holds no conversation text. */
export async function examine(
  engine: Engine,
  problems: Problem[],
  watcherOf: (monitor: Monitor) => WatcherState | undefined,
): Promise<DoctorReport> {
  const roots = engine.monitors.map(async (monitor) => ({
    title: `${monitor.root.agent.name}: ${monitor.root.dir}`,
    findings: await examineRoot(monitor, watcherOf(monitor)),
  }));
  const sections = [
    { title: "Problems", findings: listProblems(problems) },
    { title: "Folders searched", findings: listPlaces(engine) },
    ...(await Promise.all(roots)),
  ];
  const clean = (text: string) => shortenHome(oneLine(text), engine.host.userHome);
  return {
    sections: sections.map(({ title, findings }) => ({
      title: clean(title),
      findings: findings.map((finding) => ({
        ...finding,
        text: clean(finding.text),
        ...("fix" in finding && { fix: clean(finding.fix) }),
      })),
    })),
  };
}

function listProblems(problems: Problem[]): Finding[] {
  if (problems.length === 0) return [ok("None.")];
  const shown = problems.toSorted((a, b) => Number(b.affectsFigures) - Number(a.affectsFigures)).slice(0, MAX_PROBLEMS);
  const findings = shown.map(({ path, message, fix, affectsFigures }) =>
    (affectsFigures ? trouble : note)(`${path}: ${message}`, fix),
  );
  const rest = problems.length - shown.length;
  return rest > 0 ? [...findings, note(`And ${rest} more.`, "context-ring sessions --json lists them all.")] : findings;
}

function listPlaces({ places, monitors, host }: Engine): Finding[] {
  const findings = places.map(({ agentName, path, found }) =>
    ok(`${agentName}: ${path} ${found ? "was found" : "is not there"}.`),
  );
  const settings = host.agents.map(({ folderSetting }) => `contextRing.${folderSetting}`).join(", ");
  const empty =
    monitors.length === 0
      ? [trouble("No agent folder was found.", `Start an agent, or name its folder in one of ${settings}.`)]
      : [];
  return [...findings, ...empty, ok(`State folder: ${host.stateDir}`)];
}

async function examineRoot(monitor: Monitor, watcher: WatcherState | undefined): Promise<Finding[]> {
  const assembled = [...monitor.sessions.values()];
  const sessions = assembled.map(({ session }) => session);
  const count = (liveness: string) => sessions.filter((session) => session.liveness === liveness).length;
  const stale = sessions.filter((session) => session.stale).length;
  const windowless = sessions.filter(({ context }) => context.tokens !== null && context.window === null);

  const checks = await Promise.allSettled([
    monitor.home.diagnose(assembled.map(({ reading }) => reading)),
    examineIndex(monitor),
    examineLock(monitor),
  ]);
  return [
    ok(
      `${plural(monitor.index.catalog.all().length, "transcript")}, ${plural(sessions.length, "session")}: ${count("alive")} alive, ${count("dead")} ended, ${count("unknown")} unknown.`,
    ),
    ...(stale > 0 ? [note(`${plural(stale, "session")} stale.`, 'Run "Rescan transcripts".')] : []),
    ...[...new Set(windowless.map(({ model }) => model))].map((model) =>
      note(
        `Unknown model ${model}: its sessions show tokens and no percent.`,
        "Give its window in contextRing.contextWindows.",
      ),
    ),
    describeWatcher(watcher),
    ...checks.flatMap((check) =>
      check.status === "fulfilled"
        ? check.value
        : trouble(`A check failed: ${errorMessage(check.reason)}`, "Make what it names readable."),
    ),
  ];
}

function describeWatcher(state: WatcherState | undefined): Finding {
  if (state === undefined) return ok("No watcher runs for a single command. Doctor in the editor shows the editor's.");
  if (state === "failed")
    return note("The watcher has failed; the ten-second check stands in for it.", "See the problem above.");
  return ok(`The watcher is ${state}.`);
}

async function examineIndex({ rescanner: { store } }: Monitor): Promise<Finding[]> {
  const [stat, last] = await Promise.all([fs.stat(store.indexFile).catch(ifMissing), store.lastRescan()]);
  const since = (at: number) => `${duration(Date.now() - at)} ago`;
  const rescan = 'Run "Rescan transcripts", or context-ring rescan.';
  const index = stat
    ? ok(`The index was saved ${since(stat.mtimeMs)}, in ${store.folder}.`)
    : note("No index has been saved yet.", rescan);
  if (!last) return [index, note("No rescan has run yet.", rescan)];
  if (last.error === null) return [index, ok(`The last rescan ran ${since(last.at)}.`)];
  return [
    index,
    trouble(`The last rescan, ${since(last.at)}, failed: ${last.error}`, `Mend the cause. Then: ${rescan}`),
  ];
}

async function examineLock({ rescanner }: Monitor): Promise<Finding[]> {
  const lock = await inspectLock(rescanner.store.folder);
  if (!lock) return [ok("The rescan lock is free.")];
  const holder = lock.pids.length > 0 ? `process ${lock.pids.join(" or ")}` : "an unknown process";
  if (lock.isStale)
    return [note(`The rescan lock was left behind by ${holder}.`, "Nothing: the next rescan takes it over.")];
  return [ok(`The rescan lock is held by ${holder}.`)];
}
