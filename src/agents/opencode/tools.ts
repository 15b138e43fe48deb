// The tools of OpenCode that mean something to us.
import { edits, patches, reads, runs, writes } from "../shared/file-tools";
import { wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

/** The argument's name in version 1, and in version 2. */
const FILE = ["filePath", "path"];

export const toolCall = toolCallWith(
  {
    read: reads(FILE),
    write: writes(FILE, "content"),
    edit: edits(FILE, "oldString", "newString"),
    multiedit: edits(FILE, "oldString", "newString"),
    patch: patches("patchText"),
    apply_patch: patches("patchText"),
    bash: runs("command", "workdir"),
    shell: runs("command", "workdir"),
  },
  { todowrite: wholeTodoList },
);

/** The tools that are themselves a request to the user. */
export const ASKING_TOOLS = new Map<unknown, "question" | "plan">([
  ["question", "question"],
  ["plan_exit", "plan"],
]);
