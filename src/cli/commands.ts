// Each command returns its exit code. What only some commands need is imported on use, so that a listing loads little.

import { version } from "../../package.json";
import type { Engine } from "../engine/engine";
import type { Follower, LiveEngine } from "../engine/live-engine";
import { doctorText } from "../model/doctor-text";
import type { Problem } from "../model/problem";
import { wasThrottled } from "../model/rescan";
import { oneLine, plural } from "../model/text";
import { rescanSummary } from "../model/words";
import type { CliEngine } from "./cli-engine";
import { describeSources } from "./configuration";
import type { CommonOptions } from "./options";
import { print, printJson, SCHEMA, terminalWidth, toJson, warn } from "./output";
import { changeLine, emptyListing } from "./text";

export async function rescan(engine: Engine, { json, force }: CommonOptions & { force?: boolean }): Promise<number> {
  const result = await engine.rescan(force ? "force" : "throttled");
  if (json) printJson({ ...result, problems: engine.problems() });
  else {
    print(oneLine(rescanSummary(result, Date.now())) + (wasThrottled(result) ? " Use --force to rescan now." : ""));
    warn(engine.problems());
  }
  return result.outcome === "failed" ? 1 : 0;
}

export async function watch(
  engine: Engine,
  { json }: CommonOptions,
  followerOf?: (live: LiveEngine) => Follower,
): Promise<number> {
  const { LiveEngine } = await import("../engine/live-engine");
  const fit = terminalWidth() ? (await import("./layout")).fitLine : String;
  let known = new Set<string>();
  let hasStarted = false;
  const running = new LiveEngine(engine, {
    onChanges(changes) {
      for (const change of changes) print(json ? toJson(change) : fit(changeLine(change, Date.now()), terminalWidth()));
    },
    onStatus({ problems, isStarting, triedFolders, unread }) {
      if (!isStarting && !hasStarted) {
        if (unread > 0)
          console.error(`${plural(unread, "transcript")} not read yet. Run context-ring rescan to read all.`);
        else if (!json && engine.table.all().length === 0) print(emptyListing(triedFolders));
      }
      hasStarted ||= !isStarting;
      const keyOf = ({ path, message }: Problem) => `${path} ${message}`;
      warn(problems.filter((problem) => !known.has(keyOf(problem))));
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

export async function doctor(engine: CliEngine, options: CommonOptions): Promise<number> {
  const { examine } = await import("../engine/doctor");
  await engine.list("unsaved");
  const report = await examine(engine, engine.problems(), () => undefined);
  report.sections.push(describeSources(options, engine.sources, engine.host.userHome));
  if (options.json) printJson({ schema: SCHEMA, version, ...report });
  else {
    const { wrapLine } = await import("./layout");
    const lines = doctorText(report, version).trimEnd().split("\n");
    // A finding's text begins after its level.
    print(lines.flatMap((line) => wrapLine(line, terminalWidth(), line.startsWith(" ") ? 11 : 0)).join("\n"));
  }
  return 0;
}
