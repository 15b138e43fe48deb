// One real agent in a scratch home, on a terminal of its own, with our CLI looking on.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";

const PATIENCE_MS = 40_000;

export class Rig {
  constructor(agent) {
    const isIsolated = Object.values(os.networkInterfaces())
      .flat()
      .every(({ internal }) => internal);
    assert(process.env.AGENTS_DIR && isIsolated, "Run this through `npm run test:agents`, which isolates it.");
    this.agent = agent;
    this.modules = path.join(process.env.AGENTS_DIR, "node_modules");
    this.home = fs.mkdtempSync(path.join(process.env.AGENTS_DIR, "home-"));
    this.dir = path.join(this.home, `.${agent}`);
    this.project = path.join(this.home, "project");
    this.env = { HOME: this.home, PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`, LANG: "C.UTF-8" };
    for (const folder of [this.dir, this.project]) fs.mkdirSync(folder);
  }

  #tmux(...args) {
    return execFileSync("tmux", ["-S", path.join(this.home, "tmux"), "-f", "/dev/null", ...args], {
      env: this.env,
      encoding: "utf8",
    });
  }

  launch(command, variables) {
    const env = Object.entries({ ...this.env, TERM: "xterm-256color", ...variables }).map(
      ([name, value]) => `${name}=${value}`,
    );
    this.#tmux(
      "new-session",
      "-d",
      "-x",
      "160",
      "-y",
      "60",
      "-c",
      this.project,
      "env",
      "-i",
      ...env,
      ...command,
      ";",
      "set",
      "remain-on-exit",
      "on",
    );
  }

  screen() {
    return this.#tmux("capture-pane", "-p");
  }

  /** After a pause: a dialog ignores keys as it opens, and an Enter straight after text is taken for part of a paste. */
  async press(key) {
    await delay(1000);
    this.#tmux("send-keys", key);
  }

  async say(text) {
    this.#tmux("send-keys", "-l", text);
    await this.press("Enter");
  }

  async cli(...args) {
    const options = ["--json", `--${this.agent}-dir`, this.dir, "--state-dir", path.join(this.home, "state")];
    const { stdout } = await promisify(execFile)(process.execPath, ["dist/cli.js", ...args, ...options], {
      env: this.env,
    });
    return JSON.parse(stdout);
  }

  async #until(what, look) {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(250)) {
      const found = await look();
      if (found) return found;
    }
    assert.fail(`Never saw ${what}.\n${this.screen()}\n${JSON.stringify(await this.cli("sessions"), null, 1)}`);
  }

  shows(pattern) {
    return this.#until(`${pattern} on the screen`, () => pattern.exec(this.screen()));
  }

  /** Waits for a session with these fields; those of its context count as its own. */
  lists(wanted) {
    const matches = (session) =>
      Object.entries(wanted).every(([key, value]) => ({ ...session, ...session.context })[key] === value);
    return this.#until(JSON.stringify(wanted), async () => (await this.cli("sessions")).sessions.find(matches));
  }

  close() {
    this.#tmux("kill-server");
  }
}
