// One real agent in a scratch home, with a mock API and a terminal of its own, and our CLI looking on.
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { jsonLines } from "../builders/files.mjs";

const PATIENCE_MS = 40_000;

export class Rig {
  #hasTerminal = false;
  #children = [];

  /** `program` is the agent's file below `node_modules`, and `folder` the name of its own folder in the home. */
  constructor({ agent, program, api, folder = `.${agent}` }) {
    const { AGENTS_DIR, AGENTS_SCRATCH } = process.env;
    const isIsolated = Object.values(os.networkInterfaces())
      .flat()
      .every(({ internal }) => internal);
    assert(AGENTS_SCRATCH && isIsolated, "Run this through `npm run test:agents`, which isolates it.");
    this.agent = agent;
    this.api = api;
    this.home = fs.mkdtempSync(path.join(AGENTS_SCRATCH, "home-"));
    this.dir = path.join(this.home, folder);
    this.project = path.join(this.home, "project");
    const bin = path.join(this.home, "bin");
    for (const made of [this.dir, this.project, bin]) fs.mkdirSync(made);
    fs.symlinkSync(path.join(AGENTS_DIR, "node_modules", program), path.join(bin, agent));
    fs.symlinkSync(process.env.AGENTS_NODE, path.join(bin, "node"));
    this.env = { HOME: this.home, PATH: `${bin}:/usr/bin:/bin`, LANG: "C.UTF-8" };
    /** What the agent gets beside `env`. Our CLI never sees these. */
    this.variables = {};
    /** Our own. */
    this.settings = {};
  }

  #tmux(...args) {
    return execFileSync("tmux", ["-S", path.join(this.home, "tmux"), "-f", "/dev/null", ...args], {
      env: this.env,
      encoding: "utf8",
    });
  }

  /** Starts the agent on the terminal, in place of whatever ran there. A null in `env` unsets a variable. */
  launch({ program = this.agent, args = [], env = {}, cwd = this.project } = {}) {
    const assignments = Object.entries({ ...this.env, TERM: "xterm-256color", ...this.variables, ...env })
      .filter(([, value]) => value !== null)
      .map(([name, value]) => `${name}=${value}`);
    const start = this.#hasTerminal ? ["respawn-pane", "-k"] : ["new-session", "-d", "-x", "160", "-y", "60"];
    const command = ["env", "-i", ...assignments, program, ...args];
    this.#tmux(...start, "-c", cwd, ...command, ";", "set", "remain-on-exit", "on");
    this.#hasTerminal = true;
  }

  /** Starts the agent with no terminal. */
  spawn(args, { cwd = this.project, stdio = "ignore" } = {}) {
    const child = spawn(this.agent, args, { cwd, env: { ...this.env, ...this.variables }, stdio });
    this.#children.push(child);
    return child;
  }

  /** The same, for an agent that reads and writes lines of JSON. `receive` skips to the first message that fits. */
  converse(args, cwd) {
    const child = this.spawn(args, { cwd, stdio: ["pipe", "pipe", "pipe"] });
    const errors = text(child.stderr);
    const lines = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    return {
      send: (message) => child.stdin.write(jsonLines([message])),
      async receive(fits) {
        const giveUp = setTimeout(() => child.kill(), PATIENCE_MS);
        try {
          for (let line = await lines.next(); !line.done; line = await lines.next()) {
            const message = JSON.parse(line.value);
            if (fits(message)) return message;
          }
        } finally {
          clearTimeout(giveUp);
        }
        assert.fail(`Never received ${fits}.\n${await errors}`);
      },
    };
  }

  screen() {
    return this.#hasTerminal ? this.#tmux("capture-pane", "-p") : "";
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
    for (const [name, value] of Object.entries(this.settings))
      options.push("--set", `${name}=${JSON.stringify(value)}`);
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
  lists(wanted, among = (sessions) => sessions) {
    const matches = (session) =>
      Object.entries(wanted).every(([key, value]) => ({ ...session, ...session.context })[key] === value);
    return this.#until(JSON.stringify(wanted), async () => among((await this.cli("sessions")).sessions).find(matches));
  }

  /** Waits for the only live session to need the user in this way, and gives what it wants. */
  async wants(kind) {
    const look = async () => {
      const { sessions } = await this.cli("sessions", "--live");
      return sessions.length === 1 && sessions[0].attention?.kind === kind && sessions[0].attention.text;
    };
    return this.#until(`attention of kind ${kind}`, look);
  }

  /** Waits for a session, live or not, to need the user in this way. */
  inboxHas(kind) {
    const look = async () => (await this.cli("inbox")).sessions.find(({ attention }) => attention.kind === kind);
    return this.#until(`${kind} in the inbox`, look);
  }

  /** Kills what runs on the terminal, and these other processes of the agent, as a crash of the machine would. */
  kill(others = []) {
    const childrenOf = (pid) =>
      spawnSync("ps", ["-o", "pid=", "--ppid", pid], { encoding: "utf8" }).stdout.match(/\d+/g) ?? [];
    const familyOf = (pid) => [...childrenOf(pid).flatMap(familyOf), pid];
    const pids = [...familyOf(this.#tmux("display", "-p", "#{pane_pid}").trim()), ...others.map(String)];
    // All are stopped first, so that none can react to the end of another.
    for (const signal of ["-STOP", "-KILL"]) spawnSync("kill", [signal, ...pids]);
  }

  async close() {
    if (this.#hasTerminal) this.#tmux("kill-server");
    await Promise.all(this.#children.filter((child) => child.kill()).map((child) => once(child, "exit")));
    this.api.close();
  }
}
