// Runs inside the extension host, on the sessions that in-host.test.ts lays out.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { setTimeout: delay } = require("node:timers/promises");
const vscode = require("vscode");

const run = (name, ...args) => vscode.commands.executeCommand(`contextRing.${name}`, ...args);

async function until(look) {
  while (!look()) await delay(50);
  return look();
}

describe("Context Ring", () => {
  const extension = vscode.extensions.getExtension("context-ring.context-ring");
  let api;
  let session;

  before(async () => {
    api = await extension.activate();
    session = await until(() => api.sessions.find(({ context }) => context.percent === 50));
  });

  it("registers every command that it declares", async () => {
    const registered = await vscode.commands.getCommands();
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declared.filter((command) => !registered.includes(command)),
      [],
    );
  });

  it("exports sessions that a caller cannot change", () => {
    api.sessions[0].context.percent = 1;
    assert.equal(api.sessions[0].context.percent, 50);
    assert(Object.isFrozen(api));
  });

  it("announces a change to them", async () => {
    const changes = [];
    const listening = api.onDidChangeSessions(({ changed }) => changes.push(...changed));
    fs.appendFileSync(session.transcript, `${JSON.stringify({ type: "ai-title", aiTitle: "Renamed" })}\n`);
    assert.equal((await until(() => changes.find(({ title }) => title === "Renamed"))).id, session.id);
    listening.dispose();
  });

  it("rebuilds the index, and then throttles a rescan", async () => {
    assert.deepEqual(
      (await run("rebuildIndex")).roots.map(({ outcome, changed }) => [outcome, changed]),
      [["scanned", 1]],
    );
    assert.equal((await run("rescan")).outcome, "throttled");
  });

  it("copies a session's id", async () => {
    await run("copySessionId", session.key);
    assert.equal(await vscode.env.clipboard.readText(), session.id);
  });

  it("opens a transcript", async () => {
    await run("openTranscript", session.key);
    assert.equal((await until(() => vscode.window.activeTextEditor)).document.uri.fsPath, session.transcript);
  });

  it("opens a panel session's tab in the agent's own extension", async () => {
    const links = await vscode.extensions.getExtension("anthropic.claude-code").activate();
    await run("jump", session.key);
    const { scheme, path, query } = await until(() => links[0]);
    assert.deepEqual([scheme, path, query], [vscode.env.uriScheme, "/open", `session=${session.id}`]);
  });
});
