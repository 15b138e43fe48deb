import fs from "node:fs/promises";
import type { SessionReading } from "../model/compose";
import { shortenHome } from "../model/doctor-text";
import { type DoctorReport, errorMessage, type Finding, note, ok, type Problem, trouble } from "../model/problem";
import { oneLine, plural } from "../model/text";
import { duration } from "../model/words";
import { ifMissing } from "../system/errors";
import { inspectLock } from "../system/lock";
import type { WatcherState } from "../transcripts/watcher";
import type { Engine } from "./engine";
import type { Root } from "./root";

const MAX_PROBLEMS = 40;
const MAX_GUESSES = 5;

/** Where we looked, what we found, and what to do about the rest. It holds no conversation text. */
export async function examine(
  engine: Engine,
  problems: Problem[],
  watcherOf: (root: Root) => WatcherState | undefined,
): Promise<DoctorReport> {
  const rootSections = engine.roots.map(async (root) => ({
    title: `${root.folder.agent.name}: ${root.folder.dir}`,
    findings: await examineRoot(root, watcherOf(root)),
  }));
  const sections = [
    { title: "Problems", findings: listProblems(problems) },
    { title: "Folders searched", findings: listTriedFolders(engine) },
    ...(await Promise.all(rootSections)),
    ...(await Promise.all(engine.features.map((feature) => feature.diagnose?.() ?? []))).flat(),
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
  return rest > 0 ? [...findings, note(`And ${rest} more.`, 'Mend these first. "Show log" lists more.')] : findings;
}

function listTriedFolders({ triedFolders, roots, host, remotes }: Engine): Finding[] {
  const findings = triedFolders.map(({ agentName, path, found }) =>
    ok(`${agentName}: ${path} ${found ? "was found" : "is not there"}.`),
  );
  const settings = host.agents.map(({ folderSetting }) => `contextRing.${folderSetting}`).join(", ");
  const empty =
    roots.length + remotes.size === 0
      ? [trouble("No agent folder was found.", `Start an agent, or name its folder in one of ${settings}.`)]
      : [];
  return [...findings, ...empty, ok(`State folder: ${host.stateDir}`)];
}

async function examineRoot(root: Root, watcher: WatcherState | undefined): Promise<Finding[]> {
  const { home, catalog, index, publisher } = root;
  const assembled = [...publisher.sessions.values()];
  const sessions = assembled.map(({ session }) => session);
  const count = (liveness: string) => sessions.filter((session) => session.liveness === liveness).length;
  const stale = sessions.filter((session) => session.stale).length;
  const { unreadCount } = index;
  const windowless = sessions.filter(({ context }) => context.tokens !== null && context.window === null);

  const checks = await Promise.allSettled([
    home.diagnose(assembled.map(({ reading }) => reading)),
    examineIndex(root),
    examineLock(root),
  ]);
  return [
    ok(
      `${plural(catalog.size, "transcript")}, ${plural(sessions.length, "session")}: ${count("alive")} alive, ${count("dead")} ended, ${count("unknown")} unknown.`,
    ),
    ...(unreadCount > 0
      ? [note(`${plural(unreadCount, "transcript")} not read yet.`, 'Run "Rescan transcripts".')]
      : []),
    ...(stale > 0 ? [note(`${plural(stale, "session")} stale.`, 'Run "Rescan transcripts".')] : []),
    ...[...new Set(windowless.map(({ model }) => model))].map((model) =>
      note(
        `Unknown model ${model}: its sessions show tokens and no percent.`,
        "Give its window in contextRing.contextWindows.",
      ),
    ),
    ...listGuesses(assembled.map(({ reading }) => reading)),
    describeWatcher(watcher),
    ...checks.flatMap((check) =>
      check.status === "fulfilled"
        ? check.value
        : trouble(`A check failed: ${errorMessage(check.reason)}`, "Make what it names readable."),
    ),
  ];
}

/** One line for each of the versions and models that were used last. */
function listGuesses(readings: SessionReading[]): Finding[] {
  const counts = new Map<string, number>();
  const guessed = readings.filter(({ context }) => context.windowSource === "guess");
  for (const { facts } of guessed.sort((a, b) => (b.facts.lastRecordAt ?? 0) - (a.facts.lastRecordAt ?? 0))) {
    const subject = `${facts.model ?? "an unnamed model"}${facts.version ? ` on version ${facts.version}` : ""}`;
    counts.set(subject, (counts.get(subject) ?? 0) + 1);
  }
  const lines = [...counts].map(([subject, count]) => `${plural(count, "session")} of ${subject}`);
  const rest = lines.length > MAX_GUESSES ? [`${lines.length - MAX_GUESSES} other versions or models`] : [];
  return [...lines.slice(0, MAX_GUESSES), ...rest].map((line) =>
    note(
      `The window is a guess for ${line}.`,
      "Warnings are raised all the same. Each tooltip gives the reason. To be sure, set contextRing.contextWindows.",
    ),
  );
}

function describeWatcher(state: WatcherState | undefined): Finding {
  if (state === undefined) return ok("No watcher runs for a single command. Doctor in the editor shows the editor's.");
  if (state === "failed")
    return note("The watcher has failed; the ten-second check stands in for it.", "See the problem above.");
  if (state === "incomplete")
    return note(
      "The watcher cannot enter every folder; the ten-second check stands in for it.",
      "See the problem above.",
    );
  return ok(`The watcher is ${state}.`);
}

async function examineIndex({ store }: Root): Promise<Finding[]> {
  const [stat, last] = await Promise.all([fs.stat(store.headFile).catch(ifMissing), store.lastRescan()]);
  const since = (at: number) => `${duration(Date.now() - at)} ago`;
  const rescan = 'Run "Rescan transcripts".';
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

async function examineLock({ store }: Root): Promise<Finding[]> {
  const lock = await inspectLock(store.folder);
  if (!lock) return [ok("The rescan lock is free.")];
  const holder = lock.pids.length > 0 ? `process ${lock.pids.join(" or ")}` : "an unknown process";
  if (lock.isStale)
    return [note(`The rescan lock was left behind by ${holder}.`, "Nothing: the next rescan takes it over.")];
  return [ok(`The rescan lock is held by ${holder}.`)];
}
