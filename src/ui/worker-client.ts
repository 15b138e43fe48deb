import type { Worker } from "node:worker_threads";
import type { BirpcReturn } from "birpc";
import { errorMessage } from "../model/problem";
import { MINUTE, SECOND } from "../model/time";
import type { WorkerCalls, WorkerEvents } from "../worker/protocol";
import { connect } from "../worker/rpc";

const BACKOFF_MS = { first: SECOND, most: MINUTE };
const PING_MS = 15 * SECOND;
/** Counted rather than timed, so that a sleeping machine is not taken for a worker that hangs. */
const MISSED_PINGS = 4;
const STOP_MS = 2 * SECOND;

export interface ClientEvents extends WorkerEvents {
  /** Everything that the worker reported is out of date, and a new one starts after the delay. */
  onCrash(reason: string, restartInMs: number): void;
}

/** Keeps one worker running. */
export class WorkerClient {
  #running: { thread: Worker; rpc: BirpcReturn<WorkerCalls, WorkerEvents> } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #backoffMs = BACKOFF_MS.first;

  constructor(
    private readonly spawn: () => Worker,
    private readonly events: ClientEvents,
  ) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  get calls(): BirpcReturn<WorkerCalls, WorkerEvents> {
    if (!this.#running) throw new Error("The indexer is restarting. Try again in a moment.");
    return this.#running.rpc;
  }

  start(): void {
    const thread = this.spawn();
    const rpc = connect<WorkerCalls, WorkerEvents>(thread, {
      onUpdate: (update) => this.events.onUpdate(update),
      onShowRequest: (key) => this.events.onShowRequest(key),
    });
    this.#running = { thread, rpc };
    let reason: string | undefined;
    let unanswered = 0;
    let answered = 0;

    const onPong = () => {
      unanswered = 0;
      if (++answered * PING_MS >= BACKOFF_MS.most) this.#backoffMs = BACKOFF_MS.first;
    };
    const onEnd = (cause: string) => {
      if (this.#running?.thread !== thread) return;
      this.#running = undefined;
      clearInterval(this.#timer);
      thread.removeAllListeners("message");
      rpc.$close(new Error("The indexer stopped, and is being restarted."));
      this.#timer = setTimeout(() => this.start(), this.#backoffMs);
      this.events.onCrash(cause, this.#backoffMs);
      this.#backoffMs = Math.min(2 * this.#backoffMs, BACKOFF_MS.most);
    };
    this.#timer = setInterval(() => {
      // A ping fails only when the worker has ended, which `onEnd` reports.
      if (++unanswered <= MISSED_PINGS) return void rpc.ping().then(onPong, () => {});
      void thread.terminate();
      onEnd("it stopped answering");
    }, PING_MS);
    thread.on("error", (error) => {
      reason = error instanceof Error && error.stack ? error.stack : errorMessage(error);
    });
    thread.on("exit", (code) => onEnd(reason ?? `it exited with code ${code}`));
  }

  async stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    clearTimeout(this.#timer);
    if (!running) return;
    const deadline = new Promise((resolve) => setTimeout(resolve, STOP_MS).unref());
    await Promise.race([running.rpc.stop(), deadline]).finally(() => running.thread.terminate());
  }
}
