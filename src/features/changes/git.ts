// Asks git what is committed. The repository is named by a transcript, so only commands that list its content are run:
// those start no filter, diff driver or file monitor, and take no lock.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { repositoryOf } from "../../engine/projects";
import { SECOND } from "../../model/time";
import { errorCode } from "../../system/errors";
import { isWithin, localPath } from "../../system/paths";
import { waitAtMost } from "../../system/waiting";
import { onDisk } from "./disk";
import { withPlainLineEnds } from "./step";

const LIMIT_MS = 5 * SECOND;
/** A partial clone would fetch a missing object, through a program that its settings name. */
const NO_FETCH = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

/** The top of the working tree that holds a folder. */
export const topOf = async (folder: string): Promise<string | undefined> =>
  localPath(folder) && (await waitAtMost(LIMIT_MS, repositoryOf(folder)))?.top;

/** Undefined without git, or if it refuses the repository. */
async function git(top: string, ...args: string[]): Promise<string | undefined> {
  const { PATH, HOME, USERPROFILE, SystemRoot } = process.env;
  const env = { PATH, HOME, USERPROFILE, SystemRoot, ...NO_FETCH, GIT_OPTIONAL_LOCKS: "0", GIT_LITERAL_PATHSPECS: "1" };
  // Windows looks for a program in the current folder first.
  const options = { env, cwd: os.tmpdir(), timeout: LIMIT_MS, windowsHide: true };
  return promisify(execFile)("git", ["-C", top, "-c", "core.fsmonitor=false", ...args], options).then(
    ({ stdout }) => stdout.trim(),
    (error) => (errorCode(error) === "ENOENT" || typeof error.code === "number" ? undefined : Promise.reject(error)),
  );
}

function isBlobOf(id: string, text: string): boolean {
  const hash = createHash(id.length > 40 ? "sha256" : "sha1");
  return (
    hash
      .update(`blob ${Buffer.byteLength(text)}\0`)
      .update(text)
      .digest("hex") === id
  );
}

/** A file as the last commit has it. */
export interface Blob {
  holds(text: string): boolean;
  isExecutable: boolean;
}

/** A command line has a limit, which on Windows is 32,000 characters. */
const FILES_AT_ONCE = 50;

/** By path, for those of the files that the last commit of this working tree has. Undefined if git gives no answer. */
export async function blobsOf(top: string, files: string[]): Promise<Map<string, Blob> | undefined> {
  const blobs = new Map<string, Blob>();
  const inside = files.filter((file) => file !== top && isWithin(file, top) && !file.includes("\0"));
  for (let start = 0; start < inside.length; start += FILES_AT_ONCE) {
    const listed = await git(top, "ls-tree", "-z", "HEAD", "--", ...inside.slice(start, start + FILES_AT_ONCE));
    if (listed === undefined) return undefined;
    for (const [, mode, id = "", name = ""] of listed.matchAll(/(\d+) blob (\w+)\t([^\0]+)\0/g))
      blobs.set(path.join(top, name), { holds: (text) => isBlobOf(id, text), isExecutable: mode === "100755" });
  }
  return blobs;
}

export interface Committed {
  /** Whether the file is as the last commit has it. */
  isClean: boolean;
  /** Of the last commit that changed it, to the second. Zero if there is none. */
  at: number;
}

/** Zero if no commit has changed the file. */
async function newestCommitAt(top: string, file: string, ...among: string[]): Promise<number> {
  const found = await git(top, "rev-list", "-1", "--timestamp", "--ignore-missing", ...among, "--", file);
  return (Number.parseInt(found ?? "", 10) || 0) * SECOND;
}

/** On any branch, since a checkout may have left the one that has it. */
export const lastCommitAt = (top: string, file: string, before: number): Promise<number> =>
  newestCommitAt(top, file, `--min-age=${Math.floor(before / SECOND)}`, "HEAD", "--branches");

/** Undefined outside git, and for a file that it ignores. */
export async function committedOf(file: string): Promise<Committed | undefined> {
  const top = await topOf(path.dirname(file));
  const blobs = top && (await blobsOf(top, [file]));
  if (!top || !blobs) return undefined;
  const [blob] = blobs.values();
  if (!blob && (await git(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--", file)))
    return undefined;
  const { text } = await onDisk(file);
  const isClean = blob ? typeof text === "string" && [text, withPlainLineEnds(text)].some(blob.holds) : text === null;
  return { isClean, at: isClean ? 0 : await newestCommitAt(top, file, "HEAD") };
}
