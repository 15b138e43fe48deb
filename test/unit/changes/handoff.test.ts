import { expect, it } from "vitest";
import { readHandoff } from "../../../src/features/changes/handoff";
import { claudeCall, claudeEdit, claudeWrite } from "../../builders/edits.mjs";
import { scene } from "./scene";

const todo = (content, status) => ({ content, status });

it("gives the task, later instructions, open to-dos, changed files and last reply", async () => {
  const { claude, app, folder, read } = scene();
  const session = claude();
  claudeCall(session, "TodoWrite", { todos: [todo("Write it", "completed"), todo("Test it", "in_progress")] });
  claudeEdit(session.prompt("Use a token\nbucket \x1b[31m"), app, "line 3.", "third").reply(9000, {
    text: "Tests are next.",
  });
  expect(await read(session, readHandoff)).toBe(
    [
      `Carry on this work, which Claude Code began in ${folder}, on branch main. Read the files before you change them: they may have moved on.`,
      "## The task\n\nAdd rate limiting",
      "## Later instructions\n\n- Use a token bucket",
      "## Still to do\n\n- [ ] Test it",
      "## Files changed\n\n- app.ts (modified, +1 −1)",
      "## Its last reply\n\nTests are next.",
    ].join("\n\n"),
  );
});

it("takes no housekeeping for the task or an instruction", async () => {
  const { world, read } = scene();
  const setModel = "<command-name>/model</command-name><command-args>opus</command-args>";
  const session = world.claude().prompt(setModel).turn(9000, "Add rate limiting").prompt(setModel);
  const brief = await read(session, readHandoff);
  expect(brief).toContain("## The task\n\nAdd rate limiting");
  expect(brief).not.toContain("/model");
});

it("follows tasks that are made one by one, Codex's plan, and a proposed plan", async () => {
  const { claude, codex, read } = scene();
  const session = claude();
  for (const subject of ["One", "Two"]) claudeCall(session, "TaskCreate", { subject });
  claudeCall(session, "TaskUpdate", { taskId: "1", status: "completed" });
  expect(await read(session, readHandoff)).toContain("## Still to do\n\n- [ ] Two\n\n");
  claudeCall(session, "ExitPlanMode", { plan: "# Plan\nSplit the file." });
  expect(await read(session, readHandoff)).toContain("## The plan\n\n# Plan\nSplit the file.");
  const thread = codex()
    .call("update_plan", { plan: [{ step: "Ship", status: "pending" }] })
    .output();
  expect(await read(thread, readHandoff)).toContain("- [ ] Ship");
});

it("stays within 5,000 bytes, and keeps the newest instructions and the end of the reply", async () => {
  const { world, folder, file, read } = scene();
  const long = "設定を直す ".repeat(3000);
  const session = world.claude({ cwd: folder }).turn(9000, long);
  for (let nth = 0; nth < 60; nth++)
    claudeWrite(session.prompt(`Step ${nth} ${long}`), file(`a/long/name/${nth}.ts`), "x\n");
  claudeCall(session, "TodoWrite", { todos: Array(50).fill(todo(long, "pending")) });
  const brief = await read(session.reply(9000, { text: `${long}Shall I?` }), readHandoff);
  expect(Buffer.byteLength(brief)).toBeLessThan(5000);
  expect(brief).toMatch(/\(58 earlier\).*Step 59.*\d+ more\).*Shall I\?$/s);
});
