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

/** Git commands that act on the whole working tree. Making a branch moves nothing, and nor does naming other files. */
const MOVES_WORK = [
  /^switch (?!.*(-c|--create)\b)/i,
  /^checkout( -[fq]| --force| --detach)* (-|[\w@][\w/@~^-]*)$/,
  /^(checkout|restore)( HEAD| --| --worktree| --source[= ]\S+)* (\.|:\/)$/,
  /^stash( (push|save)\b| -|$)(?!.* -- )(?!- )/,
  /^reset\b.* --hard\b/,
  /^clean( -[dxq]*f[dfxq]*| -[dxq]+| --force)+$/,
];

const below = (folder: string | undefined, file: string) =>
  folder && !path.isAbsolute(file) ? path.join(folder, file) : file;

const useBelow = (folder: string | undefined, use: FileUse): FileUse => ({
  ...use,
  path: below(folder, use.path),
  ...(use.movedFrom && { movedFrom: below(folder, use.movedFrom) }),
});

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

/** Each with the folder that the commands before it have changed to. */
function placedCommandsIn(line: string, start?: string): [command: string, folder: string | undefined][] {
  let folder = start;
  return commandsIn(line).map((command) => {
    if (command.startsWith("cd ")) folder = below(folder, fileNamed(command.slice(3)) ?? command.slice(3));
    return [command, folder];
  });
}

/** The files that a line of shell prints. Codex has no other way to read. */
function readsIn(line: string): FileUse[] {
  return placedCommandsIn(line).flatMap(([command, folder]) => {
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
      ? usesInPatch(command).map((use) => useBelow(folder, use))
      : readsIn(command);
  return uses.map((use) => useBelow(asText(workingFolder), use));
}

/** See `ToolCall.checkouts`. `given` is as for `usesInCommand`. */
export function checkoutsIn(given: unknown, workingFolder = "."): string[] {
  const line = asText([given].flat().at(-1)) ?? "";
  if (!line.includes("git ")) return [];
  return placedCommandsIn(line, workingFolder).flatMap(([command, folder = "."]) => {
    const [, inFolder, rest = ""] = /^git(?: -C ('[^']*'|"[^"]*"|\S+))? (.*)/.exec(command) ?? [];
    return MOVES_WORK.some((pattern) => pattern.test(rest)) ? below(folder, fileNamed(inFolder ?? ".") ?? ".") : [];
  });
}
