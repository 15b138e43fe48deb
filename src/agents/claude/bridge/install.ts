import fs from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import type { BridgeAction, SettingsEdit } from "../../../model/bridge";
import { errorMessage } from "../../../model/problem";
import { ifMissing } from "../../../system/errors";
import type { StatusLineBridge } from "../../agent";
import { DELEGATE_SCRIPT, delegateFile, reportsFolder } from "./delegate";
import { connect, disconnect } from "./edit";

export class Bridge implements StatusLineBridge {
  /** In the state folder, which outlives the extension's own. */
  readonly script: string;

  constructor(
    private readonly settingsFile: string,
    private readonly stateDir: string,
  ) {
    this.script = delegateFile(stateDir);
  }

  async plan(action: BridgeAction): Promise<SettingsEdit> {
    const file = this.settingsFile;
    try {
      const before = await this.#read();
      const isLink = (await fs.lstat(file).catch(ifMissing))?.isSymbolicLink();
      if (isLink && before === null) throw new Error("it is a link to a file that does not exist");
      const after = action === "install" ? connect(before, this.script) : disconnect(before);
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
    if (action === "install") {
      await fs.mkdir(reportsFolder(this.stateDir), { recursive: true, mode: 0o700 });
      await writeFileAtomic(this.script, DELEGATE_SCRIPT);
    }
    if (current === after) return;
    await (after === null ? fs.rm(file) : writeFileAtomic(file, after));
  }

  async #read(): Promise<string | null> {
    const bytes = await fs.readFile(this.settingsFile).catch(ifMissing);
    // Strict, and with any byte-order mark kept, so that writing the text back changes nothing else.
    return bytes ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes) : null;
  }
}
