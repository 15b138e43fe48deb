import type { BridgeAction, SettingsEdit } from "../../model/bridge";
import type { Connector, HomeContext } from "../agent";
import { Connections } from "../shared/connections";

/** Connecting Codex writes nothing in its folder. It does what `codex.askServer` does, for every window and the CLI. */
export class ServerConsent implements Connector {
  readonly gain = "Approvals show as waits, since Codex's background server is asked about each open tool call.";
  readonly cost =
    "Once asked, that server names context-ring in the User-Agent of its requests, for every session, until another client connects or it restarts.";
  readonly target: string;
  readonly #connections: Connections;
  #isConnected = false;

  constructor(private readonly context: HomeContext) {
    this.target = context.dir;
    this.#connections = new Connections(context.stateDir);
  }

  get #connection() {
    return { kind: "server", target: this.target } as const;
  }

  /** As of the last `refresh`. */
  get isGiven(): boolean {
    return this.#isConnected || this.context.settings()["codex.askServer"];
  }

  async refresh(): Promise<void> {
    this.#isConnected = await this.#connections.has(this.#connection);
  }

  async plan(action: BridgeAction): Promise<SettingsEdit[]> {
    if (action === "uninstall" && this.context.settings()["codex.askServer"])
      throw new Error("Codex's server is asked because contextRing.codex.askServer is on. Turn that off first.");
    await this.refresh();
    const [file, text] = [this.#connections.fileOf(this.#connection), JSON.stringify(this.#connection)];
    return [{ file, before: this.#isConnected ? text : null, after: action === "install" ? text : null }];
  }

  apply(action: BridgeAction): Promise<void> {
    return action === "install" ? this.#connections.add(this.#connection) : this.#connections.remove(this.#connection);
  }
}
