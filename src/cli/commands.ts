// Each command returns its exit code. What only some commands need is imported on use, so that a listing loads little.
import { version } from "../../package.json";
import type { Engine } from "../engine/engine";
import { applyStatusLine, planStatusLine } from "../engine/status-line";
import { type BridgeAction, type BridgePlan, NO_BRIDGE_HOME } from "../model/bridge";
import { doctorText } from "../model/doctor-text";
import { errorMessage, type Problem } from "../model/problem";
import { wasThrottled } from "../model/rescan";
import { oneLine, plural } from "../model/text";
import { rescanSummary } from "../model/words";
import { type CommonOptions, USAGE_ERROR } from "./options";
import { changeLine, emptyListing } from "./text";

export const SCHEMA = 1;

const print = (text: string) => void process.stdout.write(`${text}\n`);
export const printJson = (value: unknown) => print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined));
export const warn = ({ path, message, fix }: Problem) =>
  console.error(`${oneLine(`${path}: ${message}`)}\n  → ${oneLine(fix)}`);

export async function sessions(
  engine: Engine,
  { json, cached }: CommonOptions & { cached?: boolean },
): Promise<number> {
  const found = await engine.list(cached ? "cached" : "fresh");
  const { unread } = engine;
  if (json) printJson({ schema: SCHEMA, sessions: found, problems: engine.problems(), unread });
  else {
    const { sessionTable } = await import("./table");
    if (found.length > 0) print(sessionTable(found, Date.now()));
    else if (unread === 0) print(emptyListing(engine.places));
    if (unread > 0) console.error(`${plural(unread, "transcript")} not read yet. Run without --cached to read all.`);
    engine.problems().forEach(warn);
  }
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

export async function watch(engine: Engine, { json }: CommonOptions): Promise<number> {
  const { LiveEngine } = await import("../engine/live-engine");
  let known = new Set<string>();
  let hasStarted = false;
  const running = new LiveEngine(engine, {
    onChanges(changes) {
      for (const change of changes) print(json ? JSON.stringify(change) : changeLine(change, Date.now()));
    },
    onStatus({ problems, isStarting, places, unread }) {
      if (!isStarting && !hasStarted) {
        if (unread > 0)
          console.error(`${plural(unread, "transcript")} not read yet. Run context-ring rescan to read all.`);
        else if (!json && engine.table.all().length === 0) print(emptyListing(places));
      }
      hasStarted ||= !isStarting;
      const keyOf = ({ path, message }: Problem) => `${path} ${message}`;
      problems.filter((problem) => !known.has(keyOf(problem))).forEach(warn);
      known = new Set(problems.map(keyOf));
    },
  });
  const interrupted = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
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

type BridgeResult = { home: string; outcome: "changed" | "unchanged" | "refused"; message: string };

async function carryOut(engine: Engine, action: BridgeAction, plan: BridgePlan): Promise<BridgeResult> {
  const { home } = plan;
  if ("refusal" in plan) return { home, outcome: "refused", message: plan.refusal };
  try {
    await applyStatusLine(engine, action, home, plan.edit);
  } catch (error) {
    return { home, outcome: "refused", message: errorMessage(error) };
  }
  const { file, before, after } = plan.edit;
  const state = action === "install" ? "connected" : "disconnected";
  return before === after
    ? { home, outcome: "unchanged", message: `The status line in ${file} is already ${state}.` }
    : { home, outcome: "changed", message: `The status line in ${file} is now ${state}.` };
}

export const statusLine =
  (action: BridgeAction) =>
  async (engine: Engine, { json }: CommonOptions): Promise<number> => {
    // An invalid setting takes its default, which here could mean editing another folder's file.
    if (engine.settingProblems.length > 0) {
      engine.settingProblems.forEach(warn);
      return USAGE_ERROR;
    }
    await engine.findRoots();
    const results: BridgeResult[] = [];
    for (const plan of await planStatusLine(engine, action)) results.push(await carryOut(engine, action, plan));
    if (json) printJson({ schema: SCHEMA, homes: results, problems: engine.problems() });
    else {
      for (const { outcome, message } of results) (outcome === "refused" ? console.error : print)(oneLine(message));
      engine.problems().forEach(warn);
    }
    if (results.length === 0) console.error(NO_BRIDGE_HOME);
    return results.length === 0 || results.some(({ outcome }) => outcome === "refused") ? 1 : 0;
  };
