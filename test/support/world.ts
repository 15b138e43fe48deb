import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { agents } from "../../src/agents";
import { Engine } from "../../src/engine/engine";
import { LiveEngine } from "../../src/engine/live-engine";
import { features } from "../../src/start/features";
import { thisSystem } from "../../src/system";
import { Transcripts } from "../../src/transcripts/transcripts";
import { Watcher } from "../../src/transcripts/watcher";
import { ClaudeSession } from "../builders/claude.mjs";
import { CodexThread } from "../builders/codex.mjs";
import { CopilotSession } from "../builders/copilot.mjs";
import { write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { OpenCodeDatabase, writeCatalogue } from "../builders/opencode.mjs";
import { PiSession, writePiModels } from "../builders/pi.mjs";
import { standIn } from "../builders/processes.mjs";
import { QwenSession } from "../builders/qwen.mjs";

export const onLinux = process.platform === "linux";
export const NEVER_STOPPED = { signal: new AbortController().signal, onProgress: () => {} };
/** The events that only a reader of text gets, and prompts. */
export const CONVERSATION = ["prompt", "replyText", "toolCall", "toolResult", "injected", "failure", "rewind"];
export const CLI = path.resolve("dist/cli.js");

export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "context-ring-")));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A scratch home with a folder for each agent, and the ways of looking at it. */
export class World {
  home = scratchFolder();
  state = path.join(this.home, "state");
  claudeDir = path.join(this.home, ".claude");
  codexDir = path.join(this.home, ".codex");
  geminiDir = path.join(this.home, ".gemini");
  dirs = {
    claude: this.claudeDir,
    codex: this.codexDir,
    gemini: this.geminiDir,
    opencode: path.join(this.home, ".local", "share", "opencode"),
    copilot: path.join(this.home, ".copilot"),
    pi: path.join(this.home, ".pi", "agent"),
    qwen: path.join(this.home, ".qwen"),
  };
  pointers = path.join(this.claudeDir, "sessions");
  system = thisSystem();
  variables = {};
  reportsEveryWrite = true;
  #openCode;

  constructor() {
    fs.mkdirSync(this.pointers, { recursive: true });
  }

  claude = (options?) => new ClaudeSession(this.claudeDir, options);
  codex = (options?) => new CodexThread(this.codexDir, options);
  gemini = (options?) => new GeminiChat(this.geminiDir, options);
  copilot = (options?) => new CopilotSession(this.dirs.copilot, options);
  qwen = (options?) => new QwenSession(this.dirs.qwen, options);

  /** Its model `large` has a window of 200k, unless the test has written other models. */
  pi(options?) {
    if (!fs.existsSync(path.join(this.dirs.pi, "models.json"))) writePiModels(this.dirs.pi);
    return new PiSession(this.dirs.pi, options);
  }

