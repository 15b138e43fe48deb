// One connection to a host, from the start of its command until it fails or is closed.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import os from "node:os";
import { type BirpcReturn, createBirpc } from "birpc";
import { onExit } from "signal-exit";
import type { HostSetting } from "../../model/settings";
import { SECOND } from "../../model/time";
import { errorCode } from "../../system/errors";
import { waitAtMost } from "../../system/waiting";
import type { WorkerSetup } from "../../worker/protocol";
import { type Answered, checkAnswer, checkMessage } from "./answers";
import { type EngineCopy, startScript } from "./bootstrap";
import { errorOfExit, LinkError, lastLineOf } from "./causes";
import { shellCommand } from "./commands";
import type { HostUpdate } from "./updates";
import { portOver } from "./wire";

export const TICK_MS = 5 * SECOND;
const TICKS_PER_PING = 2;
/** In ticks without a byte from the host. The engine is sent over a slow line in the longest of these. */
const PATIENCE = { starting: 4, copying: 24, running: 4 };
/** A tick that comes this late means that this machine slept, and the host has given the link up. */
const SLEEP_MS = 60 * SECOND;
const MAX_BANNER = 64 * 1024;
const MAX_ERRORS = 4096;
const CLOSE_MS = 3 * SECOND;

export interface LinkOptions {
  host: HostSetting;
  owner: string;
  engine: EngineCopy;
  setup(): WorkerSetup;
  /** `aheadMs` is how far the host's clock is ahead of ours. */
  onReady(aheadMs: number): void;
  /** It may throw a `LinkError`. */
  onUpdate(update: HostUpdate): void;
  /** At most once, and not after `close`. */
  onFailure(error: LinkError): void;
}

export class Link {
  heardAt = Date.now();
  readonly #token = randomUUID();
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<unknown>;
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  /** The command has a process group of its own, which Ctrl+C does not reach. */
  readonly #forgetExit = onExit(() => this.#kill());
  #stage: keyof typeof PATIENCE | "over" = "starting";
  #rpc: BirpcReturn<Record<string, (...args: unknown[]) => unknown>> | undefined;
  /** What the command has printed since the loader's last line. */
  #printed = "";
  #errors = "";
  #ticks = 0;
  #silentTicks = 0;
  #tickedAt = Date.now();

