import fs from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import type { BridgeAction, SettingsEdit } from "../../../model/bridge";
import { errorMessage } from "../../../model/problem";
import { ifMissing } from "../../../system/errors";
import type { Connector } from "../../agent";
import { Connections } from "../../shared/connections";
import { type Shells, shellsOn } from "./delegate";
import { connect, disconnect, installedIn } from "./edit";
import { posixScript, powerShellTwin, renewScripts } from "./scripts";

export class Bridge implements Connector {
  readonly gain = "Claude Code's status line confirms each session's window, and adds its cost and plan limits.";
  readonly cost =
    "A small script saves what Claude Code hands to its status line, then runs your own command as before. It adds a few milliseconds.";
  /** In the state folder, which outlives the extension's own. */
  readonly script: string;
  /** Every script that the command may run. */
  readonly scripts: string[];

  constructor(
    readonly target: string,
    private readonly stateDir: string,
    readonly shells: Shells = shellsOn(process.platform),
  ) {
    this.script = posixScript(stateDir);
    this.scripts = shells === "posix" ? [this.script] : [this.script, powerShellTwin(this.script)];
  }

  async plan(action: BridgeAction): Promise<SettingsEdit[]> {
    const file = this.target;
    try {
      const before = await this.#read();
      const isLink = (await fs.lstat(file).catch(ifMissing))?.isSymbolicLink();
      if (isLink && before === null) throw new Error("it is a link to a file that does not exist");
      const after = action === "install" ? connect(before, this.script, this.shells) : disconnect(before);
      // Removing a link would leave the bridge in its target.
      return [{ file, before, after: after ?? (isLink ? "{}\n" : null) }];
    } catch (error) {
      throw new Error(`${file} was left alone: ${errorMessage(error)}.`);
    }
  }

  async apply(action: BridgeAction, edits: SettingsEdit[]): Promise<void> {
    for (const edit of edits) await this.#applyEdit(action, edit);
    if (action === "uninstall") await new Connections(this.stateDir).remove({ kind: "bridge", target: this.target });
  }

  async #applyEdit(action: BridgeAction, { file, before, after }: SettingsEdit): Promise<void> {
    const current = await this.#read();
    // Two homes can share one file, and then the first edit has done the second's work.
    if (current !== before && current !== after)
      throw new Error(`${file} was left alone: it changed in the meantime. Try again.`);
    if (action === "install") await this.#renew();
    if (current === after) return;
    await (after === null ? fs.rm(file) : writeFileAtomic(file, after));
  }

  /** While the settings run our scripts, keeps them there, current, and from expiring. It never edits the settings. */
  async maintain(): Promise<void> {
    // Settings that cannot be read are already among the problems.
    if (await this.isConnected().catch(() => false)) await this.#renew();
  }

  /** Whether the settings run the script of this state folder. */
  async isConnected(): Promise<boolean> {
    return installedIn(await this.#read())?.script === this.script;
  }

  async #renew(): Promise<void> {
    await renewScripts(this.stateDir, this.scripts);
    const [connections, connection] = [
      new Connections(this.stateDir),
      { kind: "bridge", target: this.target } as const,
    ];
    if (!(await connections.has(connection))) await connections.add(connection);
  }

  async #read(): Promise<string | null> {
    const bytes = await fs.readFile(this.target).catch(ifMissing);
    // Strict, and with any byte-order mark kept, so that writing the text back changes nothing else.
    return bytes ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) : null;
  }
}
