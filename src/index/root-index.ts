import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import type { Digest } from "../agents/agent";
import type { Problem } from "../model/problem";
import type { ScanProgress } from "../model/rescan";
import type { Lag } from "../model/staleness";
import { plural } from "../model/text";
import { ifGone, isGone, unreadable } from "../system/errors";
import { Catalog } from "./catalog";
import { isUnchanged, OpenFile, type Signature, signatureOf, UNREAD } from "./file";
import type { Layout } from "./layout";
import { Lanes } from "./patience";
import { probeTranscript } from "./probe";
import { type Entry, readTranscript, type Source } from "./read";
import { statMany } from "./stats";

/** One fewer than Node has file threads, which leaves one for a live update. */
const SCAN_READS = 3;
const FILES_AT_ONCE = 16;

/** Threads that share a large scan. */
export interface Helpers {
  /** How many reads keep them all busy. */
  capacity: number;
  /** Undefined if they are all busy, or could not do it. Reading it without them will tell why. */
  read(source: Source, previous: Entry | undefined): Promise<Entry | undefined>;
  dismiss(): void;
}

export interface ScanOptions {
  fromStart: boolean;
  /** Files to read before the rest, which go by recency. */
  isUrgent(source: Source): boolean;
  onProgress(progress: ScanProgress): void;
  helpersFor(bytes: number): Helpers | undefined;
}

/**
 * What is known of one root's transcripts. Every change to a file's entry runs in that file's lane and checks the
 * disk first, so an older observation cannot replace a newer one, and a slow read cannot undo a removal.
 */
export class RootIndex {
  readonly catalog = new Catalog();
  /** Counts the changes that did not come from the saved index. */
  edits = 0;
  readonly #lanes: Lanes;
  readonly #probes = new Map<string, { seen: Signature; lag: Lag | undefined }>();
  readonly #fileProblems = new Map<string, Problem>();
  readonly #skipProblems = new Map<string, Problem>();
  #folderProblems: Problem[] = [];
  #listed: string[] = [];
  #hasMissingFile = false;

  constructor(
    readonly layout: Layout,
    /** Called with an entry whenever it, its lag or its problem changes. */
    private readonly onChange: (entry: Entry) => void,
    patienceMs?: number,
  ) {
    this.#lanes = new Lanes(patienceMs);
  }

  lagOf(file: string): Lag | undefined {
    return this.#probes.get(file)?.lag;
  }

  isUnreadable(file: string): boolean {
    return this.#fileProblems.has(file);
  }

  /** The files of the last listing of which nothing has been read. */
  unread(): string[] {
    return this.#listed.filter((file) => (this.catalog.get(file)?.cursor ?? UNREAD) === UNREAD);
  }

