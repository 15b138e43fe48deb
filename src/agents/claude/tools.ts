// The tools of Claude Code that mean something to us.
import { edits, reads, runs, writes } from "../shared/file-tools";
import { oneTodo, wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

export const toolCall = toolCallWith(
  {
    Read: reads("file_path"),
    Write: writes("file_path", "content"),
    Edit: edits("file_path", "old_string", "new_string"),
    MultiEdit: edits("file_path", "old_string", "new_string"),
    NotebookRead: reads("notebook_path"),
    NotebookEdit: edits("notebook_path", [], "new_source"),
    Bash: runs("command"),
  },
  { TodoWrite: wholeTodoList, TaskCreate: oneTodo, TaskUpdate: oneTodo },
);

/** The tools that are themselves a request to the user. */
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["AskUserQuestion", "question"],
  ["ExitPlanMode", "plan"],
]);

export const SUBAGENT_TOOLS = ["Agent", "Task"];
