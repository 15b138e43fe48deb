import { expect, it } from "vitest";
import { fileUsesOf } from "../../../src/agents/shared/file-uses";
import { toolCall } from "../../../src/agents/shared/tool-calls";
import { FilesReducer } from "../../../src/features/page/files";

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
  ["Edit", { file_path: "a.ts", old_string: "old", new_string: "new" }, EDITED],
  ["MultiEdit", { file_path: "a.ts", edits: [{ old_string: "old", new_string: "new" }] }, EDITED],
  ["edit", { filePath: "a.ts", oldString: "old", newString: "new" }, EDITED],
  ["edit", { path: "a.ts", edits: [{ oldText: "old", newText: "new" }] }, EDITED],
  ["str_replace_editor", { command: "str_replace", path: "a.ts", old_str: "old", new_str: "new" }, EDITED],
  ["apply_patch", PATCH, PATCHED],
  ["apply_patch", { patchText: PATCH.replaceAll("\n", "\r\n") }, PATCHED],
  ["shell", { command: ["apply_patch", PATCH] }, PATCHED],
  ["exec_command", { cmd: `apply_patch <<'EOF'\n${PATCH}\nEOF` }, PATCHED],
  ["exec_command", { cmd: "sed -n '1,80p' a.ts", workdir: "/app" }, read("/app/a.ts")],
  ["shell", { command: ["bash", "-lc", "cat 'my notes.md'"] }, read("my notes.md")],
  ["exec_command", { cmd: "cat a.ts b.ts 2>/dev/null" }, [...read("a.ts"), ...read("b.ts")]],
  ["exec_command", { cmd: "ls; cd lib && nl -ba  a.ts | sed -n '1,9p'" }, read("lib/a.ts")],
  ["exec_command", { cmd: "echo 'x; cat a.ts'" }, []],
  ["exec_command", { cmd: "cat *.ts" }, []],
  ["exec_command", { cmd: "cat > run.sh <<'EOF'\ncat a.ts\nEOF" }, []],
  ["Bash", { command: "cat a.ts > b.ts" }, []],
  ["Bash", { command: `echo '${PATCH}'` }, []],
  ["mcp__drive__read", { path: "a.ts" }, []],
  ["Read", { file_path: 7 }, []],
  ["Edit", null, []],
])("finds the files of %s, case %#", (name, input, uses) => {
  expect(fileUsesOf(name, input)).toEqual(uses);
});

it("takes a moved file for deleted at its old path, and changed at its new one", () => {
  const patch = "*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n@@\n-old\n+new\n*** End Patch";
  expect(fileUsesOf("apply_patch", patch)).toMatchObject([
    { path: "a.ts", action: "delete" },
    { path: "b.ts", action: "edit", edits: [{ before: "old\n", after: "new\n" }] },
  ]);
});

function filesAfter(cwd, calls) {
  const reducer = new FilesReducer();
  for (const [index, [name, file_path, isError = false]] of calls.entries()) {
    reducer.add(toolCall(null, "id", name, { file_path }), { line: index + 1 });
    reducer.add({ type: "toolResult", callId: "id", isError }, { line: index + 1 });
  }
  return reducer.files(cwd);
}

it("lists a file once however it was spelt, the changed ones first, and leaves out what failed", () => {
  const calls = [
    ["Read", "/etc/hosts"],
    ["Read", "./z.ts"],
    ["Edit", "/app/z.ts"],
    ["Read", "lib/../z.ts"],
    ["Edit", "refused.ts", true],
  ];
  expect(filesAfter("/app", calls)).toEqual([
    { path: "/app/z.ts", shortPath: "z.ts", reads: 2, changes: 1, isDeleted: false, line: 3 },
    { path: "/etc/hosts", shortPath: "/etc/hosts", reads: 1, changes: 0, isDeleted: false, line: 1 },
  ]);
});

it("reads the paths of a Windows session as Windows does, on any system", () => {
  expect(filesAfter("C:\\app", [["Read", "src/a.ts"]])).toMatchObject([
    { path: "C:\\app\\src\\a.ts", shortPath: "src\\a.ts" },
  ]);
});
