import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { thisSystem } from "../../../src/system";
import { CLI, onLinux } from "../../support/world";
import { answer, ask } from "../alerts/rig";
import { HostsWorld } from "./rig";

describe.runIf(onLinux).each(["ssh", "container"])("a host reached by %s", (kind) => {
  it("shows its sessions as it would itself, with no pid of its own, and follows them", async () => {
    const world = new HostsWorld();
    const far = await world.addHost(kind);
    const session = await far.running("Migrate the billing tables");
    const watch = await world.connect();
    expect(watch.messages()).toEqual([]);
    expect(watch.session(session)).toMatchObject({
      host: "box",
      title: "Migrate the billing tables",
      liveness: "alive",
      context: { percent: 50 },
      pids: [],
    });

    ask(session.prompt("Go on"), "psql -f up.sql");
    await expect
      .poll(() => watch.session(session).attention)
      .toMatchObject({ kind: "approval", text: "psql -f up.sql" });
    await watch.stop();
    await expect.poll(() => far.engines()).toEqual([]);
  });

  it.each(["freeze", "cut"])("keeps a wait through a %s in mid-turn, and then catches up", async (fault) => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const world = new HostsWorld();
    const far = await world.addHost(kind);
    const [waiting, working] = [ask(await far.running("Waits")), (await far.running("Works")).status("busy")];
    const local = await world.running();
    const watch = await world.connect();
    const { attention } = watch.session(waiting);
    expect(attention.kind).toBe("approval");

    far.link[fault]();
    working.reply(150_000);
    if (fault === "freeze") await vi.advanceTimersByTimeAsync(30_000);
    await expect.poll(() => watch.session(working).liveness).toBe("unknown");
    expect(watch.session(working)).toMatchObject({ unheardSince: expect.any(String), context: { percent: 50 } });
    expect(watch.session(waiting)).toMatchObject({ liveness: "unknown", attention });
    expect(watch.engine.problems()).toMatchObject([{ code: "host-failed", path: "box", affectsFigures: true }]);
    expect(watch.session(local)).toMatchObject({ liveness: "alive", unheardSince: null });

    far.link.restore();
    await expect.poll(() => watch.session(working)).toMatchObject({ liveness: "alive", context: { percent: 75 } });
    await expect.poll(() => watch.session(waiting)).toMatchObject({ liveness: "alive", unheardSince: null });
    expect(watch.messages()).toEqual([]);
    const told = watch.changes.filter((change) => change.session.id === waiting.id);
    expect(told.filter(({ event }) => event !== "changed").map(({ event }) => event)).toEqual(["added"]);
    expect(new Set(told.map((change) => change.session.attention?.since))).toEqual(new Set([attention.since]));

    answer(waiting);
    await expect.poll(() => watch.session(waiting).attention).toBeNull();
  });
});

describe.runIf(onLinux)("while a host does not answer", () => {
  async function cutOff() {
    const world = new HostsWorld();
    const far = await world.addHost();
    const session = ask(await far.running(), "deploy --token 1234");
    const watch = await world.connect();
    far.link.cut();
    await expect.poll(() => watch.session(session).liveness).toBe("unknown");
    return { world, watch, shown: () => watch.session(session) };
  }

  it("its session is unverified after half an hour, not counting this machine's sleep, and still waits", async () => {
    const { world, watch, shown } = await cutOff();
    world.pass(8 * 3600);
    await watch.recheck();
    expect(shown()).toMatchObject({ live: true, unverified: null });
    vi.spyOn(watch.engine.sleeps, "asOf").mockReturnValue([]);
    await watch.recheck();
    expect(shown()).toMatchObject({ live: false, unverified: {}, attention: { kind: "approval" } });
  });

  it("its text can still be taken off the screen", async () => {
    const { world, watch, shown } = await cutOff();
    expect(JSON.stringify(shown())).toContain("--token");
    await watch.configure({
      ...watch.engine.configuration,
      settings: { hosts: world.hosts, "attention.showText": false },
    });
    expect(JSON.stringify(shown())).not.toContain("--token");
  });

  it("a mistake in its entry does not remove it", async () => {
    const { watch, shown } = await cutOff();
    await watch.configure({ ...watch.engine.configuration, settings: { hosts: { box: { ssh: "box", nod: "/x" } } } });
    expect(shown().attention.kind).toBe("approval");
  });

  /** Its command starts a child, and answers nothing. Returns whether that child runs. */
  function addSilentHost(world) {
    world.hosts.box = { command: ["sh", "-c", 'sleep 600 & echo $! >"$HOME/proxy"; wait'] };
    return () => {
      const pid = fs.readFileSync(path.join(world.home, "proxy"), "utf8").trim();
      return pid !== "" && thisSystem().isRunning(Number(pid));
    };
  }

  it("`status` gives up on it, and ends all that its command started", async () => {
    const world = new HostsWorld();
    const isProxyRunning = addSilentHost(world);
    expect((await world.withHosts("status")).problems).toMatchObject([{ message: "box: It does not answer." }]);
    await expect.poll(isProxyRunning).toBe(false);
  });

  it("Ctrl+C ends all that its command started, too", async () => {
    const world = new HostsWorld();
    const isProxyRunning = addSilentHost(world);
    const args = [CLI, "sessions", "--hosts", "--set", `hosts=${JSON.stringify(world.hosts)}`];
    const child = spawn(process.execPath, args, { env: world.environment });
    await expect.poll(isProxyRunning).toBe(true);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
    await expect.poll(isProxyRunning).toBe(false);
  });
});