  /** Its database, which is made on first use. */
  openCode() {
    if (!this.#openCode) writeCatalogue(this.home, { large: { context: 200_000, output: 64_000 } });
    this.#openCode ??= new OpenCodeDatabase(this.dirs.opencode);
    return this.#openCode;
  }

  /** As if we had been in use since then. What ends before the first run counts as seen. */
  firstRunAt(at) {
    for (const folder of ["seen", "endings"]) write(path.join(this.state, folder, `first-run.${at}`), "");
    return this;
  }

  /** Starts a process with an agent's name, in a folder of its own. */
  async runInFolder(program) {
    const cwd = fs.mkdtempSync(path.join(this.home, "project-"));
    const script = `cd "$1" && ln -s "$(command -v sh)" "$2" && exec "./$2" -c 'echo ready; read line'`;
    return { cwd, ...(await standIn(script, cwd, program)) };
  }

  get host() {
    return {
      agents,
      features,
      system: this.system,
      stateDir: this.state,
      userHome: this.home,
      variables: this.variables,
      bundleFolder: path.dirname(CLI),
      reportsEveryWrite: this.reportsEveryWrite,
    };
  }

  engine(settings = {}, agentVariables = {}) {
    return new Engine(this.host, { settings, discover: true, withHosts: true, agentVariables });
  }

  /** Reads the transcripts of one agent's usual folder. */
  transcripts(agentId = "claude") {
    return new Transcripts(
      agents.find(({ id }) => id === agentId),
      this.dirs[agentId],
    );
  }

  /** A transcript's events of these types, each with its line. */
  async events(agentId, transcript, types, options = {}) {
    const events = [];
    await readEvents(this.transcripts(agentId), transcript, options, () => (event, { line }) => {
      if (types.includes(event.type)) events.push({ ...event, line });
    });
    return events;
  }

  async list(settings = {}, mode = "fresh") {
    const engine = this.engine(settings);
    return { sessions: await engine.list(mode), problems: engine.problems() };
  }

  async only(settings = {}, mode = "fresh") {
    const { sessions } = await this.list(settings, mode);
    expect(sessions).toHaveLength(1);
    return sessions[0];
  }

  /** Without `events`, every file event is lost, and nothing happens until the test asks for a check. */
  async startWatch(settings = {}, { events = false } = {}) {
    if (!events) vi.spyOn(Watcher.prototype, "watch").mockResolvedValue();
    const changes = [];
    const watch = new LiveEngine(this.engine(settings), {
      onChanges: (batch) => changes.push(...batch),
      onStatus: () => {},
    });
    onTestFinished(() => watch.stop());
    await watch.start();
    return Object.assign(watch, {
      changes,
      session: ({ id }) => watch.engine.table.all().find((session) => session.id === id),
    });
  }

  /** Resolves when start-up is over. */
  async watch(settings = {}, { events = false } = {}) {
    const watch = await this.startWatch(settings, { events });
    await expect.poll(() => watch.status().isStarting).toBe(false);
    await watch.recheck();
    if (events)
      await expect
        .poll(() => [...watch.schedulers.values()].map(({ watcher }) => watcher.state))
        .not.toContain("starting");
    return watch;
  }

  get environment() {
    return {
      PATH: process.env.PATH,
      HOME: this.home,
      USERPROFILE: this.home,
      CONTEXT_RING_STATE_DIR: this.state,
      NODE_OPTIONS: `--require=${JSON.stringify(path.resolve("test/support/long-uptime.cjs"))}`,
      ...this.variables,
    };
  }

  cli(...args) {
    return new Promise((resolve) => {
      execFile(
        process.execPath,
        [CLI, ...args],
        { env: this.environment, maxBuffer: 2 ** 28 },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  }

  async json(...args) {
    return JSON.parse((await this.cli(...args, "--json")).stdout);
  }

  /** The state folder of the only root that has one. */
  get rootState() {
    const roots = path.join(this.state, "roots");
    return path.join(roots, fs.readdirSync(roots)[0]);
  }
}

/** Every file under a folder, with its content and time. */
export function snapshotOf(folder) {
  const files = (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : []).map((name) =>
    path.join(folder, name),
  );
  const ordinary = files.filter((file) => fs.lstatSync(file).isFile());
  return Object.fromEntries(
    ordinary.map((file) => [file, `${fs.statSync(file).mtimeMs} ${fs.readFileSync(file, "base64")}`]),
  );
}

/** Moves the wall clock, and leaves the timers alone. */
export function stepClock(ms) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true });
}

/** Reads a transcript, with its text unless told otherwise, by the verb that the options call for. */
export function readEvents(transcripts, unit, { lastBytes, ...rest }, begin) {
  const options = { ...NEVER_STOPPED, needs: "text", ...rest };
  if (lastBytes !== undefined) return transcripts.tail(unit, lastBytes, options, begin);
  if (rest.mayMatter || rest.end !== undefined) return transcripts.range(unit, Infinity, options, begin);
  return transcripts.follow(unit, options, begin);
}
