// `statusline install` and `statusline uninstall`: Claude Code's part of `connect`, which asks no question.
import { type CommonOptions, USAGE_ERROR } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import type { BridgeAction } from "../../model/bridge";
import { oneLine } from "../../model/text";
import { carryOut, listOffers } from "./offers";
import { hasInvalidSettings } from "./print";
import { WORDS } from "./words";

export const statusLine =
  (action: BridgeAction) =>
  async (engine: Engine, { json }: CommonOptions): Promise<number> => {
    if (hasInvalidSettings(engine)) return USAGE_ERROR;
    await engine.findRoots();
    const results = [];
    for (const offer of await listOffers(engine, action, ["claude"])) {
      const { outcome, reason } = await carryOut(engine, action, offer);
      const state = `${outcome === "changed" ? "now" : "already"} ${WORDS[action].done}`;
      results.push({ home: offer.home, outcome, message: reason ?? `The status line in ${offer.target} is ${state}.` });
    }
    if (json) printJson({ schema: SCHEMA, homes: results, problems: engine.problems() });
    else {
      for (const { outcome, message } of results) (outcome === "refused" ? console.error : print)(oneLine(message));
      warn(engine.problems());
    }
    if (results.length === 0) console.error("No folder of an agent that has a status line was found.");
    return results.length === 0 || results.some(({ outcome }) => outcome === "refused") ? 1 : 0;
  };
