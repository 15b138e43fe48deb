import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { onLinux, World } from "../../support/world";

const active = (...activeFlags) => ({ type: "active", activeFlags });

async function threadInCall(world) {
  const thread = await world.codex().run();
  return thread.prompt("Clean up").call("exec_command", { cmd: "rm -r out", sandbox_permissions: "require_escalated" });
}

/** Resolves to the messages that it receives. With no status it never answers a read. */
async function startServer(world, status?) {
  const received = [];
  const server = http.createServer();
  const sockets = new WebSocketServer({ server }).on("connection", (socket) =>
    socket.on("message", (data) => {
      const { id, method } = received[received.push(JSON.parse(data)) - 1];
      const send = (message) => socket.send(JSON.stringify(message));
      if (method === "initialize") send({ id, result: {} });
      if (method !== "thread/read" || !status) return;
      // The server's own requests are numbered apart from ours.
      send({ id, method: "item/commandExecution/requestApproval", params: {} });
      send({ id, result: { thread: { status } } });
    }),
  );
  const [target, folder] = [path.join(world.home, "socket"), path.join(world.codexDir, "app-server-control")];
  await once(server.listen(target), "listening");
  fs.mkdirSync(folder);
  fs.symlinkSync(target, path.join(folder, "app-server-control.sock"));
  onTestFinished(() => {
    for (const client of sockets.clients) client.terminate();
    server.close();
  });
  return received;
}

const ASKING = { "codex.askServer": true };
const PROBABLY = { activity: "working", activityDetail: "probably awaiting approval", attention: null };

describe.runIf(onLinux)("a Codex thread with an open call", () => {
  it.each([
    [active("waitingOnApproval"), { activity: "waiting", attention: { kind: "approval", text: "rm -r out" } }],
    [active(), { activity: "working", activityDetail: null, attention: null }],
    [{ type: "notLoaded" }, PROBABLY],
  ])("whose server says %j", async (status, expected) => {
    const world = new World();
    await threadInCall(world);
    const received = await startServer(world, status);
    expect(await world.only(ASKING)).toMatchObject(expected);
    expect(new Set(received.map(({ method }) => method))).toEqual(
      new Set(["initialize", "initialized", "thread/read"]),
    );
  });

  it("has its server asked from connect until disconnect", async () => {
    const world = new World();
    await threadInCall(world);
    await startServer(world, active("waitingOnApproval"));
    await world.cli("connect", "codex", "--yes");
    expect((await world.only()).activity).toBe("waiting");
    await world.cli("disconnect", "codex");
    expect(await world.only()).toMatchObject(PROBABLY);
  });

  it("is probably awaiting approval if no server runs, which is no problem", async () => {
    const world = new World();
    await threadInCall(world);
    expect(await world.list(ASKING)).toMatchObject({ sessions: [PROBABLY], problems: [] });
  });

  it("is listed, with the problem, if the server does not answer", async () => {
    const world = new World();
    await threadInCall(world);
    await startServer(world);
    expect(await world.list(ASKING)).toMatchObject({
      sessions: [PROBABLY],
      problems: [{ message: expect.stringContaining("gave no answer") }],
    });
  });

  it("is not asked about by default, since that changes the server", async () => {
    const world = new World();
    await threadInCall(world);
    const received = await startServer(world, active("waitingOnApproval"));
    expect(await world.only()).toMatchObject(PROBABLY);
    expect(received).toEqual([]);
  });
});
