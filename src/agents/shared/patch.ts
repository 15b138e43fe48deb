// Codex's patch format, which OpenCode and Copilot CLI also take.
import type { Edit, FileUse } from "../../model/conversation";

export const PATCH_START = "*** Begin Patch";
const PATCH_ACTIONS: Record<string, FileUse["action"]> = { Add: "write", Update: "edit", Delete: "delete" };

export function usesInPatch(patch: string): FileUse[] {
  const uses: FileUse[] = [];
  let edit: Edit | undefined;
  for (const line of patch.slice(patch.indexOf(PATCH_START)).split(/\r?\n/)) {
    if (line.startsWith("*** End Patch")) break;
    const [, verb = "", file] = /^\*\*\* (?:(Add|Update|Delete) File|Move to): (.+)/.exec(line) ?? [];
    const current = uses.at(-1);
    if (file) {
      // A move leaves nothing at the old path.
      const moved = verb ? undefined : current;
      if (moved) moved.action = "delete";
      uses.push({
        path: file.trim(),
        action: PATCH_ACTIONS[verb] ?? "edit",
        edits: [],
        ...(moved && { movedFrom: moved.path }),
      });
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
