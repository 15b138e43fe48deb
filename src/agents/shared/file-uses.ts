// The files that a tool call reads or changes, from its input, in every agent's spelling.
import path from "node:path";
import type { Edit, FileUse } from "../../model/conversation";
import { asFields, asList, asText, type Fields } from "./fields";

/** By name in lower case. An MCP tool's `path` need not be a file on this machine, so only agents' own tools count. */
const ACTIONS = new Map<string, FileUse["action"]>([
  ...["read", "read_file", "view", "view_image", "notebookread"].map((name) => [name, "read"] as const),
  ...["edit", "multiedit", "replace", "str_replace", "notebookedit"].map((name) => [name, "edit"] as const),
  ...["write", "write_file", "create"].map((name) => [name, "write"] as const),
]);
const SHELLS = new Set(["bash", "shell", "shell_command", "exec_command", "run_shell_command"]);

const PATH_KEYS = ["file_path", "filePath", "notebook_path", "absolute_path", "path"];
const BEFORE_KEYS = ["old_string", "oldString", "old_str", "oldText"];
const AFTER_KEYS = ["new_string", "newString", "new_str", "newText", "new_source", "content", "file_text"];

const PATCH_START = "*** Begin Patch";
const PATCH_ACTIONS: Record<string, FileUse["action"]> = { Add: "write", Update: "edit", Delete: "delete" };
/** A word in quotes, a plain one, or an operator. */
const SHELL_WORD = /'[^']*'?|"(?:[^"\\]+|\\.)*"?|2>(?:&1|\/dev\/null)|&&|\|\||[;|\n]|[^\s;|&'"]+|\S/g;
const PRINTS_FILES =
  /^(?:cat(?: -[nAs])?|nl(?: -ba)?|(?:head|tail)(?: -[nc] ?\+?\d+| -\d+)?|sed -n ['"]?[\d,$p;]+p['"]?) (.+)$/;
/** One that needs no expansion. */
const FILE_NAME = /^(?:'([^']+)'|"([^"$`]+)"|([\p{L}\p{N}_./][\p{L}\p{N}_./@+-]*))$/u;

const textAt = (fields: Fields, keys: string[]) =>
  keys.map((key) => asText(fields[key])).find((text) => text !== undefined);

function editIn(fields: Fields): Edit[] {
  const after = textAt(fields, AFTER_KEYS);
  return after === undefined ? [] : [{ before: textAt(fields, BEFORE_KEYS) ?? "", after }];
}

/** Codex's patch format, which OpenCode and Copilot CLI also take. */
export function usesInPatch(patch: string): FileUse[] {
  const uses: FileUse[] = [];
  let edit: Edit | undefined;
  for (const line of patch.slice(patch.indexOf(PATCH_START)).split(/\r?\n/)) {
    if (line.startsWith("*** End Patch")) break;
    const [, verb = "", file] = /^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+)/.exec(line) ?? [];
    const current = uses.at(-1);
    if (file) {
      // A move leaves nothing at the old path.
      if (!verb && current) current.action = "delete";
      uses.push({ path: file.trim(), action: PATCH_ACTIONS[verb] ?? "edit", edits: [] });
    }
    if (!current || !/^([ +-]|$)/.test(line)) {
      edit = undefined;
      continue;
    }
    if (!edit) {
      edit = { before: "", after: "" };
      current.edits.push(edit);
    }
    if (line[0] !== "+") edit.before += `${line.slice(1)}\n`;
    if (line[0] !== "-") edit.after += `${line.slice(1)}\n`;
  }
  return uses;
}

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

export function usesInCommand(fields: Fields): FileUse[] {
  // In a list, such as `bash -lc SCRIPT` or `apply_patch PATCH`, the last word is the one that matters.
  const words = [fields["command"] ?? fields["cmd"]].flat().map(asText);
  const command = words.at(-1)?.trim() ?? "";
  const [start, folder] = /^(?:cd (\S+) && )?apply_patch\b/.exec(command) ?? [];
  const runsPatch = start !== undefined || words[0] === "apply_patch";
  const uses =
    runsPatch && command.includes(PATCH_START)
      ? usesInPatch(command).map((use) => ({ ...use, path: below(folder, use.path) }))
      : readsIn(command);
  return uses.map((use) => ({ ...use, path: below(textAt(fields, ["workdir", "dir_path"]), use.path) }));
}

export function fileUsesOf(toolName: string, input: unknown): FileUse[] {
  const name = toolName.toLowerCase();
  const fields = asFields(input) ?? {};
  if (SHELLS.has(name)) return usesInCommand(fields);
  if (name === "apply_patch" || name === "patch")
    return usesInPatch(asText(input) ?? textAt(fields, ["input", "patch", "patchText"]) ?? "");

  // Anthropic's editor tool is several tools under one name.
  const action = ACTIONS.get(name === "str_replace_editor" ? (asText(fields["command"]) ?? "") : name);
  const file = action && textAt(fields, PATH_KEYS);
  if (!action || !file) return [];
  return [{ path: file, action, edits: action === "read" ? [] : [fields, ...asList(fields["edits"])].flatMap(editIn) }];
}
