import { agentIdFrom, type CommonOptions, USAGE_ERROR } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import type { BridgeAction, Offer } from "../../model/bridge";
import { oneLine } from "../../model/text";
import { carryOut, listOffers, type Result } from "./offers";
import { changedEdits, describe, isChange, NOTHING_TO_CONNECT, WORDS } from "./words";

type Outcome = Result | { outcome: "declined"; reason?: undefined };

/** An invalid setting takes its default, which here could mean editing another folder's file. */
export function hasInvalidSettings({ settingProblems }: Engine): boolean {
  warn(settingProblems);
  return settingProblems.length > 0;
}

/** The end of the input is a no. */
async function agrees(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await new Promise<string>((resolve) =>
    terminal.on("close", () => resolve("")).question(`${question} [y/N] `, resolve),
  );
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function summaryOf(action: BridgeAction, { outcome, reason }: Outcome): string {
  const { done } = WORDS[action];
  return (
    reason ??
    { changed: `Now ${done}.`, unchanged: `Already ${done}.`, declined: "Left as it is.", refused: "" }[outcome]
  );
}

export const connectAgents =
  (action: BridgeAction) =>
  async (engine: Engine, { args, json, yes }: CommonOptions & { args: string[]; yes?: boolean }): Promise<number> => {
    if (hasInvalidSettings(engine)) return USAGE_ERROR;
    const ids = args.map((typed) => agentIdFrom(typed, engine.host.agents));
    await engine.findRoots();
    const offers = await listOffers(engine, action, ids);
    const canAsk = !json && process.stdin.isTTY;

    async function decide(offer: Offer): Promise<Outcome> {
      const needsConsent = action === "install" && !yes && isChange(offer);
      const isAgreed = !needsConsent || (canAsk && (await agrees(`  Connect ${offer.agentName}?`)));
      return isAgreed ? carryOut(engine, action, offer) : { outcome: "declined" };
    }

    const results = [];
    for (const offer of offers) {
      const { agent, agentName, home, gain, cost } = offer;
      if (!json) print(oneLine(`${agentName}: ${home}`));
      if (!json && isChange(offer)) for (const line of describe(action, offer)) print(`  ${oneLine(line)}`);
      const result = await decide(offer);
      const [files, message] = [changedEdits(offer).map(({ file }) => file), summaryOf(action, result)];
      if (!json) print(`  ${oneLine(message)}\n`);
      results.push({ agent, home, gain, cost, files, outcome: result.outcome, message });
    }
    if (json) printJson({ schema: SCHEMA, homes: results, problems: engine.problems() });
    else warn(engine.problems());

    const outcomes = results.map(({ outcome }) => outcome);
    const wasNotAsked = !canAsk && outcomes.includes("declined");
    if (wasNotAsked) console.error("Nothing was changed. Run this in a terminal, or add --yes.");
    if (results.length === 0) console.error(NOTHING_TO_CONNECT);
    return results.length === 0 || wasNotAsked || outcomes.includes("refused") ? 1 : 0;
  };
