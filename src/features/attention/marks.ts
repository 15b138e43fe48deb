import fs from "node:fs/promises";
import path from "node:path";
import { sha1 } from "../../system/checksum";
import { ifGone } from "../../system/errors";

const FIRST_RUN = "first-run";
const MARK = /^([\w-]+)\.(\d+)$/;

/** A session's key as part of a file's name. */
export const nameOf = (key: string): string => sha1(key).toString("hex");

/**
 * Named times that every window and the CLI share. A mark is an empty file called `<name>.<time>`, so that marking
 * needs no lock and loading is one listing. Of several marks with one name, the latest counts.
 */
export class Marks {
  /** When the folder was first used. Until that is recorded, it is now. It only ever moves back. */
  firstRunAt = Date.now();
  #loaded = new Map<string, number>();
  /** Our own marks, kept until a listing shows them, so that a listing that began earlier cannot undo them. */
  readonly #added = new Map<string, number>();
  readonly #unsaved = new Set<string>();

  constructor(
    readonly folder: string,
    private readonly keepMs: number,
  ) {}

  get hasUnsaved(): boolean {
    return this.#unsaved.size > 0;
  }

  /** Zero if there is no such mark. */
  timeOf(name: string): number {
    return Math.max(this.#loaded.get(name) ?? 0, this.#added.get(name) ?? 0);
  }

  /** It counts here at once, and for other processes after `save`. */
  add(name: string, time: number): void {
    const at = Math.floor(time);
    if (at <= this.timeOf(name)) return;
    this.#added.set(name, at);
    this.#unsaved.add(`${name}.${at}`);
  }

  async load(): Promise<void> {
    const marks = (await this.#list()).sort((a, b) => a.at - b.at);
    this.firstRunAt = Math.min(marks.find(({ name }) => name === FIRST_RUN)?.at ?? Infinity, this.firstRunAt);
    this.#loaded = new Map(marks.map(({ name, at }) => [name, at]));
    for (const [name, at] of this.#added) if (this.#loaded.get(name) === at) this.#added.delete(name);
  }

  async save(): Promise<void> {
    const files = [...this.#unsaved];
    if (files.length === 0) return;
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (const file of files) {
      await fs.writeFile(path.join(this.folder, file), "", { mode: 0o600 });
      this.#unsaved.delete(file);
    }
  }

  /** Records the first run, and removes the marks that no longer matter. */
  async tidy(): Promise<void> {
    const [marks, now] = [await this.#list(), Date.now()];
    if (!marks.some(({ name }) => name === FIRST_RUN)) this.#unsaved.add(`${FIRST_RUN}.${this.firstRunAt}`);
    await this.save();
    const isOld = ({ name, at }: { name: string; at: number }) =>
      at < now - this.keepMs || at < (this.#loaded.get(name) ?? 0);
    for (const mark of marks)
      if (mark.name !== FIRST_RUN && isOld(mark)) await fs.rm(path.join(this.folder, mark.file), { force: true });
  }

  async #list(): Promise<{ file: string; name: string; at: number }[]> {
    const files = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    return files.flatMap((file) => {
      const [, name, at] = MARK.exec(file) ?? [];
      return name ? { file, name, at: Number(at) } : [];
    });
  }
}
