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
  const titled = (text) => until(() => api.sessions.find(({ title }) => title === text));

  before(async () => {
    api = await extension.activate();
    session = await until(() => api.sessions.find(({ context }) => context.percent === 50));
    await until(() => api.sessions.length === 3);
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
    const context = () => api.sessions.find(({ key }) => key === session.key).context;
    context().percent = 1;
    assert.equal(context().percent, 50);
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
      [["scanned", 3]],
    );
    assert.equal((await run("rescan")).outcome, "throttled");
  });

  it("copies a session's id", async () => {
    await run("copySessionId", session.key);
    assert.equal(await vscode.env.clipboard.readText(), session.id);
  });

  it("opens a transcript in a view that other extensions cannot write through", async () => {
    await run("openTranscript", session.key);
    const { document } = await until(() => vscode.window.activeTextEditor);
    assert.equal(document.getText(), fs.readFileSync(session.transcript, "utf8"));
    assert.notEqual(document.uri.fsPath, session.transcript);
    await assert.rejects(async () => vscode.workspace.fs.writeFile(document.uri, Buffer.from("x")));
    await assert.rejects(async () => vscode.workspace.fs.delete(document.uri));
  });

  it("loses no session when several are protected, or unprotected, at once", async () => {
    const listed = () => vscode.workspace.getConfiguration("contextRing").get("protected");
    const { sessions } = api;
    await Promise.all(sessions.map(({ key }) => run("protect", key)));
    assert.deepEqual(
      listed(),
      sessions.map(({ id }) => id),
    );
    await Promise.all(sessions.slice(1).map(({ key }) => run("unprotect", key)));
    assert.deepEqual(listed(), [sessions[0].id]);
  });

  it("resumes once for two requests, in a terminal that other extensions do not type into", async function () {
    // On a desktop, the name would find the user's real agent.
    if (!process.env.SUITE_HAS_STAND_IN_AGENT) this.skip();
    const { key } = await titled("Ended");
    await Promise.all([run("resume", key), run("resume", key)]);
    const options = vscode.window.terminals.map(({ creationOptions }) => creationOptions);
    assert.deepEqual(
      options.map(({ hideFromUser }) => hideFromUser),
      [true],
    );
  });

  it("opens a panel session's tab in the agent's own extension, but only for the first folder itself", async () => {
    const links = await vscode.extensions.getExtension("anthropic.claude-code").activate();
    await run("jump", (await titled("Subfolder")).key);
    await run("jump", session.key);
    const { scheme, path, query } = await until(() => links[0]);
    assert.deepEqual([scheme, path, query], [vscode.env.uriScheme, "/open", `session=${session.id}`]);
    assert.equal(links.length, 1);
  });
});
