// The tools of Pi that mean something to us.
import { edits, reads, runs, writes } from "../shared/file-tools";
import { toolCallWith } from "../shared/tool-calls";

const FILE = ["path", "file_path"];

export const toolCall = toolCallWith({
  read: reads(FILE),
  write: writes(FILE, "content"),
  edit: edits(FILE, "oldText", "newText"),
  bash: runs("command"),
});