  constructor(private readonly options: LinkOptions) {
    const { host, owner, engine } = options;
    const [program, ...args] = shellCommand(host);
    this.#child = spawn(program, args, {
      // Windows looks for a program in the current folder first, which may be a repository's.
      cwd: os.homedir(),
      // The `ssh` of a jump host does not inherit BatchMode. With no terminal and no askpass, it cannot prompt either.
      detached: process.platform !== "win32",
      env: { ...process.env, SSH_ASKPASS_REQUIRE: "never" },
      windowsHide: true,
    });
    const { stdin, stdout, stderr } = this.#child;
    this.#exited = new Promise((resolve) => this.#child.on("exit", resolve).on("error", resolve));
    this.#child.on("error", ({ message }) => this.fail(new LinkError("noProgram", message)));
    this.#child.on("close", () => this.fail(errorOfExit(this.#errors, this.#printed)));
    // A write fails only when the command has ended, and how it ended says more.
    stdin.on("error", () => {});
    stderr.setEncoding("utf8").on("data", (text) => {
      this.#errors = (this.#errors + text).slice(-MAX_ERRORS);
    });
    stdout.on("data", this.#readStart);
    const { loader, hash, files } = engine;
    stdin.write(startScript(loader, { token: this.#token, owner, hash, files }, host.node));
  }

  get hasLoggedIn(): boolean {
    return this.#stage !== "starting";
  }

  get isRunning(): boolean {
    return this.#stage === "running";
  }

  /** An answer that the engine would not give ends the link. */
  async call(name: keyof Answered, args: unknown[]): Promise<unknown> {
    if (!this.#rpc) throw new Error("The link is not up yet.");
    const answer = await this.#rpc.$call(name, ...args);
    return this.#guarded(() => checkAnswer(name, answer));
  }

  /** The engine there saves and ends when its input does. */
  async close(): Promise<void> {
    const wasRunning = this.isRunning;
    this.#end(new Error("The link was closed."));
    this.#child.stdin.end();
    if (wasRunning) await waitAtMost(CLOSE_MS, this.#exited);
    this.#kill();
  }

  /** Whatever a login prints before the loader's lines is passed over. */
  readonly #readStart = (chunk: Buffer): void => {
    this.#printed += chunk.toString();
    const [, word, detail = ""] = new RegExp(`^${this.#token} (\\w+) ?(.*)\n`, "m").exec(this.#printed) ?? [];
    if (this.#printed.length > MAX_BANNER) this.fail(new LinkError("flood", `${MAX_BANNER / 1024} KB of banner`));
    if (word === undefined || this.#stage === "over") return;
    this.#printed = "";
    if (word === "ready") this.#run(Number(detail) - Date.now());
    else if (word === "send" && this.#stage === "starting") this.#send();
    else {
      const cause = (["noNode", "oldNode", "fullDisk", "notCopied"] as const).find((known) => known === word);
      this.fail(new LinkError(cause ?? "garbage", detail));
    }
  };

  #send(): void {
    this.#stage = "copying";
    this.options.engine.pack().then(
      (packed) => this.#child.stdin.write(packed),
      ({ message }) => this.fail(new LinkError("notCopied", message)),
    );
  }

  #run(aheadMs: number): void {
    const { stdin, stdout } = this.#child;
    [this.#stage, this.#silentTicks, this.#errors] = ["running", 0, ""];
    stdout.off("data", this.#readStart).on("data", () => {
      [this.heardAt, this.#silentTicks] = [Date.now(), 0];
    });
    const port = portOver(stdout, stdin, { check: checkMessage, onFault: (error) => this.fail(error) });
    port.postMessage(this.options.setup());
    const onUpdate = (update: HostUpdate) => this.isRunning && this.#guarded(() => this.options.onUpdate(update));
    this.#rpc = createBirpc(
      { onUpdate },
      { post: port.postMessage, on: (read) => port.on("message", read), timeout: -1 },
    );
    this.options.onReady(aheadMs);
  }

  #guarded<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (error instanceof LinkError) this.fail(error);
      throw error;
    }
  }

  #tick(): void {
    const [before, now] = [this.#tickedAt, Date.now()];
    this.#tickedAt = now;
    if (this.#stage === "over") return;
    if (now - before > SLEEP_MS) this.fail(new LinkError("silent", "This machine has slept."));
    else if (++this.#silentTicks > PATIENCE[this.#stage]) {
      const banner = lastLineOf(this.#printed);
      this.fail(banner ? new LinkError("noShell", banner) : new LinkError("silent", lastLineOf(this.#errors)));
    } else if (++this.#ticks % TICKS_PER_PING === 0) {
      // A ping fails only with the link, and that is reported.
      this.#rpc?.$call("ping").catch(() => {});
    }
  }

  fail(error: LinkError): void {
    if (this.#stage === "over") return;
    this.#end(new Error(error.message));
    this.#kill();
    this.options.onFailure(error);
  }

  #end(error: Error): void {
    this.#stage = "over";
    clearInterval(this.#timer);
    this.#rpc?.$close(error);
  }

  #kill(): void {
    this.#forgetExit();
    const { stdin, stdout, stderr } = this.#child;
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
    this.#child.unref();
    const { pid } = this.#child;
    if (pid === undefined || process.platform === "win32") return void this.#child.kill();
    try {
      // Its whole process group, so that a ProxyCommand ends too.
      process.kill(-pid);
    } catch (error) {
      // The group has ended. macOS says EPERM for one that has only zombies left.
      if (errorCode(error) !== "ESRCH" && errorCode(error) !== "EPERM") throw error;
    }
  }
}
