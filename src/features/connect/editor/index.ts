import path from "node:path";
import * as vscode from "vscode";
import type { BridgeAction, ConnectCalls, Offer } from "../../../model/bridge";
import { errorMessage } from "../../../model/problem";
import { oneLine } from "../../../model/text";
import { registerCommands, type Services } from "../../../ui/commands";
import type { Documents } from "../../../ui/documents";
import { asIconText, asNotification } from "../../../ui/escape";
import { changedEdits, describe, isChange, NOTHING_TO_CONNECT, WORDS } from "../words";

const SHOW_CHANGES = "Show changes";
const SKIP = "Skip";

const namesOf = (offers: Offer[]) =>
  new Intl.ListFormat("en").format(new Set(offers.map(({ agentName }) => agentName)));

async function choose(action: BridgeAction, offers: Offer[]): Promise<Offer[]> {
  if (offers.length === 1) return offers;
  const items = offers.map((offer) => ({
    label: offer.agentName,
    description: asIconText(offer.home),
    detail: asIconText(offer.refusal ?? offer.gain),
    picked: offer.refusal === null,
    offer,
  }));
  const placeHolder = `${WORDS[action].verb} which agents? The next step says what changes.`;
  return (
    (await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder }))?.map(({ offer }) => offer) ?? []
  );
}

let diffsShown = 0;

/** A dialog would stop the diffs from being scrolled, and a message would go away unanswered. A quick pick does neither. */
async function askBesideDiffs(documents: Documents, offer: Offer, question: string, replies: string[]) {
  const shown = new Set<string>();
  for (const { file, before, after } of changedEdits(offer)) {
    const [folder, name] = [++diffsShown, path.basename(file)];
    const current = documents.put(`${folder}/current/${name}`, before ?? "");
    const proposed = documents.put(`${folder}/proposed/${name}`, after ?? "");
    shown.add(proposed.toString());
    await vscode.commands.executeCommand("vscode.diff", current, proposed, `${name}: proposed change`, {
      preview: false,
    });
  }
  const answer = await vscode.window.showQuickPick([...replies, "Cancel"], {
    placeHolder: question,
    ignoreFocusOut: true,
  });
  const isOurs = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputTextDiff && shown.has(input.modified.toString());
  await vscode.window.tabGroups.close(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(isOurs));
  return answer;
}

/** One agent at a time: a dialog has no room for more, and shows no scroll bar. Cancel leaves out the rest too. */
async function agreedAmong(documents: Documents, action: BridgeAction, offers: Offer[]): Promise<Offer[]> {
  const { verb } = WORDS[action];
  const agreed: Offer[] = [];
  for (const [index, offer] of offers.entries()) {
    const question = `${verb} ${offer.agentName}?${offers.length > 1 ? ` (${index + 1} of ${offers.length})` : ""}`;
    const undoing = action === "install" ? ['"Disconnect agents" undoes this.'] : [];
    const options = { modal: true, detail: [...describe(action, offer), ...undoing].map(oneLine).join("\n\n") };
    const replies = index < offers.length - 1 ? [verb, SKIP] : [verb];
    let answer = await vscode.window.showInformationMessage(question, options, ...replies, SHOW_CHANGES);
    if (answer === SHOW_CHANGES) answer = await askBesideDiffs(documents, offer, question, replies);
    if (answer === verb) agreed.push(offer);
    else if (answer !== SKIP) break;
  }
  return agreed;
}

async function changeAgents({ backend, documents }: Services, action: BridgeAction, agentIds: string[] = []) {
  const calls = () => backend.callsOf<ConnectCalls>();
  const offers = await calls().listOffers(action, agentIds);
  if (offers.length === 0) throw new Error(NOTHING_TO_CONNECT);
  const open = offers.filter((offer) => isChange(offer) || offer.refusal !== null);
  const chosen = open.length > 0 ? await choose(action, open) : [];
  const changes = await agreedAmong(documents, action, chosen.filter(isChange));
  const wanted = [...changes, ...chosen.filter((offer) => !isChange(offer))];
  if (open.length > 0 && wanted.length === 0) return;

  const failures = new Map<Offer, string>();
  // Even with nothing to change, connecting restores what the state folder has lost.
  for (const offer of offers.filter((one) => wanted.includes(one) || !open.includes(one)))
    await calls()
      .applyOffer(action, offer)
      .catch((error) => failures.set(offer, errorMessage(error)));
  const done = (open.length > 0 ? changes : offers).filter((offer) => !failures.has(offer));
  const summary = `${open.length > 0 ? "Now" : "Already"} ${WORDS[action].done}: ${namesOf(done)}.`;
  if (done.length > 0) void vscode.window.showInformationMessage(asNotification(summary));
  if (failures.size > 0) throw new Error([...failures.values()].join(" "));
}

export const registerConnect = (services: Services): vscode.Disposable =>
  registerCommands(services.backend, {
    connectAgents: () => changeAgents(services, "install"),
    disconnectAgents: () => changeAgents(services, "uninstall"),
    connectStatusLine: () => changeAgents(services, "install", ["claude"]),
    disconnectStatusLine: () => changeAgents(services, "uninstall", ["claude"]),
  });
