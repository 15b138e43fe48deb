// Codex records no approval wait, but its background server knows of one. We only ever ask: nothing here starts the
// server, loads a thread or answers a request.
import fs from "node:fs/promises";
import net from "node:net";
import path from "node:path";
import type { WebSocket } from "ws";
import * as z from "zod";
import { version } from "../../../package.json";
import type { ActivityState } from "../../model/facts";
import { errorMessage, type Problem } from "../../model/problem";
import { SECOND } from "../../model/time";
import { errorCode, isGone } from "../../system/errors";
import { Backoff, waitAtMost } from "../../system/waiting";
import { recordIn } from "../../transcripts/json-record";
import { listOf } from "../shared/schema";

const ANSWER_MS = SECOND;
const KEEP_OPEN_MS = 5 * SECOND;

const response = z.object({ id: z.number(), method: z.undefined().optional(), result: z.unknown().optional() });
const threadStatus = z.object({
  thread: z.object({ status: z.object({ type: z.string(), activeFlags: listOf(z.string()) }) }),
});

/** JSON-RPC over a WebSocket on a Unix socket. It closes itself when it is not used, and keeps no process alive. */
class Connection {
  isOpen = true;
  readonly #pending = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  readonly #idle = setTimeout(() => this.close(), KEEP_OPEN_MS).unref();
  #lastId = 0;

  private constructor(private readonly socket: WebSocket) {
    const end = (error: unknown) => {
      this.isOpen = false;
      for (const { reject } of this.#pending.values()) reject(error);
    };
    socket.on("error", end).on("close", () => end(new Error("it closed the connection")));
    socket.on("message", (data: Buffer) => {
      const message = response.safeParse(recordIn(data)).data;
      if (message) this.#pending.get(message.id)?.resolve(message.result);
    });
  }

  static async open(socketPath: string): Promise<Connection> {
    const { WebSocket } = await import("ws");
    // The link's own path can be too long for a socket's address.
    const target = await fs.realpath(socketPath);
    const options = {
      createConnection: () => net.connect(target).unref(),
      handshakeTimeout: ANSWER_MS,
      perMessageDeflate: false,
    };
    const socket = new WebSocket("ws://localhost/", options);
    const connection = new Connection(socket);
    await new Promise((resolve, reject) => socket.once("open", resolve).once("error", reject));
    await connection.request("initialize", { clientInfo: { name: "context-ring", version } });
    socket.send(JSON.stringify({ method: "initialized" }));
    return connection;
  }

  /** Undefined if the server refuses the request. */
  request(method: "initialize" | "thread/read", params: object): Promise<unknown> {
    const id = ++this.#lastId;
    this.#idle.refresh();
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.socket.send(JSON.stringify({ id, method, params }));
    }).finally(() => this.#pending.delete(id));
  }

  close(): void {
    this.isOpen = false;
    this.socket.terminate();
  }
}

export class BackgroundServer {
  readonly #socketPath: string;
  #connection: Promise<Connection> | undefined;
  #failure: { problem: Problem; backoff: Backoff } | undefined;

  constructor(home: string) {
    this.#socketPath = path.join(home, "app-server-control", "app-server-control.sock");
  }

  problems(): Problem[] {
    return this.#failure ? [this.#failure.problem] : [];
  }

  /** What a thread with an open call is doing. Undefined if no server runs, or it does not have the thread. */
  async activityOf(threadId: string): Promise<ActivityState | undefined> {
    if (this.#failure && !this.#failure.backoff.isDue) return undefined;
    try {
      const answer = await waitAtMost(ANSWER_MS, this.#read(threadId));
      if (!answer) throw new Error(`it gave no answer in ${ANSWER_MS / SECOND} s`);
      this.#failure = undefined;
      const status = threadStatus.safeParse(answer.result).data?.thread.status;
      if (status?.type !== "active") return undefined;
      if (status.activeFlags.includes("waitingOnApproval"))
        return { state: "waiting", detail: "approval", wants: "approval" };
      if (status.activeFlags.includes("waitingOnUserInput"))
        return { state: "waiting", detail: "question", wants: "question" };
      return { state: "working", detail: null };
    } catch (error) {
      this.#connection = undefined;
      this.#noteFailure(error);
      return undefined;
    }
  }

  async #read(threadId: string): Promise<{ result: unknown }> {
    const known = this.#connection;
    if (known && !(await known).isOpen && this.#connection === known) this.#connection = undefined;
    this.#connection ??= Connection.open(this.#socketPath);
    return { result: await (await this.#connection).request("thread/read", { threadId, includeTurns: false }) };
  }

  #noteFailure(error: unknown): void {
    // No socket, or one that a killed server left behind, is the ordinary case of no server.
    if (isGone(error) || errorCode(error) === "ECONNREFUSED") {
      this.#failure = undefined;
      return;
    }
    const backoff = this.#failure?.backoff ?? new Backoff();
    backoff.noteFailure();
    const message = `Codex's background server cannot be asked whether a thread awaits approval: ${errorMessage(error)}`;
    const fix = "Restart Codex. To stop asking, disconnect Codex, or turn contextRing.codex.askServer off.";
    this.#failure = {
      backoff,
      problem: { code: "server-unreachable", path: this.#socketPath, message, fix, affectsFigures: false },
    };
  }
}
