// The files that a shell command prints or patches, as far as its words alone tell.
import path from "node:path";
import type { FileUse } from "../../model/conversation";
import { asText } from "./fields";
import { PATCH_START, usesInPatch } from "./patch";

/** A word in quotes, a plain one, or an operator. */
const SHELL_WORD = /'[^']*'?|"(?:[^"\\]+|\\.)*"?|2>(?:&1|\/dev\/null)|&&|\|\||[;|\n]|[^\s;|&'"]+|\S/g;
const PRINTS_FILES =
  /^(?:cat(?: -[nAs])?|nl(?: -ba)?|(?:head|tail)(?: -[nc] ?\+?\d+| -\d+)?|sed -n ['"]?[\d,$p;]+p['"]?) (.+)$/;
/** A file name that the shell would not expand. */
const FILE_NAME = /^(?:'([^']+)'|"([^"$`]+)"|([\p{L}\p{N}_./][\p{L}\p{N}_./@+-]*))$/u;

const below = (folder: string | undefined, file: string) =>
  folder && !path.isAbsolute(file) ? path.join(folder, file) : file;

const fileNamed = (word: string) => FILE_NAME.exec(word)?.slice(1).find(Boolean);

/** The first command of each pipeline in a list, with one blank between its words. It stops at a here-document. */
function commandsIn(line: string): string[] {
  const pipelines = [""];
  let end = 0;
  for (const { 0: word, index } of line.matchAll(SHELL_WORD)) {
    if (["&&", "||", ";", "\n"].includes(word)) pipelines.push("");
    else if (/^[^'"]*<</.test(word)) break;
    else if (!word.startsWith("2>")) pipelines[pipelines.length - 1] += index > end || word === "|" ? ` ${word}` : word;
    end = index + word.length;
  }
  return pipelines.map((pipeline) => pipeline.split(" |")[0]?.trim() ?? "");
}

/** The files that a line of shell prints. Codex has no other way to read. */
function readsIn(line: string): FileUse[] {
  let folder: string | undefined;
  return commandsIn(line).flatMap((command) => {
    if (command.startsWith("cd ")) folder = below(folder, fileNamed(command.slice(3)) ?? command.slice(3));
    const files = (PRINTS_FILES.exec(command)?.[1]?.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? []).map(fileNamed);
    // Anything but a plain name, such as a redirection, makes it more than a read.
    if (!files.every((file) => file !== undefined)) return [];
    return files.map((file): FileUse => ({ path: below(folder, file), action: "read", edits: [] }));
  });
}

/** `given` is a line of shell, or a list of words. */
export function usesInCommand(given: unknown, workingFolder?: unknown): FileUse[] {
  // In a list, such as `bash -lc SCRIPT` or `apply_patch PATCH`, the last word is the one that matters.
  const words = [given].flat().map(asText);
  const command = words.at(-1)?.trim() ?? "";
  const [start, folder] = /^(?:cd (\S+) && )?apply_patch\b/.exec(command) ?? [];
  const runsPatch = start !== undefined || words[0] === "apply_patch";
  const uses =
    runsPatch && command.includes(PATCH_START)
      ? usesInPatch(command).map((use) => ({ ...use, path: below(folder, use.path) }))
      : readsIn(command);
  return uses.map((use) => ({ ...use, path: below(asText(workingFolder), use.path) }));
}
