import type { Engine } from "../../engine/engine";
import type { Root } from "../../engine/root";
import type { BridgeAction, Offer } from "../../model/bridge";
import { errorMessage } from "../../model/problem";
import { isChange } from "./words";

async function offerOf(root: Root, action: BridgeAction): Promise<Offer[]> {
  const connector = await root.home.findConnector?.();
  if (!connector) return [];
  const { agent, dir } = root.folder;
  const { target, gain, cost } = connector;
  const offer = { agent: agent.id, agentName: agent.name, home: dir, target, gain, cost };
  try {
    return [{ ...offer, edits: await connector.plan(action), refusal: null }];
  } catch (error) {
    return [{ ...offer, edits: [], refusal: errorMessage(error) }];
  }
}

/** What connecting or disconnecting would change for these agents or, if none is named, for all. */
export async function listOffers(engine: Engine, action: BridgeAction, agentIds: string[]): Promise<Offer[]> {
  const roots = engine.roots.filter(({ folder }) => agentIds.length === 0 || agentIds.includes(folder.agent.id));
  const offers = (await Promise.all(roots.map((root) => offerOf(root, action)))).flat();
  // OpenCode's folders of data share one folder of plugins.
  return offers.filter((offer, index) => offers.findIndex(({ target }) => target === offer.target) === index);
}

export async function applyOffer(engine: Engine, action: BridgeAction, offer: Offer): Promise<void> {
  if (offer.refusal !== null) throw new Error(offer.refusal);
  const root = engine.roots.find(({ folder }) => folder.agent.id === offer.agent && folder.dir === offer.home);
  const connector = root && (await root.home.findConnector?.());
  if (!connector) throw new Error(`${offer.home} is no longer among the agent folders.`);
  await connector.apply(action, offer.edits);
}

export interface Result {
  outcome: "changed" | "unchanged" | "refused";
  /** Why it was refused. */
  reason?: string;
}

/** Even with nothing to change, connecting restores what the state folder has lost. */
export const carryOut = (engine: Engine, action: BridgeAction, offer: Offer): Promise<Result> =>
  applyOffer(engine, action, offer).then(
    () => ({ outcome: isChange(offer) ? "changed" : "unchanged" }),
    (error) => ({ outcome: "refused", reason: errorMessage(error) }),
  );
