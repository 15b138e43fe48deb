// The tools of Copilot CLI that mean something to us.

import { asFields } from "../shared/fields";
import { edits, type FileTool, patches, reads, runs, writes } from "../shared/file-tools";
import { wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

const view = reads("path");
const create = writes("path", "file_text");
const edit = edits("path", "old_str", "new_str");

/** `str_replace_editor` is several tools under one name, and its `command` says which. */
const EDITOR_COMMANDS = new Map<unknown, FileTool>(Object.entries({ view, create, str_replace: edit }));

export const toolCall = toolCallWith(
  {
    view,
    create,
    edit,
    str_replace: edit,
    str_replace_editor: (input) => EDITOR_COMMANDS.get(asFields(input)?.["command"])?.(input) ?? [],
    apply_patch: patches(["input", "patch"]),
    bash: runs("command"),
  },
  { update_todo: wholeTodoList },
);

/** The tools that are themselves a request to the user. */
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["ask_user", "question"],
  ["exit_plan_mode", "plan"],
]);

export const SUBAGENT_TOOL = "task";
