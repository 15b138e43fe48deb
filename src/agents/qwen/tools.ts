// The tools of Qwen Code that mean something to us.
import { edits, reads, runs, writes } from "../shared/file-tools";
import { wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

export const toolCall = toolCallWith(
  {
    read_file: reads(["file_path", "absolute_path"]),
    write_file: writes("file_path", "content"),
    edit: edits("file_path", "old_string", "new_string"),
    replace: edits("file_path", "old_string", "new_string"),
    notebook_edit: edits("notebook_path", [], "new_source"),
    run_shell_command: runs("command", "directory"),
  },
  { todo_write: wholeTodoList },
);

/** The tools that are themselves a request to the user. */
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["ask_user_question", "question"],
  ["exit_plan_mode", "plan"],
]);
