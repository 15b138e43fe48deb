// The files that a tool call reads or changes, from its input, in every agent's spelling.
import path from "node:path";
import type { Edit, FileUse } from "../model/conversation";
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
/** A command that only prints one file. Codex has no other way to read. */
const PRINTS_FILE =
  /^(?:cat(?: -n)?|nl(?: -ba)?|(?:head|tail)(?: -n ?\+?\d+| -\d+)?|sed -n ['"]?[\d,$]+p['"]?) (?:'([^']+)'|"([^"$`]+)"|([\w./][\w./@+-]*))(?: \| sed -n ['"]?[\d,$]+p['"]?)?$/;

const textAt = (fields: Fields, keys: string[]) =>
  keys.map((key) => asText(fields[key])).find((text) => text !== undefined);

function editIn(fields: Fields): Edit[] {
  const after = textAt(fields, AFTER_KEYS);
  return after === undefined ? [] : [{ before: textAt(fields, BEFORE_KEYS) ?? "", after }];
}

/** Codex's patch format, which OpenCode and Copilot CLI also take. */
function usesInPatch(patch: string): FileUse[] {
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

/** The patches in a script that calls `apply_patch` with a template or a string in double quotes. */
function usesInScript(script: string): FileUse[] {
  return [...script.matchAll(/(["`])(\*\*\* Begin Patch.*?\*\*\* End Patch)/gs)].flatMap(([, , literal = ""]) =>
    usesInPatch(literal.replace(/\\(.)/g, (_, escaped) => ({ n: "\n", t: "\t", r: "" })[escaped as string] ?? escaped)),
  );
}

function usesInCommand(fields: Fields): FileUse[] {
  // In a list, such as `bash -lc SCRIPT` or `apply_patch PATCH`, the last word is the one that matters.
  const words = [fields["command"] ?? fields["cmd"]].flat().map(asText);
  const command = words.at(-1)?.trim() ?? "";
  const runsPatch = words[0] === "apply_patch" || /^(cd \S+ && )?apply_patch\b/.test(command);
  const file = PRINTS_FILE.exec(command)?.slice(1).find(Boolean);
  const read: FileUse[] = file ? [{ path: file, action: "read", edits: [] }] : [];
  const folders = [textAt(fields, ["workdir", "dir_path"]), /^cd (\S+) && /.exec(command)?.[1]];
  return (runsPatch && command.includes(PATCH_START) ? usesInPatch(command) : read).map((use) => ({
    ...use,
    path: folders.reduceRight<string>(
      (below, folder) => (folder && !path.isAbsolute(below) ? path.join(folder, below) : below),
      use.path,
    ),
  }));
}

export function fileUsesOf(toolName: string, input: unknown): FileUse[] {
  const name = toolName.toLowerCase();
  const fields = asFields(input) ?? {};
  if (SHELLS.has(name)) return usesInCommand(fields);
  if (name === "exec") return usesInScript(asText(input) ?? "");
  if (name === "apply_patch" || name === "patch")
    return usesInPatch(asText(input) ?? textAt(fields, ["input", "patch", "patchText"]) ?? "");

  // Anthropic's editor tool is several tools under one name.
  const action = ACTIONS.get(name === "str_replace_editor" ? (asText(fields["command"]) ?? "") : name);
  const file = action && textAt(fields, PATH_KEYS);
  if (!action || !file) return [];
  return [{ path: file, action, edits: action === "read" ? [] : [fields, ...asList(fields["edits"])].flatMap(editIn) }];
}
