import { expect, it } from "vitest";
import { toolCall } from "../../../src/agents/claude/tools";
import { FilesReducer } from "../../../src/features/page/files";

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
