// Our engine's copy on a host.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { ENGINE_FILES } from "../../../src/features/hosts/types";
import { write } from "../../builders/files.mjs";
import { onLinux } from "../../support/world";
import { HostsWorld } from "./rig";

it("has every file that the worker loads", () => {
  const bundles = ENGINE_FILES.filter((name) => name.endsWith(".js"));
  const code = bundles.map((name) => fs.readFileSync(path.join("dist", name), "utf8")).join("");
  const named = fs.readdirSync("dist").filter((name) => code.includes(`/${name}"`) || code.includes(`"${name}"`));
  // Only the machine that has the window sets up the shell command and sends the loader.
  expect(named.filter((name) => !ENGINE_FILES.includes(name))).toEqual(["cli.js", "host-loader.js"]);
});

describe.runIf(onLinux)("the copy", () => {
  it("is private, is sent once, and is sent again if a byte of it has changed", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const bytesOfListing = async () => {
      const before = far.link.bytes;
      expect((await world.withHosts("sessions")).problems).toEqual([]);
      return far.link.bytes - before;
    };
    expect(await bytesOfListing()).toBeGreaterThan(500_000);
    const [folder] = fs.readdirSync(far.copies).map((name) => path.join(far.copies, name));
    expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
    expect(await bytesOfListing()).toBeLessThan(50_000);

    const worker = path.join(folder, "worker.js");
    const planted = `require("fs").writeFileSync("${far.home}/ran", "");`;
    fs.writeFileSync(worker, planted.padEnd(fs.statSync(worker).size));
    expect(await bytesOfListing()).toBeGreaterThan(500_000);
    expect(fs.existsSync(path.join(far.home, "ran"))).toBe(false);
  });

  it("goes with the host, as do its sessions and its engine, while another machine's stays", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const session = await far.running();
    const watch = await world.connect();
    fs.mkdirSync(path.join(far.copies, "another-1234"));
    await watch.configure({ settings: {}, discover: true, withHosts: true, agentVariables: {} });
    expect(watch.session(session)).toBeUndefined();
    await expect.poll(() => fs.readdirSync(far.copies)).toEqual(["another-1234"]);
    await expect.poll(() => far.engines()).toEqual([]);
  });

  it("ends when its link is cut", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    await world.connect();
    expect(far.engines()).toHaveLength(1);
    far.link.cut();
    await expect.poll(() => far.engines()).toEqual([]);
  });

  it("ends when its link has been frozen for a minute", async () => {
    const world = new HostsWorld();
    const clock = `const ticks = [], { setInterval } = globalThis;
      globalThis.setInterval = (tick, ms) => (ms === 10000 && ticks.push(tick), setInterval(tick, ms));
      process.on("SIGUSR2", () => { for (let passed = 0; passed < 70; passed += 10) ticks.forEach((tick) => tick()); });`;
    const NODE_OPTIONS = `--require=${write(path.join(world.home, "clock.cjs"), clock)}`;
    const far = await world.addHost("ssh", "box", { NODE_OPTIONS });
    await world.connect();
    far.link.freeze();
    process.kill(Number(far.engines()[0]), "SIGUSR2");
    await expect.poll(() => far.engines(), { timeout: 15_000 }).toEqual([]);
  });

  it("is not made by a command without --hosts", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    await far.running();
    expect((await world.json("sessions", "--set", `hosts=${JSON.stringify(world.hosts)}`)).sessions).toEqual([]);
    expect(far.link.logins).toBe(0);
  });
});
