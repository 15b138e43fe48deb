import callbackFs from "node:fs";
import { promisify } from "node:util";
import type { Problem } from "../../model/problem";
import { isGone, unreadable } from "../../system/errors";
import { KeyedQueue } from "../../system/keyed-queue";
import { versionOf } from "../../transcripts/open-file";

const MAX_BYTES = 32 * 2 ** 20;
/** Most side files do not exist, and this form fails at a third of the cost of the promise form. */
const statFile = promisify(callbackFs.stat);
const readFile = promisify(callbackFs.readFile);

interface Cached {
  signature: string;
  value: unknown;
  problem?: Problem;
}

export type Parse<Value> = (text: string, modifiedAt: number) => Value;

/** The small files beside the transcripts: settings, pointers, names. Each is parsed again only when it has changed. */
export class SideFiles {
  readonly #cache = new Map<string, Cached>();
  readonly #problems = new Map<string, { problem: Problem; parse: Parse<unknown> }>();
  readonly #queue = new KeyedQueue();
  readonly #checked = new Map<string, Promise<Cached>>();

  /** `keepsValueIfEmpty` is for files whose writer truncates them before each write. */
  constructor(private readonly options: { keepsValueIfEmpty?: boolean } = {}) {}

  /** From now on, the first read of each file checks the disk again. */
  expire(): void {
    this.#checked.clear();
  }

  /** Reads again each file that has a problem, so that the problem goes when the file is mended or deleted. */
  async retryFailed(): Promise<void> {
    await Promise.all([...this.#problems].map(([file, { parse }]) => this.read(file, parse)));
  }

  /** Undefined if the file is missing or empty. One that stops parsing is a problem, and keeps its last good value. */
  async read<Value>(file: string, parse: Parse<Value>): Promise<Value | undefined> {
    const check = this.#checked.get(file) ?? this.#check(file, parse);
    this.#checked.set(file, check);
    return (await check).value as Value | undefined;
  }

  /** Differs whenever the file, as last read, does. */
  signatureOf(file: string): string {
    return this.#cache.get(file)?.signature ?? "";
  }

  /** As `signatureOf`, but reads the file first. */
  async currentSignature(file: string, parse: Parse<unknown>): Promise<string> {
    await this.read(file, parse);
    return this.signatureOf(file);
  }

  /** Forgets the files that are known to be gone. */
  retain(keep: (file: string) => boolean): void {
    for (const file of this.#cache.keys()) if (!keep(file)) this.#remember(file, undefined);
  }

  problems(): Problem[] {
    return [...this.#problems.values()].map(({ problem }) => problem);
  }

  async #check(file: string, parse: Parse<unknown>): Promise<Cached> {
    const before = this.#cache.get(file);
    const after = await this.#queue
      .run(file, () => load(file, parse, before, this.options.keepsValueIfEmpty))
      .catch((error): Cached | undefined =>
        isGone(error) ? undefined : { signature: "unreadable", value: before?.value, problem: unreadable(file, error) },
      );
    this.#remember(file, after);
    if (after?.problem) this.#problems.set(file, { problem: after.problem, parse });
    return after ?? { signature: "", value: undefined };
  }

  #remember(file: string, cached: Cached | undefined): void {
    if (cached) this.#cache.set(file, cached);
    else this.#cache.delete(file);
    this.#problems.delete(file);
  }
}

async function load(
  file: string,
  parse: Parse<unknown>,
  before: Cached | undefined,
  keepsValueIfEmpty = false,
): Promise<Cached> {
  const stat = await statFile(file);
  const signature = versionOf(stat);
  if (signature === before?.signature) return before;
  if (!stat.isFile()) throw new Error("it is not an ordinary file");
  if (stat.size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / 2 ** 20} MB`);
  const text = new TextDecoder().decode(await readFile(file));
  if (text.trim()) return { signature, value: parse(text, stat.mtimeMs) };
  return { signature, value: keepsValueIfEmpty ? before?.value : undefined };
}