  problems(): Problem[] {
    return [...this.#folderProblems, ...this.#fileProblems.values(), ...this.#skipProblems.values()];
  }

  /** Folds what is new in these files. */
  async follow(files: string[]): Promise<void> {
    await this.#each(await this.#changedAmong(files), (source) => this.#read(source, false));
  }

  /** Finds out whether these files hold turns that have not been folded, and folds nothing. */
  async probe(files: string[], isOldEnough: (at: number) => boolean): Promise<void> {
    await this.#each(await this.#changedAmong(files), async (source) => {
      const stat = await fs.stat(source.path);
      const entry = this.#entryFor(source);
      const before = this.#probes.get(source.path);
      if (isUnchanged(before?.seen ?? entry.cursor, stat)) return;
      const lag = await probeTranscript(source, entry, isOldEnough);
      this.#probes.set(source.path, { seen: signatureOf(stat), lag });
      if (lag || before?.lag) this.onChange(entry);
    });
  }

  /** Takes the entries of an index that is loaded before anything else is known. They are still to be probed. */
  seed(entries: Entry[]): void {
    for (const entry of entries) this.#put(entry);
  }

  /** Takes each saved entry that describes the file now on disk, unless ours does too and has read as far. Returns their paths. */
  async merge(entries: Entry[]): Promise<string[]> {
    const differs = ({ path: file, cursor }: Entry) =>
      JSON.stringify(this.catalog.get(file)?.cursor) !== JSON.stringify(cursor);
    const offered = new Map(entries.filter(differs).map((entry) => [entry.path, entry]));
    const taken: string[] = [];
    await this.#each([...offered.keys()], (source) =>
      OpenFile.using(source, async (file) => {
        const [ours, theirs] = [this.catalog.get(source.path), offered.get(source.path)];
        if (!theirs || !(await file.resumes(theirs.cursor))) return;
        if (ours && ours.cursor.offset >= theirs.cursor.offset && (await file.resumes(ours.cursor))) return;
        taken.push(this.#put(theirs).path);
      }),
    );
    return taken;
  }

  /** Lists the root, carries entries over to files that moved, and drops those whose files are gone. */
  async list(): Promise<string[]> {
    this.#hasMissingFile = false;
    const { root } = this.layout;
    const { files, problems } = await this.#lanes
      .run(root, () => this.layout.list())
      .catch((error) => ({ files: undefined, problems: [unreadable(root, error)] }));
    this.#folderProblems = problems;
    if (!files) return [];
    this.#listed = files;

    const listed = new Set(files);
    const known = [
      ...this.catalog.all().map((entry) => entry.path),
      ...this.#fileProblems.keys(),
      ...this.#lanes.busyKeys(),
    ];
    const unlisted = new Set(known.filter((file) => !listed.has(file)));
    const newcomers = new Map(
      files.filter((file) => !this.catalog.get(file)).map((file) => [path.basename(file), file]),
    );
    for (const file of unlisted)
      await this.#inLane(file, () => this.#dropIfGone(file, newcomers.get(path.basename(file))));
    return files;
  }

  /** Reads everything that is new under the root. */
  async scan({
    fromStart,
    isUrgent,
    onProgress,
    helpersFor,
  }: ScanOptions): Promise<{ files: number; changed: number }> {
    const files = await this.list();
    const stats = await statMany(files);
    const changed = files.flatMap((file) => {
      const stat = stats.get(file);
      const source = fromStart || !this.#isCurrent(file, stat) ? this.layout.sourceAt(file) : undefined;
      if (!source) return [];
      // Its name is enough to list the session, with the reason, should it fail to unpack.
      if (stat && source.storage === "zstd-log") this.#entryFor(source);
      const bytes = Math.abs((stat?.size ?? 0) - (fromStart ? 0 : (this.catalog.get(file)?.cursor.offset ?? 0)));
      return { file, bytes, rank: isUrgent(source) ? Number.MAX_VALUE : (stat?.mtimeMs ?? 0) };
    });
    changed.sort((a, b) => b.rank - a.rank);

    const helpers = helpersFor(changed.reduce((sum, { bytes }) => sum + bytes, 0));
    const progress = { done: 0, total: changed.length };
    const read = async (source: Source) => {
      const report = () => {
        source.onProgress?.();
        onProgress(progress);
      };
      onProgress(progress);
      await this.#read({ ...source, onProgress: report }, fromStart, helpers).finally(() => progress.done++);
    };
    await this.#each(
      changed.map(({ file }) => file),
      read,
      helpers?.capacity ?? SCAN_READS,
    ).finally(() => helpers?.dismiss());
    return { files: files.length, changed: changed.length };
  }

  /** Folds a file onto a digest of the caller's, and leaves its entry alone. */
  async refold(file: string, digest: Digest): Promise<Digest | undefined> {
    return this.#inLane(file, (source) => readTranscript({ ...source, blank: () => structuredClone(digest) }));
  }

  #isCurrent(file: string, stat: Stats | undefined): boolean {
    const cursor = this.catalog.get(file)?.cursor;
    return cursor !== undefined && stat !== undefined && isUnchanged(cursor, stat) && !this.isUnreadable(file);
  }

  async #changedAmong(files: string[]): Promise<string[]> {
    const stats = await statMany(files.filter((file) => this.catalog.get(file) && !this.isUnreadable(file)));
    return files.filter((file) => !this.#isCurrent(file, stats.get(file)));
  }

  async #read(source: Source, fromStart: boolean, helpers?: Helpers): Promise<void> {
    const previous = fromStart ? undefined : this.catalog.get(source.path);
    this.#put((await helpers?.read(source, previous)) ?? (await readTranscript(source, previous)));
    this.edits++;
  }

  async #dropIfGone(file: string, movedTo: string | undefined): Promise<void> {
    const exists = await fs.stat(file).catch(ifGone);
    const entry = this.catalog.get(file);
    if (exists || !entry) return;
    if (movedTo && !this.catalog.get(movedTo)) this.#put({ ...entry, path: movedTo });
    this.catalog.delete(file);
    this.#probes.delete(file);
    this.#skipProblems.delete(file);
    this.edits++;
    this.onChange(entry);
  }

  #entryFor(source: Source): Entry {
    return this.catalog.get(source.path) ?? this.#put({ path: source.path, ...source.blank(), cursor: UNREAD });
  }

  #put(entry: Entry): Entry {
    const { path: file, facts } = entry;
    const before = this.catalog.get(file);
    this.catalog.set(entry);
    this.#probes.delete(file);
    this.#skipProblems.delete(file);
    if (facts.skipped) {
      this.#skipProblems.set(file, {
        path: file,
        message: `${plural(facts.skipped.lines, "line")} skipped (${facts.skipped.reason}). Any others were read.`,
        fix: "An agent that is killed can leave half a line. If it keeps happening, please report it.",
        affectsFigures: false,
      });
    }
    if (before) this.onChange(before);
    this.onChange(entry);
    return entry;
  }

  async #each(files: string[], task: (source: Source) => Promise<void>, atOnce = FILES_AT_ONCE): Promise<void> {
    await pLimit(atOnce).map(files, (file) => this.#inLane(file, task));
    // Only a listing tells a deleted file from a moved one.
    if (this.#hasMissingFile) await this.list();
  }

  /** A failure becomes the file's problem, and costs no other file. */
  async #inLane<Result>(file: string, task: (source: Source) => Promise<Result>): Promise<Result | undefined> {
    const source = this.layout.sourceAt(file);
    if (!source) return undefined;
    const hadProblem = this.#fileProblems.has(file);
    let result: Result | undefined;
    try {
      result = await this.#lanes.run(file, (onProgress) => task({ ...source, onProgress }));
      this.#fileProblems.delete(file);
    } catch (error) {
      if (isGone(error)) this.#hasMissingFile ||= this.catalog.get(file) !== undefined || hadProblem;
      else this.#fileProblems.set(file, unreadable(file, error));
    }
    const entry = this.catalog.get(file);
    if (entry && hadProblem !== this.#fileProblems.has(file)) this.onChange(entry);
    return result;
  }
}
