import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { COPIES_FOLDER } from "../../../src/features/hosts/types";
import { featureCalls } from "../../../src/start/calls";
import { Container, SshHost, sshProgramIn } from "../../builders/hosts.mjs";
import { World } from "../../support/world";
import { AlertWorld } from "../alerts/rig";

/** Resolves when every host has listed its sessions, or has failed. */
async function connect(world, settings) {
  const watch = await world.watch(settings);
  await expect.poll(() => watch.status().hostProgress).toBeUndefined();
  const calls = Object.assign({}, ...featureCalls.map((callsOf) => callsOf(watch)));
  return Object.assign(watch, { calls, messages: () => watch.engine.problems().map(({ message }) => message) });
}

/** The home of another host. `link` is the way there. */
class FarWorld extends World {
  link;
  state = path.join(this.home, ".local", "share", "context-ring");
  copies = path.join(this.home, COPIES_FOLDER);

  /** A window that is open on that host itself. */
  connect = () => connect(this, {});

  /** A Claude Code session whose process runs on that host. */
  running(title, tokens = 100_000) {
    const session = this.claude().turn(tokens, title);
    return this.link.runSession?.(session) ?? session.run();
  }

  /** The pids of our engines that run there. */
  engines() {
    const isOurs = (pid) => {
      try {
        const [words, variables] = ["cmdline", "environ"].map((name) =>
          fs.readFileSync(`/proc/${pid}/${name}`, "utf8"),
        );
        return words.includes(COPIES_FOLDER) && variables.split("\0").includes(`HOME=${this.home}`);
      } catch {
        return false;
      }
    };
    return fs.readdirSync("/proc").filter(isOurs);
  }
}

/** This machine, with the hosts that a test adds to its settings. */
export class HostsWorld extends AlertWorld {
  hosts = {};

  constructor() {
    super();
    this.variables = { PATH: `${sshProgramIn(this.home)}:${process.env.PATH}` };
    vi.stubEnv("PATH", this.variables.PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
  }

  async addHost(kind = "ssh", name = "box", variables = {}) {
    const far = new FarWorld();
    far.link = await (kind === "ssh"
      ? new SshHost(name, this.home, far.home, variables)
      : new Container(far.home)
    ).start();
    onTestFinished(() => far.link.end());
    this.hosts[name] = far.link.setting;
    return far;
  }

  connect = () => connect(this, { hosts: this.hosts });
  run = (program, args) => promisify(execFile)(program, args, { env: this.environment });

  withHosts(...args) {
    return this.json(...args, "--hosts", "--set", `hosts=${JSON.stringify(this.hosts)}`);
  }
}
