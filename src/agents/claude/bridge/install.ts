import fs from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import type { BridgeAction, SettingsEdit } from "../../../model/bridge";
import { errorMessage } from "../../../model/problem";
import { ifMissing } from "../../../system/errors";
import type { StatusLineBridge } from "../../agent";
import { type Shells, shellsOn } from "./delegate";
import { connect, disconnect, installedIn } from "./edit";
import { posixScript, powerShellTwin, renewScripts } from "./scripts";

export class Bridge implements StatusLineBridge {
  /** In the state folder, which outlives the extension's own. */
  readonly script: string;
  /** Every script that the command may run. */
  readonly scripts: string[];

  constructor(
    private readonly settingsFile: string,
    private readonly stateDir: string,
    readonly shells: Shells = shellsOn(process.platform),
  ) {
    this.script = posixScript(stateDir);
    this.scripts = shells === "posix" ? [this.script] : [this.script, powerShellTwin(this.script)];
  }

  async plan(action: BridgeAction): Promise<SettingsEdit> {
    const file = this.settingsFile;
    try {
      const before = await this.#read();
      const isLink = (await fs.lstat(file).catch(ifMissing))?.isSymbolicLink();
      if (isLink && before === null) throw new Error("it is a link to a file that does not exist");
      const after = action === "install" ? connect(before, this.script, this.shells) : disconnect(before);
      // Removing a link would leave the bridge in its target.
      return { file, before, after: after ?? (isLink ? "{}\n" : null) };
    } catch (error) {
      throw new Error(`${file} was left alone: ${errorMessage(error)}.`);
    }
  }

  async apply(action: BridgeAction, { file, before, after }: SettingsEdit): Promise<void> {
    const current = await this.#read();
    // Two homes can share one file, and then the first edit has done the second's work.
    if (current !== before && current !== after)
      throw new Error(`${file} was left alone: it changed in the meantime. Try again.`);
    if (action === "install") await renewScripts(this.stateDir, this.scripts);
    if (current === after) return;
    await (after === null ? fs.rm(file) : writeFileAtomic(file, after));
  }

  /** While the settings run our scripts, keeps them there, current, and from expiring. It never edits the settings. */
  async maintain(): Promise<void> {
    // Settings that cannot be read are already among the problems.
    const installed = await this.#read()
      .then(installedIn)
      .catch(() => undefined);
    if (installed?.script === this.script) await renewScripts(this.stateDir, this.scripts);
  }

  async #read(): Promise<string | null> {
    const bytes = await fs.readFile(this.settingsFile).catch(ifMissing);
    // Strict, and with any byte-order mark kept, so that writing the text back changes nothing else.
    return bytes ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) : null;
  }
}
