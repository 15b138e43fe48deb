// The files that transcripts name. Such a path is untrusted: it may be a pipe, a device, or on a disk that hangs.
import fs from "node:fs/promises";
import path from "node:path";
import { SECOND } from "../../model/time";
import { errorCode, isGone } from "../../system/errors";
import { isWithin, localPath } from "../../system/paths";
import { waitAtMost } from "../../system/waiting";

const MAX_BYTES = 8 * 2 ** 20;
const WAIT_MS = 2 * SECOND;

export interface OnDisk {
  /** Null if there is no file, and undefined if it cannot be had. */
  text: string | null | undefined;
  /** Why it cannot, as a sentence. */
  refusal?: string;
  createdAt?: number;
}

const refused = (cause: string): OnDisk => ({
  text: undefined,
  refusal: `The file ${cause}, so only the edited passages are shown.`,
});

async function read(file: string): Promise<OnDisk> {
  // Opening a device can have effects, so it is not opened to find that out.
  const stat = await fs.stat(file);
  if (!stat.isFile()) return refused("is not an ordinary one");
  if (stat.size > MAX_BYTES) return refused(`is larger than ${MAX_BYTES / 2 ** 20} MB`);
  // The files of /proc claim to be empty, and some never end.
  const text = stat.size === 0 ? "" : await fs.readFile(file, "utf8");
  return /[\0\uFFFD]/.test(text) ? refused("is not UTF-8 text") : { text, createdAt: stat.birthtimeMs };
}

export async function onDisk(file: string): Promise<OnDisk> {
  if (!localPath(file)) return refused("is not on this machine");
  const reading = read(file).catch((error) =>
    isGone(error) ? { text: null } : refused(`cannot be read (${errorCode(error)})`),
  );
  return (await waitAtMost(WAIT_MS, reading)) ?? refused("did not answer in time");
}

/** A part that is gone, or closed to us, stays as it is spelled. */
async function withLinksResolved(file: string): Promise<string> {
  const parent = path.dirname(file);
  const asSpelled = async () =>
    parent === file ? file : path.join(await withLinksResolved(parent), path.basename(file));
  return fs.realpath(file).catch(asSpelled);
}

/** A transcript may have been written on another system than this one. */
export const pathsLike = (sample: string) => (/^([a-z]:[\\/]|\\\\)/i.test(sample) ? path.win32 : path.posix);

/** Gives each file one name, however it was spelled. */
export class RealPaths {
  readonly #known = new Map<string, Promise<string>>();
  /** By their lower case, on the systems that ignore case. */
  readonly #spellings = new Map<string, string>();

  constructor(private readonly ignoresCase = process.platform === "win32" || process.platform === "darwin") {}

  of(spelled: string, cwd: string | null = null): Promise<string> {
    const paths = pathsLike(cwd ?? spelled);
    const file = cwd === null ? paths.normalize(spelled) : paths.resolve(cwd, spelled);
    const real = this.#known.get(file) ?? this.#find(file);
    this.#known.set(file, real);
    return real;
  }

  async #find(file: string): Promise<string> {
    const local = localPath(file);
    const real = (local && (await waitAtMost(WAIT_MS, withLinksResolved(local)))) ?? file;
    if (!this.ignoresCase) return real;
    const first = this.#spellings.get(real.toLowerCase()) ?? real;
    this.#spellings.set(real.toLowerCase(), first);
    return first;
  }
}

/** The names that a transcript may have for a file: this one, its real one, and those of links beside it. */
export async function namesOf(file: string, paths: RealPaths): Promise<string[]> {
  const real = await paths.of(file);
  const folder = localPath(path.dirname(real));
  // A folder that is gone, or closed to us, has no links that we could follow.
  const entries =
    folder &&
    (await waitAtMost(
      WAIT_MS,
      fs.readdir(folder, { withFileTypes: true }).catch(() => []),
    ));
  const names = new Set([path.basename(real), path.basename(file)]);
  for (const entry of entries || [])
    if (entry.isSymbolicLink() && (await paths.of(entry.name, folder)) === real) names.add(entry.name);
  return [...names];
}

/** From the folder, if it lies in it. */
export function shortPath(file: string, folder: string | null): string {
  const paths = pathsLike(folder ?? file);
  return folder !== null && isWithin(file, folder, paths) ? paths.relative(folder, file) || file : file;
}
