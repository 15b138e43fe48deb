// Each command returns its exit code. What only some commands need is imported on use, so that a listing loads little.

import { version } from "../../package.json";
import type { Engine } from "../engine/engine";
import type { Follower, LiveEngine } from "../engine/live-engine";
import { doctorText } from "../model/doctor-text";
import type { Problem } from "../model/problem";
import { needsUser } from "../model/relevance";
import { wasThrottled } from "../model/rescan";
import { oneLine, plural } from "../model/text";
import { rescanSummary } from "../model/words";
import type { CommonOptions } from "./options";
import { print, printJson, SCHEMA, warn } from "./output";
import { changeLine, emptyListing, statusLineOf } from "./text";

export async function sessions(
  engine: Engine,
  { json, cached, live }: CommonOptions & { cached?: boolean; live?: boolean },
): Promise<number> {
  const all = await engine.list(cached ? "cached" : live ? "live" : "fresh", { reviews: json });
  const found = all.filter((session) => session.live || !live);
  const unread = live ? 0 : engine.unread;
  if (json) printJson({ schema: SCHEMA, sessions: found, problems: engine.problems(), unread });
  else {
    const { sessionTable } = await import("./table");
    if (found.length > 0) print(sessionTable(found, Date.now()));
    else if (live) print("No session is live.");
    else if (unread === 0) print(emptyListing(engine.triedFolders));
    if (unread > 0) console.error(`${plural(unread, "transcript")} not read yet. Run without --cached to read all.`);
    engine.problems().forEach(warn);
  }
  return 0;
}

export async function status(engine: Engine, { json }: CommonOptions): Promise<number> {
  const current = await engine.list("live", { reviews: json });
  const [text, problems] = [statusLineOf(current), engine.problems()];
  const counts = { live: current.filter(({ live }) => live).length, needUser: current.filter(needsUser).length };
  if (json) printJson({ schema: SCHEMA, text, ...counts, session: current[0] ?? null, problems });
  else print(problems.some(({ affectsFigures }) => affectsFigures) ? `${text} (!)` : text);
  return 0;
}

export async function rescan(engine: Engine, { json, force }: CommonOptions & { force?: boolean }): Promise<number> {
  const result = await engine.rescan(force ? "force" : "throttled");
  if (json) printJson({ ...result, problems: engine.problems() });
  else {
    print(oneLine(rescanSummary(result, Date.now())) + (wasThrottled(result) ? " Use --force to rescan now." : ""));
    engine.problems().forEach(warn);
  }
  return result.outcome === "failed" ? 1 : 0;
}

export async function watch(
  engine: Engine,
  { json }: CommonOptions,
  followerOf?: (live: LiveEngine) => Follower,
): Promise<number> {
  const { LiveEngine } = await import("../engine/live-engine");
  let known = new Set<string>();
  let hasStarted = false;
  const running = new LiveEngine(engine, {
    onChanges(changes) {
      for (const change of changes) print(json ? JSON.stringify(change) : changeLine(change, Date.now()));
    },
    onStatus({ problems, isStarting, triedFolders, unread }) {
      if (!isStarting && !hasStarted) {
        if (unread > 0)
          console.error(`${plural(unread, "transcript")} not read yet. Run context-ring rescan to read all.`);
        else if (!json && engine.table.all().length === 0) print(emptyListing(triedFolders));
      }
      hasStarted ||= !isStarting;
      const keyOf = ({ path, message }: Problem) => `${path} ${message}`;
      problems.filter((problem) => !known.has(keyOf(problem))).forEach(warn);
      known = new Set(problems.map(keyOf));
    },
  });
  if (followerOf) running.followers.push(followerOf(running));
  const interrupted = new Promise((resolve) =>
    process.on("SIGINT", resolve).on("SIGTERM", resolve).on("SIGHUP", resolve),
  );
  await running.start();
  await interrupted;
  await running.stop();
  // A scan may still be under way. It has given up the lock, and there is no reason to wait for it.
  return process.exit(0);
}

export async function doctor(engine: Engine, { json }: CommonOptions): Promise<number> {
  const { examine } = await import("../engine/doctor");
  await engine.list("unsaved");
  const report = await examine(engine, engine.problems(), () => undefined);
  if (json) printJson({ schema: SCHEMA, version, ...report });
  else process.stdout.write(doctorText(report, version));
  return 0;
}
