// A real terminal: a tmux server of the test's own, with a shell that has `context-ring` on its PATH.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { write } from "../builders/files.mjs";
import { CLI, scratchFolder } from "./world";

const PROMPT = "ready>";

export class Terminal {
  #runs = 0;
  #leader;

  /** `shell` is a program and its arguments. */
  constructor(world, { columns = 80, rows = 50, shell = ["bash", "--norc", "--noprofile"], variables = {} } = {}) {
    const folder = scratchFolder();
    fs.chmodSync(
      write(path.join(folder, "context-ring"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`),
      0o755,
    );
    this.socket = path.join(folder, "tmux");
    this.env = {
      ...world.environment,
      PATH: `${folder}:${process.env.PATH}`,
      LANG: "C.UTF-8",
      SHELL: "/bin/sh",
      ...variables,
    };
    const size = ["-x", String(columns), "-y", String(rows)];
    this.tmux(
      "-f",
      "/dev/null",
      "new-session",
      "-d",
      "-s",
      "main",
      "-c",
      world.home,
      ...size,
      "env",
      `PS1=${PROMPT} `,
      ...shell,
    );
    this.#leader = this.ask("#{pane_pid}");
    onTestFinished(() => this.#close());
  }

  /** What runs in it may still write to the scratch home after the hang-up. */
  async #close() {
    this.tmux("kill-server");
    const states = () => spawnSync("ps", ["-o", "stat=", "-s", this.#leader], { encoding: "utf8" }).stdout;
    await vi.waitUntil(() => !/^[^Z\s]/m.test(states()), { timeout: 30_000, interval: 20 });
  }

  tmux(...args) {
    return execFileSync("tmux", ["-u", "-S", this.socket, ...args], { env: this.env, encoding: "utf8" });
  }

  /** A line that the terminal had to wrap is given as one line, so it differs from `rows`. */
  text(...flags) {
    return this.tmux("capture-pane", "-p", "-J", "-t", "main:0", ...flags)
      .replace(/ +$/gm, "")
      .trimEnd();
  }

  get rows() {
    return this.tmux("capture-pane", "-p", "-t", "main:0").trimEnd();
  }

  get screen() {
    return expect.poll(() => this.text());
  }

  /** Expands one of tmux's formats, such as `#{alternate_on}`. */
  ask(format) {
    return this.tmux("display-message", "-p", "-t", "main:0", format).trim();
  }

  type(text) {
    this.tmux("send-keys", "-t", "main:0", "-l", "--", text);
  }

  press(...keys) {
    this.tmux("send-keys", "-t", "main:0", ...keys);
  }

  /** Types a command at the prompt, and does not wait for it. */
  async start(command) {
    await this.screen.toMatch(new RegExp(`${PROMPT}$`));
    this.type(`clear; ${command}; echo "[run ${++this.#runs}: $?]"\n`);
  }

  /** What the last command left on the screen, once it has ended. */
  async ended() {
    const mark = new RegExp(`\\[run ${this.#runs}: (\\d+)\\]\\n${PROMPT}$`);
    await this.screen.toMatch(mark);
    const text = this.text();
    return { code: Number(mark.exec(text)[1]), text: text.replace(mark, "").trimEnd(), hasWrapped: text !== this.rows };
  }

  async run(command) {
    await this.start(command);
    return this.ended();
  }
}
