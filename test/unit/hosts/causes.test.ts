// Each way in which a host cannot be reached has its own cause and remedy.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { write } from "../../builders/files.mjs";
import { makeKey } from "../../builders/hosts.mjs";
import { onLinux } from "../../support/world";
import { HostsWorld } from "./rig";

function program(file, script) {
  fs.chmodSync(write(file, `#!/bin/sh\n${script}\n`), 0o755);
  return file;
}

describe.runIf(onLinux)("a host that cannot be used", () => {
  it.each([
    ["a refused key", ({ link }) => makeKey(`${link.keys}/client`), "It refused the login.", "ssh-add"],
    [
      "an unknown host key",
      ({ link }) => write(`${link.keys}/known`, ""),
      "Its host key is not known.",
      "check the key",
    ],
    ["a changed host key", ({ link }) => makeKey(`${link.keys}/host`), "Its host key has changed.", "find out why"],
    [
      "a missing Node",
      ({ link }) => Object.assign(link.setting, { node: "~/bin/node" }),
      "(~/bin/node is not there)",
      "Install Node 20",
    ],
    [
      "an old Node",
      ({ link, home }) => Object.assign(link.setting, { node: program(`${home}/node`, "echo v18.19.0") }),
      "v18.19.0",
      "Install Node 20",
    ],
    [
      "a login that prints a menu and exits",
      ({ link }) => link.onLogin("echo 'Choose a server: '; exit 1"),
      "Its login gave no shell. (Choose a server:)",
      "only in an interactive login",
    ],
    ["a banner without end", ({ link }) => link.onLogin("yes"), "64 KB of banner", "Rescan"],
    ["a home that cannot be written", ({ home }) => write(`${home}/.cache`, ""), "cannot be copied there", "writable"],
  ])("says so for %s, and costs no other host", async (_, spoil, message, fix) => {
    const world = new HostsWorld();
    const [far, other] = [await world.addHost(), await world.addHost("container", "other")];
    const session = await other.running();
    spoil(far);
    const knownKeys = fs.readFileSync(`${far.link.keys}/known`, "utf8");
    const watch = await world.connect();
    expect(watch.engine.problems()).toMatchObject([
      { path: "box", message: expect.stringContaining(message), fix: expect.stringContaining(fix) },
    ]);
    expect(watch.session(session).liveness).toBe("alive");
    expect(fs.readFileSync(`${far.link.keys}/known`, "utf8")).toBe(knownKeys);
  });

  it("says that its disk is full, leaves no half of a file, and connects once there is room", async () => {
    const world = new HostsWorld();
    const far = await world.addHost("container");
    far.link.run("sh", "-c", "mkdir ~/.cache && mount -t tmpfs -o size=64k none ~/.cache");
    const watch = await world.connect();
    expect(watch.messages()).toEqual([expect.stringContaining("Its disk is full.")]);
    expect(far.link.run("find", far.copies, "-type", "f")).toBe("");
    far.link.run("sh", "-c", "mount -o remount,size=16m ~/.cache");
    await expect.poll(watch.messages).toEqual([]);
  });

  it("names a command that is not installed", async () => {
    const world = new HostsWorld();
    world.hosts.box = { command: ["no-such-docker", "exec", "-i", "box"] };
    expect((await world.connect()).messages()).toEqual([expect.stringContaining("no-such-docker ENOENT")]);
  });

  it("does not try a refused key again and again, but does on a rescan", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const key = makeKey(`${far.link.keys}/client`);
    const watch = await world.connect();
    world.pass(10 * 60);
    await watch.recheck();
    expect([far.link.logins, watch.messages().length]).toEqual([1, 1]);
    write(`${far.link.keys}/authorized`, key);
    await watch.rescan("force");
    // The host's clock did not move with ours, which only a link that works can tell.
    await expect.poll(watch.messages).toEqual([expect.stringMatching(/^box: Its clock is \d+m behind/)]);
    expect(far.link.logins).toBe(2);
  });

  it("connects again after this machine has slept", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "Date"], now: Date.now() - 3_600_000 });
    const world = new HostsWorld();
    const far = await world.addHost();
    await world.connect();
    world.pass(3600);
    await vi.advanceTimersByTimeAsync(5000);
    await expect.poll(() => far.link.logins).toBe(2);
  });
});

describe.runIf(onLinux)("a host that works all the same", () => {
  it.each([
    ["a banner", ({ link }) => link.onLogin("printf 'Welcome\\n\\033[1mNo newline'; echo Warning >&2")],
    ["a package.json in its home", ({ home }) => write(`${home}/package.json`, { type: "module" })],
    [
      "an old Node on its PATH, and a VS Code server",
      ({ link, home }) => {
        program(`${home}/bin/node`, "echo v18.19.0");
        program(
          `${home}/.vscode-server/cli/servers/Stable-1/server/node`,
          `touch ~/used; exec ${process.execPath} "$@"`,
        );
        link.onLogin("PATH=$HOME/bin:$PATH");
        return () => expect(fs.existsSync(path.join(home, "used"))).toBe(true);
      },
    ],
  ])("has %s", async (_, prepare) => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const check = prepare(far);
    const session = await far.running();
    const watch = await world.connect();
    expect([watch.messages(), watch.session(session).liveness]).toEqual([[], "alive"]);
    if (typeof check === "function") check();
  });
});
