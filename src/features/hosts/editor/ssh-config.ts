import fs from "node:fs/promises";
import path from "node:path";

/** As deep as OpenSSH follows `Include`. */
const MAX_DEPTH = 16;

/** The words of a line, of which one in quotes may hold blanks. */
export const wordsOf = (line: string): string[] =>
  [...line.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map(([, double, single, bare]) => double ?? single ?? bare ?? "");

/** Like `ssh`, it passes over a file that is not there. */
function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (!["ENOENT", "ENOTDIR", "EISDIR"].includes(error.code ?? "")) throw error;
}

async function filesMatching(pattern: string): Promise<string[]> {
  if (!/[*?]/.test(pattern)) return [pattern];
  const source = path.basename(pattern).replace(/\W/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
  const files: string[] = [];
  for (const folder of await filesMatching(path.dirname(pattern))) {
    const names = (await fs.readdir(folder).catch(ifMissing)) ?? [];
    files.push(...names.filter((name) => new RegExp(`^${source}$`).test(name)).map((name) => path.join(folder, name)));
  }
  return files;
}

/** The names after `Host` that are no patterns, in the user's config and what it includes. No key is opened. */
export async function sshHostNames(userHome: string): Promise<string[]> {
  const folder = path.join(userHome, ".ssh");
  const [names, read] = [new Set<string>(), new Set<string>()];

  async function readConfig(file: string, depth: number): Promise<void> {
    if (read.has(file) || depth > MAX_DEPTH) return;
    read.add(file);
    const text = (await fs.readFile(file, "utf8").catch(ifMissing)) ?? "";
    for (const [, keyword = "", rest = ""] of text.matchAll(/^\s*(host|include)[ \t=]+(.*)/gim)) {
      for (const word of wordsOf(rest.replace(/(^|\s)#.*/, ""))) {
        if (keyword.toLowerCase() === "include") {
          const pattern = path.resolve(
            folder,
            word.replace(/^~(?=[\\/])/, () => userHome),
          );
          for (const included of await filesMatching(pattern)) await readConfig(included, depth + 1);
        } else if (!/[*?!]|^-/.test(word)) names.add(word);
      }
    }
  }

  await readConfig(path.join(folder, "config"), 0);
  return [...names];
}
