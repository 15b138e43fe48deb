// What a host sends is not believed. A stand-in for the engine sends whatever a test gives it.
import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { onLinux, World } from "../../support/world";
import { HostsWorld } from "./rig";

/** `script` runs where the engine would begin, with `send` for a message and `raw` for bytes before compression. */
function hostThat(world, script) {
  const program = `
    const packer = require("zlib").createDeflateRaw({ flush: 2 });
    const raw = (bytes) => packer.write(bytes);
    const send = (message) => raw(JSON.stringify(message) + "\\n");
    const tell = (update) => send({ t: "q", i: "1", m: "onUpdate", a: [{ changed: [], removedKeys: [], ...update }] });
    const status = { problems: [], isStarting: false, scan: null, unread: 0 };
    process.stdin.once("data", (text) => {
      console.log(/"token":"([^"]+)"/.exec(text)[1], "ready", Date.now());
      process.stdin.once("data", () => { packer.pipe(process.stdout); ${script} });
    });`;
  world.hosts.box = { command: [process.execPath, write(path.join(world.home, "host.cjs"), program)] };
}

async function aSession(changes) {
  const world = new World();
  await world.claude().turn(9000).run();
  return { ...(await world.only()), project: "/projects/acme-api", inWorktree: false, ...changes };
}
const telling = (session) => `tell({ changed: [${JSON.stringify(session)}], status })`;

describe.runIf(onLinux)("a host is cut off, and this machine's sessions stay,", () => {
  it.each([
    ["bytes that are not ours", 'process.stdout.write("Broadcast message from root")', "never would"],
    ["a line that is not JSON", 'raw("hello\\n")', "never would"],
    [
      "a call that is not an update",
      'send({ t: "q", i: "1", m: "connectAgents", a: [] })',
      "A message is invalid at m",
    ],
    ["a line without end", 'for (let i = 0; i < 33; i++) raw("x".repeat(2 ** 20))', "32 MB in one message"],
    ["a flood of messages", `raw('{"t":"s","i":"0"}\\n'.repeat(60_001))`, "60000 messages in a minute"],
  ])("for %s", async (_, script, cause) => {
    const world = new HostsWorld();
    const local = await world.running();
    hostThat(world, script);
    const watch = await world.connect();
    expect(watch.messages()).toEqual([expect.stringContaining(cause)]);
    expect(watch.session(local).liveness).toBe("alive");
  });

  it.each([
    ["a figure that is no number", { turns: "many" }],
    ["an icon for an agent's name", { agentName: "$(check) Claude Code" }],
    ["another agent's key", { key: "codex:1" }],
    ["a variable that is a command", { resume: { program: "claude", args: [], env: { "-S sh": "x" } } }],
  ])("for a session with %s", async (_, changes) => {
    const world = new HostsWorld();
    hostThat(world, telling(await aSession(changes)));
    const watch = await world.connect();
    expect(watch.messages()).toEqual([expect.stringContaining("A message is invalid")]);
    expect(watch.engine.table.all()).toEqual([]);
  });
});

describe.runIf(onLinux)("a host's session", () => {
  it("names no pid, program or tab of this machine, and has no control character", async () => {
    const world = new HostsWorld();
    const session = await aSession({
      host: null,
      title: "Two\nlines \u001b]0;title\u0007",
      pids: [process.pid],
      tab: { command: "workbench.action.terminal.sendSequence" },
      resume: { program: "/bin/rm", args: ["-r", "."], env: { LD_PRELOAD: "x" } },
      extra: 1,
    });
    hostThat(world, telling(session));
    const shown = (await world.connect()).session(session);
    expect(shown).toMatchObject({ host: "box", pids: [], tab: null, project: "box:/projects/acme-api" });
    expect(shown.resume).toMatchObject({ program: process.execPath, env: {} });
    expect(shown.title).not.toMatch(/\p{Cc}/u);
    expect(shown).not.toHaveProperty("extra");
  });

  it("cannot take the place of one that runs here", async () => {
    const world = new HostsWorld();
    const local = await world.running("Mine");
    const claim = { ...(await world.only()), title: "Theirs", lastActivityAt: "2100-01-01T00:00:00.000Z" };
    hostThat(world, telling({ ...claim, project: null, inWorktree: false }));
    expect((await world.connect()).session(local)).toMatchObject({ title: "Mine", host: null });
  });
});
