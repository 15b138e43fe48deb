// The wording that the editor and the CLI share.
import type { BridgeAction, Offer, SettingsEdit } from "../../model/bridge";

export const WORDS = {
  install: { verb: "Connect", done: "connected" },
  uninstall: { verb: "Disconnect", done: "disconnected" },
};

export const NOTHING_TO_CONNECT = "No folder of an agent that has anything to connect was found.";

export const changedEdits = ({ edits }: Offer): SettingsEdit[] => edits.filter(({ before, after }) => before !== after);
export const isChange = (offer: Offer): boolean => changedEdits(offer).length > 0;

const verbOf = ({ before, after }: SettingsEdit) => (before === null ? "Adds" : after === null ? "Removes" : "Edits");

/** What the user is told before agreeing, a line each. */
export function describe(action: BridgeAction, offer: Offer): string[] {
  const changes = changedEdits(offer).map((edit) => `${verbOf(edit)} ${edit.file}`);
  return action === "install" ? [`Gains: ${offer.gain}`, ...changes, `Costs: ${offer.cost}`] : changes;
}
