// Runs inside the extension host. It profiles the host while a large history loads and is used.
const fs = require("node:fs");
const { Session } = require("node:inspector/promises");
const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");

/** The CPU time of each stretch between two idle moments in which the extension's code ran. */
function tasksIn({ nodes, samples }, intervalMs) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ours = new Set();
  const visit = ({ id, callFrame, children = [] }, isOurs) => {
    if (isOurs || callFrame.url.includes("context-ring.context-ring")) ours.add(id);
    for (const child of children) visit(byId.get(child), ours.has(id));
  };
  visit(nodes[0], false);
  const tasks = [[]];
  for (const id of samples) {
    if (byId.get(id).callFrame.functionName === "(idle)") tasks.push([]);
    else tasks.at(-1).push(id);
  }
  return tasks.filter((task) => task.some((id) => ours.has(id))).map((task) => task.length * intervalMs);
}

exports.run = async () => {
  const { corpus, results, sessions } = JSON.parse(process.env.BENCH);
  const settings = vscode.workspace.getConfiguration("contextRing");
  // The first edit of the settings starts the JSON extension.
  await settings.update("claude.dirs", [], true);
  await delay(15_000);
  const extension = vscode.extensions.getExtension("context-ring.context-ring");
  if (extension.isActive) throw new Error("It was activated before it could be timed.");
  const startedAt = performance.now();
  const api = await extension.activate();
  const activationMs = performance.now() - startedAt;
  await vscode.commands.executeCommand("contextRing.sessions.focus");
  await delay(5000);
  const seen = new Set();
  api.onDidChangeSessions(({ changed }) => changed.map(({ id }) => seen.add(id)));

  const profiler = new Session();
  profiler.connect();
  await profiler.post("Profiler.enable");
  await profiler.post("Profiler.start");
  await settings.update("claude.dirs", [corpus], true);
  while (seen.size < sessions) await delay(500);
  await delay(3000);
  await vscode.commands.executeCommand("contextRing.rescan");
  void vscode.commands.executeCommand("contextRing.goToSession");
  await delay(3000);
  const { profile } = await profiler.post("Profiler.stop");
  fs.writeFileSync(results, JSON.stringify({ activationMs, tasksMs: tasksIn(profile, 1) }));
};
