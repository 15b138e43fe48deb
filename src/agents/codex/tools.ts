// The tools of Codex that mean something to us.
import { patches, reads, runs } from "../shared/file-tools";
import { wholeTodoList } from "../shared/todos";
import { toolCallWith } from "../shared/tool-calls";

export const toolCall = toolCallWith(
  {
    read_file: reads("file_path"),
    view_image: reads("path"),
    apply_patch: patches(["input", "patch"]),
    shell: runs("command", "workdir"),
    shell_command: runs("command", "workdir"),
    exec_command: runs("cmd", "workdir"),
  },
  { update_plan: wholeTodoList },
);
