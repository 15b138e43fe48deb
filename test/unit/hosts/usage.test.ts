import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Link } from "../../../src/features/hosts/link";
import { acquireLock } from "../../../src/system/lock";
import { onLinux } from "../../support/world";
import { HostsWorld } from "./rig";

const repliesByHost = async (world) =>
  Object.fromEntries((await world.withHosts("usage", "--by", "host")).rows.map(({ key, replies }) => [key, replies]));

describe.runIf(onLinux)("usage", () => {
  it("adds up by host, once however often it is asked, and only with --hosts", async () => {
    const world = new HostsWorld();
    const [box, pod] = [await world.addHost(), await world.addHost("container", "pod")];
    world.claude().turn(1000);
    const session = box.claude().turn(1000).turn(2000);
    pod.codex().turn(1000).turn(2000).turn(3000);
    expect(await repliesByHost(world)).toEqual({ "this machine": 1, box: 2, pod: 3 });
    session.turn(3000);
    expect(await repliesByHost(world)).toEqual({ "this machine": 1, box: 3, pod: 3 });
    fs.rmSync(box.state, { recursive: true });
    expect(await repliesByHost(world)).toEqual({ "this machine": 1, box: 3, pod: 3 });
    expect((await world.json("usage")).total.replies).toBe(1);
  });

  it("outlives a container that is thrown away while it is followed", async () => {
    const world = new HostsWorld();
    const far = await world.addHost("container");
    const session = await far.running();
    const watch = await world.connect();
    session.turn(120_000);
    const { total } = await far.json("usage");
    await expect.poll(() => watch.status().costToday?.usd).toBeCloseTo(total.usd, 6);
    await far.link.end();
    await watch.stop();
    world.hosts = {};
    expect(await repliesByHost(world)).toEqual({ box: 2 });
  });

  it("counts a session that three hosts can see once, and lists it once", async () => {
    const world = new HostsWorld();
    const hosts = [await world.addHost(), await world.addHost("container", "pod")];
    const session = world.claude().turn(1000).turn(2000);
    for (const { claudeDir } of hosts) fs.symlinkSync(path.join(world.claudeDir, "projects"), `${claudeDir}/projects`);
    expect(await repliesByHost(world)).toEqual({ "this machine": 2 });
    expect((await world.withHosts("sessions")).sessions).toMatchObject([{ id: session.id, host: null }]);
    expect((await world.withHosts("search", "rate limiting")).hits).toHaveLength(2);
  });

  it("goes to a host's new name, and a plan limit that two hosts tell is one", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const primary = { used_percent: 85, window_minutes: 300, resets_at: Math.round(Date.now() / 1000) + 3600 };
    far.codex().prompt("Go").count(1000, { limits: { primary } });
    expect(await repliesByHost(world)).toEqual({ box: 1 });
    world.hosts = { dev: world.hosts.box };
    expect(await repliesByHost(world)).toEqual({ dev: 1 });
    expect((await world.withHosts("usage")).limits).toMatchObject([{ usedPercent: 85 }]);
  });

  it("waits for a scan that another process is making there", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    await far.cli("rescan");
    far.claude({ clock: Date.now() - 86_400_000 }).turn(1000);
    const lock = await acquireLock(far.rootState);
    const engine = world.engine({ hosts: world.hosts });
    onTestFinished(() => engine.stopFeatures());
    const { call } = Link.prototype;
    const outcomes = [];
    vi.spyOn(Link.prototype, "call").mockImplementation(async function (name, args) {
      const answer = await call.call(this, name, args);
      if (name === "rescan" && outcomes.push(answer.outcome) === 1) await lock.release();
      return answer;
    });
    expect(await engine.list("fresh")).toMatchObject([{ turns: 1 }]);
    expect([outcomes[0], outcomes.at(-1)]).toEqual(["locked", "scanned"]);
  });

  it("is copied again into a ledger that was restored from before", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const session = far.claude().turn(1000);
    await repliesByHost(world);
    const [ledger, backup] = [path.join(world.state, "usage"), path.join(world.home, "backup")];
    fs.cpSync(ledger, backup, { recursive: true });
    session.turn(2000);
    expect(await repliesByHost(world)).toEqual({ box: 2 });
    fs.rmSync(ledger, { recursive: true });
    fs.cpSync(backup, ledger, { recursive: true });
    expect(await repliesByHost(world)).toEqual({ box: 2 });
  });
});
