import { type CommonOptions, USAGE_ERROR } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { type BridgeAction, type BridgePlan, NO_BRIDGE_HOME } from "../../model/bridge";
import { errorMessage } from "../../model/problem";
import { oneLine } from "../../model/text";
import { applyStatusLine, planStatusLine } from "./bridges";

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
