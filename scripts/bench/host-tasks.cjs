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
  const api = await vscode.extensions.getExtension("context-ring.context-ring").activate();
  await vscode.commands.executeCommand("contextRing.sessions.focus");
  await delay(5000);
  const seen = new Set();
  api.onDidChangeSessions(({ changed }) => changed.map(({ id }) => seen.add(id)));

  const profiler = new Session();
  profiler.connect();
  await profiler.post("Profiler.enable");
  await profiler.post("Profiler.start");
  await vscode.workspace.getConfiguration("contextRing").update("claude.dirs", [corpus], true);
  while (seen.size < sessions) await delay(500);
  await delay(3000);
  await vscode.commands.executeCommand("contextRing.rescan");
  void vscode.commands.executeCommand("contextRing.goToSession");
  await delay(3000);
  const { profile } = await profiler.post("Profiler.stop");
  if (process.env.KEEP_PROFILE) fs.writeFileSync(process.env.KEEP_PROFILE, JSON.stringify(profile));
  fs.writeFileSync(results, JSON.stringify({ tasksMs: tasksIn(profile, 1) }));
};
