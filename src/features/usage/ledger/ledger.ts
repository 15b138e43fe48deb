// The ledger's files. A part is written once, whole, under a name of its own, and rows may be repeated in any part,
// so no writer can spoil another's work, and a kill at any point loses nothing that was there.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { ifGone } from "../../../system/errors";
import { replaceFile } from "../../../system/replace-file";
import { removeOldDrafts, writeWhole } from "../../../system/write-whole";

/** A release writes only in the folder of its own format, so that an earlier one can run beside it. */
const WRITTEN_FOLDER = "ledger.v2";
const FOLDERS = ["ledger.v1", WRITTEN_FOLDER];
/** Format 1 renamed a part to `.damaged` for good, even one that was only being copied in. */
const PART_NAME = /^[^.].*\.(part|damaged)$/;

export interface Part {
  /** Its path below the usage folder. */
  name: string;
  bytes: number;
  /** Changes if the file does. */
  signature: string;
}

export class Ledger {
  /** As of the last listing or write. */
  parts: Part[] = [];
  readonly #forgotten: string;

  constructor(readonly folder: string) {
    this.#forgotten = path.join(folder, "forgotten");
  }

  fileOf({ name }: Pick<Part, "name">): string {
    return path.join(this.folder, name);
  }

  async list(): Promise<void> {
    const names = await this.#names();
    const parts = await Promise.all(names.map((name) => this.#describe(name)));
    // A part that has just gone was joined into one that this listing may lack.
    if (parts.includes(undefined) && String(await this.#names()) !== String(names)) return this.list();
    this.parts = parts.filter((part) => part !== undefined);
  }

  /** Names sort by the time of writing, which keeps a transcript's reads in order when parts are joined. */
  async append(content: Buffer, stem = `${Date.now().toString(36)}-${randomUUID()}`): Promise<Part> {
    const name = path.join(WRITTEN_FOLDER, `${stem}.part`);
    await fs.mkdir(path.join(this.folder, WRITTEN_FOLDER), { recursive: true, mode: 0o700 });
    await writeWhole(this.fileOf({ name }), content, { flush: true });
    const part = (await this.#describe(name)) ?? { name, bytes: content.length, signature: name };
    this.parts = [...this.parts, part];
    return part;
  }

  async remove(parts: Part[]): Promise<void> {
    this.parts = this.parts.filter((part) => !parts.some(({ name }) => name === part.name));
    for (const part of parts) await fs.rm(this.fileOf(part), { force: true });
  }

  async erase(): Promise<void> {
    for (const folder of FOLDERS) {
      await this.removeLeftovers();
      // After the rename no process sees only some of the parts.
      await replaceFile(path.join(this.folder, folder), this.#forgotten).catch(ifGone);
    }
    await this.removeLeftovers();
    await this.list();
  }

  /** Removes what killed processes left. */
  async removeLeftovers(): Promise<void> {
    await fs.rm(this.#forgotten, { recursive: true, force: true, maxRetries: 3 });
    await removeOldDrafts(path.join(this.folder, WRITTEN_FOLDER));
  }

  async #names(): Promise<string[]> {
    const lists = FOLDERS.map(async (folder) => {
      const names = (await fs.readdir(path.join(this.folder, folder)).catch(ifGone)) ?? [];
      return names.filter((name) => PART_NAME.test(name)).map((name) => path.join(folder, name));
    });
    return (await Promise.all(lists)).flat().sort();
  }

  async #describe(name: string): Promise<Part | undefined> {
    const stat = await fs.stat(this.fileOf({ name })).catch(ifGone);
    // A restore gives a part its old size and time of writing, but cannot set its time of change.
    return stat && { name, bytes: stat.size, signature: `${name} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}` };
  }
}
