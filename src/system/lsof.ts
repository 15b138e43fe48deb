// Who has a file open for writing, on macOS. Each run of lsof looks at every process, so answers about locks are kept.
import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { MINUTE } from "../model/time";
import { ifMissing } from "./errors";
import { answersSignalZero, type RunHelper } from "./helpers";
import type { Holder } from "./system";

/** A holder removes its lock file or ends, and both are seen at once. A lock that was left behind can be taken unseen. */
const KEEP_HELD_MS = 10 * MINUTE;
const KEEP_FREE_MS = MINUTE;

const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", "\\": "\\" };

/** In the C locale, lsof prints each byte outside ASCII as `\xNN`. */
const unescapeName = (name: string) =>
  name.replace(/(?:\\x[0-9a-f]{2})+|\\([bfnrt\\])/g, (match, letter?: string) =>
    letter ? (ESCAPES[letter] ?? match) : Buffer.from(match.replaceAll("\\x", ""), "hex").toString(),
  );

/** macOS takes a composed and a decomposed `é` for the same name. */
const comparable = (file: string) => file.normalize("NFC");

/** `lsof -F pan` prints a line per field: `p` starts a process, `a` is a file's access mode and `n` its name. */
function parseWriters(output: string): Map<string, Holder> {
  const writers = new Map<string, Holder>();
  let [pid, writable] = [0, false];
  for (const line of output.split("\n")) {
    const value = line.slice(1);
    if (line.startsWith("p")) pid = Number(value);
    else if (line.startsWith("a")) writable = value === "w" || value === "u";
    else if (line.startsWith("n") && writable) {
      const file = comparable(unescapeName(value));
      const earlier = writers.get(file);
      const known = typeof earlier === "object" ? [...(earlier.otherPids ?? []), earlier.pid] : [];
      const otherPids = known.filter((other) => other !== pid);
      writers.set(file, otherPids.length > 0 ? { pid, otherPids } : { pid });
    }
  }
  return writers;
}

/** Only this user's processes are looked at, so finding none says nothing about another user's file. */
const unheld = ({ uid }: Stats): Holder => (uid === process.getuid?.() ? "free" : "hidden");

interface Answer {
  holder: Holder;
  /** Differs once the lock file has been replaced or touched. */
  signature: string;
  at: number;
}

const signatureOf = ({ ino, ctimeMs }: Stats) => `${ino} ${ctimeMs}`;

function isCurrent({ holder, at }: Answer): boolean {
  const age = Math.abs(Date.now() - at);
  return typeof holder === "object" ? age < KEEP_HELD_MS && answersSignalZero(holder.pid) : age < KEEP_FREE_MS;
}

export class Lsof {
  readonly #answers = new Map<string, Answer>();

  constructor(private readonly run: RunHelper) {}

  async lockHolders(files: string[]): Promise<Map<string, Holder>> {
    for (const [file, answer] of this.#answers) if (!isCurrent(answer)) this.#answers.delete(file);
    let writers: Promise<Map<string, Holder>> | undefined;
    // All before lsof starts, so that no answer is kept for a file that is newer than it.
    const stats = await Promise.all(files.map((file) => fs.stat(file).catch(ifMissing)));
    const holders = files.map(async (file, index): Promise<[string, Holder]> => {
      const [stat, known] = [stats[index], this.#answers.get(file)];
      if (!stat) return [file, "free"];
      if (known?.signature === signatureOf(stat)) return [file, known.holder];
      writers ??= this.#writers();
      const [open, real] = await Promise.all([writers, fs.realpath(file).catch(ifMissing)]);
      const holder = open.get(comparable(real ?? file)) ?? unheld(stat);
      this.#answers.set(file, { holder, signature: signatureOf(stat), at: Date.now() });
      return [file, holder];
    });
    return new Map(await Promise.all(holders));
  }

  async writersUnder(folder: string): Promise<(file: string) => Holder> {
    const [writers, real, stat] = await Promise.all([this.#writers(), fs.realpath(folder), fs.stat(folder)]);
    return (file) => writers.get(comparable(path.join(real, path.relative(folder, file)))) ?? unheld(stat);
  }

  async workingFolders(pids: number[]): Promise<Map<number, string>> {
    const output = await this.run("lsof", ["-b", "-w", "-F", "pn", "-a", "-d", "cwd", "-p", pids.join(",")]);
    return new Map(
      [...output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map(([, pid, name = ""]) => [
        Number(pid),
        unescapeName(name),
      ]),
    );
  }

  /** The first Unix socket of a process that has a path. */
  async socketOf(pid: number): Promise<string | undefined> {
    const output = await this.run("lsof", ["-b", "-w", "-F", "n", "-a", "-U", "-p", String(pid)]);
    const [, name] = /^n(?!->)(.+)$/m.exec(output) ?? [];
    return name && unescapeName(name);
  }

  /**
   * `-b` keeps lsof from touching each mount, which hangs on a lost server. It cannot then be asked about named files,
   * so it lists this user's open descriptors, without the mapped libraries that are most of its work.
   */
  async #writers(): Promise<Map<string, Holder>> {
    const selection = ["-a", "-u", String(process.getuid?.()), "-d", "0-999999"];
    const output = await this.run("lsof", ["-b", "-w", "-n", "-P", "-F", "pan", ...selection]);
    // Our own descriptors belong in the list, so an empty one is no answer.
    if (output === "") throw new Error("lsof listed no open files");
    return parseWriters(output);
  }
}
