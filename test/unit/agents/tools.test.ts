import { expect, it } from "vitest";
import { toolCall as claude } from "../../../src/agents/claude/tools";
import { toolCall as codex } from "../../../src/agents/codex/tools";
import { toolCall as copilot } from "../../../src/agents/copilot/tools";
import { toolCall as gemini } from "../../../src/agents/gemini/tools";
import { toolCall as opencode } from "../../../src/agents/opencode/tools";
import { toolCall as pi } from "../../../src/agents/pi/tools";
import { toolCall as qwen } from "../../../src/agents/qwen/tools";

const PATCH = [
  "*** Begin Patch",
  "*** Update File: a.ts",
  "@@",
  " kept",
  "-old",
  "+new",
  "*** Add File: b.ts",
  "+born",
  "*** Delete File: c.ts",
  "*** End Patch",
].join("\n");
const PATCHED = [
  { path: "a.ts", action: "edit", edits: [{ before: "kept\nold\n", after: "kept\nnew\n" }] },
  { path: "b.ts", action: "write", edits: [{ before: "", after: "born\n" }] },
  { path: "c.ts", action: "delete", edits: [] },
];
const EDITED = [{ path: "a.ts", action: "edit", edits: [{ before: "old", after: "new" }] }];
const read = (path) => [{ path, action: "read", edits: [] }];

it.each([
  [claude, "Edit", { file_path: "a.ts", old_string: "old", new_string: "new" }, EDITED],
  [claude, "MultiEdit", { file_path: "a.ts", edits: [{ old_string: "old", new_string: "new" }] }, EDITED],
  [opencode, "edit", { filePath: "a.ts", oldString: "old", newString: "new" }, EDITED],
  [pi, "edit", { path: "a.ts", edits: [{ oldText: "old", newText: "new" }] }, EDITED],
  [copilot, "str_replace_editor", { command: "str_replace", path: "a.ts", old_str: "old", new_str: "new" }, EDITED],
  [codex, "apply_patch", PATCH, PATCHED],
  [opencode, "apply_patch", { patchText: PATCH.replaceAll("\n", "\r\n") }, PATCHED],
  [codex, "shell", { command: ["apply_patch", PATCH] }, PATCHED],
  [codex, "exec_command", { cmd: `apply_patch <<'EOF'\n${PATCH}\nEOF` }, PATCHED],
  [codex, "exec_command", { cmd: "sed -n '1,80p' a.ts", workdir: "/app" }, read("/app/a.ts")],
  [codex, "shell", { command: ["bash", "-lc", "cat 'my notes.md'"] }, read("my notes.md")],
  [codex, "exec_command", { cmd: "cat a.ts b.ts 2>/dev/null" }, [...read("a.ts"), ...read("b.ts")]],
  [codex, "exec_command", { cmd: "ls; cd lib && nl -ba  a.ts | sed -n '1,9p'" }, read("lib/a.ts")],
  [codex, "exec_command", { cmd: "echo 'x; cat a.ts'" }, []],
  [codex, "exec_command", { cmd: "cat *.ts" }, []],
  [codex, "exec_command", { cmd: "cat > run.sh <<'EOF'\ncat a.ts\nEOF" }, []],
  [claude, "Bash", { command: "cat a.ts > b.ts" }, []],
  [claude, "Bash", { command: `echo '${PATCH}'` }, []],
  [claude, "mcp__drive__read", { path: "a.ts" }, []],
  [claude, "Read", { file_path: 7 }, []],
  [claude, "Edit", null, []],
  [gemini, "replace", { file_path: "a.ts", old_string: "old", new_string: "new" }, EDITED],
  [gemini, "run_shell_command", { command: "cat a.ts", dir_path: "lib" }, read("lib/a.ts")],
  [qwen, "run_shell_command", { command: "cat a.ts", directory: "/app" }, read("/app/a.ts")],
  [qwen, "notebook_edit", { notebook_path: "a.ipynb" }, [{ path: "a.ipynb", action: "edit", edits: [] }]],
  [copilot, "create", { path: "b.ts", file_text: "born\n" }, [PATCHED[1]]],
  // An extension's tool may have the name of another agent's own.
  [pi, "create", { path: "issues/7" }, []],
  [pi, "constructor", {}, []],
])("finds the files of a call, case %#", (toolCall, name, input, uses) => {
  expect(toolCall(null, "id", name, input).files ?? []).toEqual(uses);
});

it("takes a moved file for deleted at its old path, and changed at its new one", () => {
  const patch = "*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n@@\n-old\n+new\n*** End Patch";
  expect(codex(null, "id", "apply_patch", patch).files).toMatchObject([
    { path: "a.ts", action: "delete" },
    { path: "b.ts", action: "edit", edits: [{ before: "old\n", after: "new\n" }] },
  ]);
});
