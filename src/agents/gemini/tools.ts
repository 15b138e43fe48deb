// The tools of Gemini CLI that mean something to us.
import { edits, reads, runs, writes } from "../shared/file-tools";
import { wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

export const toolCall = toolCallWith(
  {
    read_file: reads(["file_path", "absolute_path"]),
    write_file: writes("file_path", "content"),
    replace: edits("file_path", "old_string", "new_string"),
    run_shell_command: runs("command", "dir_path"),
  },
  { write_todos: wholeTodoList },
);

/** The tools that are themselves a request to the user. */
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["ask_user", "question"],
  ["exit_plan_mode", "plan"],
]);
