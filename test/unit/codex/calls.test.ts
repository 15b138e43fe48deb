import { describe, expect, it } from "vitest";
import { World } from "../../support/world";
import { openPage } from "../page/pages";

const patchOf = (change) => `*** Begin Patch\n${change}\n*** End Patch`;
const deletion = (file) => patchOf(`*** Delete File: ${file}`);
const applying = (patch) => `await tools.apply_patch(${JSON.stringify(patch)});`;
const deleted = (file, status = "completed") => [
  "FileChange",
  { id: "exec-1", changes: { [`/projects/shop/${file}`]: { type: "delete", content: "" } }, status },
];
const ran = (command, status) => [
  "CommandExecution",
  { id: "exec-2", command: ["/bin/bash", "-lc", command], cwd: "file:///projects/shop/my%20lib", status },
];

/** Whether each call failed, and each file with its reads and changes. */
async function outcomesOf(write, meta = {}) {
  const world = new World();
  write(world.codex(meta).prompt("Go")).count(9000);
  const page = await openPage(world);
  const calls = (await page.rows()).filter(({ kind }) => kind === "tool");
  return {
    names: calls.map(({ name }) => name),
    targets: calls.map(({ target }) => target),
    failed: calls.map(({ isError }) => isError),
    files: (await page.ask("files")).map(({ shortPath, reads, changes }) => [shortPath, reads, changes]),
  };
}

it.each([
  ["Chunk ID: 1\nWall time: 1.0 seconds\nProcess exited with code 1\nOutput:\n", true],
  ["Command: bash -lc x\nChunk ID: 1\nProcess exited with code -1\nOutput:\n", true],
  ["Exit code: 127\nWall time: 0 seconds\nOutput:\n", true],
  ['{"output":"","metadata":{"exit_code":2,"duration_seconds":0.1}}', true],
  ["Wall time: 0.1 seconds\naborted by user", true],
  ["aborted by user after 0.1s", true],
  ["patch rejected by user", true],
  ["apply_patch verification failed: Failed to find expected lines", true],
  ['exec_command failed: CreateProcess { message: "Rejected" }', true],
  ["unsupported call: fly", true],
  ["Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1\nbuild failed", false],
  ["Chunk ID: 1\nProcess running with session ID 7\nOutput:\n", false],
  ['{"output":"failed","metadata":{"exit_code":0,"duration_seconds":0.1}}', false],
  ["Plan updated", false],
])("the output %j fails its call: %s", async (output, failed) => {
  expect(await outcomesOf((thread) => thread.customCall("apply_patch", deletion("a.ts")).output(output))).toMatchObject(
    {
      failed: [failed],
      files: failed ? [] : [["a.ts", 0, 1]],
    },
  );
});

it.each([
  ["item_completed", { item: { type: "McpToolCall", id: "call_1", status: "failed" } }, true],
  ["item_completed", { item: { type: "McpToolCall", id: "call_0", status: "failed" } }, false],
  ["mcp_tool_call_end", { call_id: "call_1", result: { Ok: { isError: true } } }, true],
  ["mcp_tool_call_end", { call_id: "call_1", result: { Err: "No server" } }, true],
  ["mcp_tool_call_end", { call_id: "call_1", result: { Ok: { isError: false } } }, false],
  ["patch_apply_end", { call_id: "call_1", success: false }, true],
  ["exec_command_end", { call_id: "call_1", exit_code: 3 }, true],
])("%s %j fails a call whose output does not say: %s", async (type, fields, failed) => {
  const outcomes = await outcomesOf((thread) => thread.call("find").event(type, fields).output("No such ticket"));
  expect(outcomes.failed).toEqual([failed]);
});

describe("a script", () => {
  const PAGINATED = { history_mode: "paginated" };

  it("reads and changes the files that it names, where Codex records no more", async () => {
    const script = `text(await tools.exec_command({ workdir: "lib", cmd: 'sed -n "1,9p" a.ts' }));
      await Promise.all([tools.exec_command({"cmd":"cat b.ts"}), tools.exec_command({cmd: \`cat \${file}\`})]);`;
    const outcomes = await outcomesOf((thread) =>
      thread
        .customCall("exec", script)
        .scriptOutput("completed")
        .customCall("exec", applying(deletion("c.ts")))
        .scriptOutput("completed")
        .customCall("exec", applying(deletion("refused.ts")))
        .scriptOutput("failed"),
    );
    expect(outcomes).toMatchObject({
      targets: [expect.stringMatching(/^sed -n "1,9p" a.ts; cat b.ts/), "c.ts", "refused.ts"],
      failed: [false, false, true],
      files: [
        ["c.ts", 0, 1],
        ["b.ts", 1, 0],
        ["lib/a.ts", 1, 0],
      ],
    });
  });

  it("that is refused its second patch has still made its first", async () => {
    const write = (thread) =>
      thread
        .customCall("exec", applying(deletion("a.ts")) + applying(deletion("b.ts")))
        .completed(...deleted("a.ts"))
        .completed(...deleted("b.ts", "declined"))
        .scriptOutput("failed");
    expect(await outcomesOf(write, PAGINATED)).toMatchObject({ failed: [true], files: [["a.ts", 0, 1]] });
  });

  it("has the outcome of its own commands, beside another script", async () => {
    const write = (thread) =>
      thread
        .customCall("exec", 'tools.exec_command({ cmd: "cat gone.ts" })', "first")
        .customCall("exec", "tools.exec_command({ cmd: computed })", "second")
        .completed(...ran("cat gone.ts", "failed"))
        .completed(...ran("cat a.ts", "completed"))
        .scriptOutput("completed", "first")
        .scriptOutput("completed", "second");
    expect(await outcomesOf(write, PAGINATED)).toMatchObject({ failed: [true, false], files: [["my lib/a.ts", 1, 0]] });
  });

  it("does not fail because an earlier command ends while it runs", async () => {
    const [type, fields] = ran("npm start", "failed");
    const write = (thread) =>
      thread
        .customCall("exec", "text(1)")
        .event("item_completed", { item: { type, ...fields }, started_at_ms: 1 })
        .scriptOutput("completed");
    expect((await outcomesOf(write, PAGINATED)).failed).toEqual([false]);
  });

  it("that outlasts its call makes its change once, under the call that waits for it", async () => {
    const write = (thread) =>
      thread
        .customCall("exec", applying(deletion("a.ts")), "script")
        .scriptOutput("running with cell ID 8", "script")
        .completed(...deleted("a.ts"))
        .call("wait", { cell_id: "8" })
        .scriptOutput("completed");
    expect(await outcomesOf(write, PAGINATED)).toMatchObject({ failed: [false, false], files: [["a.ts", 0, 1]] });
  });
});

it("every type of call has a row", async () => {
  const items = [
    { type: "web_search_call", status: "failed", action: { type: "search", query: "walrus" } },
    { type: "image_generation_call", status: "completed", revised_prompt: "A walrus", result: "AAAA" },
    { type: "tool_search_call", call_id: "tools", arguments: { query: "tickets" } },
    { type: "tool_search_output", call_id: "tools", tools: [] },
    { type: "local_shell_call", call_id: "call_1", action: { type: "exec", command: ["bash", "-lc", "cat a.ts"] } },
  ];
  const write = (thread) => items.reduce((_, item) => thread.record("response_item", item), thread).output();
  expect(await outcomesOf(write)).toEqual({
    names: ["web_search", "image_generation", "tool_search", "shell"],
    targets: ["walrus", "A walrus", "tickets", "bash -lc cat a.ts"],
    failed: [true, false, false, false],
    files: [["a.ts", 1, 0]],
  });
});
