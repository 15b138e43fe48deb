import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { DAY } from "../../model/time";
import { ifGone } from "../../system/errors";

const KEEP_MS = 30 * DAY;
const FIRST_RUN = "first-run";
const MARK = /^([\w-]+)\.(\d+)$/;

const nameOf = (key: string) => createHash("sha1").update(key).digest("hex");

/**
 * Which finished turns the user has seen, shared by every window and the CLI. A mark is an empty file whose name
 * holds the session and the time of its finish, so that marking needs no lock and loading is one listing.
 */
export class SeenMarks {
  readonly folder: string;
  #seenUntil = new Map<string, number>();
  #firstRunAt: number | undefined;

  constructor(stateDir: string) {
    this.folder = path.join(stateDir, "seen");
  }

  /** What ended before the first run is seen, and so is what ended so long ago that its mark may be gone. */
  isSeen(key: string, finishedAt: number, now: number): boolean {
    return finishedAt <= Math.max(this.#firstRunAt ?? now, now - KEEP_MS, this.#seenUntil.get(nameOf(key)) ?? 0);
  }

  async load(): Promise<void> {
    const marks = await this.#list();
    const firstRuns = marks.filter(({ name }) => name === FIRST_RUN).map(({ at }) => at);
    this.#firstRunAt = firstRuns.length > 0 ? Math.min(...firstRuns) : undefined;
    this.#seenUntil = new Map(marks.sort((a, b) => a.at - b.at).map(({ name, at }) => [name, at]));
  }

  mark(key: string, finishedAt: number): Promise<void> {
    return this.#write(nameOf(key), finishedAt);
  }

  /** Records the first run, and removes the marks that no longer matter. */
  async tidy(): Promise<void> {
    const [marks, now] = [await this.#list(), Date.now()];
    if (!marks.some(({ name }) => name === FIRST_RUN)) await this.#write(FIRST_RUN, now);
    const isOld = ({ name, at }: { name: string; at: number }) =>
      at < now - KEEP_MS || at < (this.#seenUntil.get(name) ?? 0);
    for (const mark of marks)
      if (mark.name !== FIRST_RUN && isOld(mark)) await fs.rm(path.join(this.folder, mark.file), { force: true });
  }

  async #write(name: string, at: number): Promise<void> {
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await fs.writeFile(path.join(this.folder, `${name}.${at}`), "", { mode: 0o600 });
  }

  async #list(): Promise<{ file: string; name: string; at: number }[]> {
    const files = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    return files.flatMap((file) => {
      const [, name, at] = MARK.exec(file) ?? [];
      return name ? { file, name, at: Number(at) } : [];
    });
  }
}
