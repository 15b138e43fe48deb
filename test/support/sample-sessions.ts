// Ready-made sessions of Copilot CLI, Pi and Qwen Code.
import path from "node:path";
import { World } from "./world";

/** One session of each agent, with every kind of record that its decoder reads. */
export function richSessions() {
  const world = new World();
  const clock = Date.parse("2026-03-04T12:00:00Z");

  const copilot = world.copilot({ clock }).record("system.message", { content: "Be brief" }).turn(10_000, "Café");
  copilot
    .prompt("Look")
    .call(20_000, "task")
    .subagent("Look")
    .prompt("List")
    .call(5000)
    .askApproval()
    .approve()
    .result();
  copilot.result().call(21_000, "ask_user", { message: "Which?" }).result().compact(8000);
  copilot.record("session.error", { message: "No" }).record("session.shutdown").record("session.resume");
  copilot.record("session.model_change", { newModel: "gpt-5.4" }).turn(30_000);

  const pi = world.pi({ clock }).message("system", { sections: { rules: "Be brief" }, toolsAdded: [{ name: "ls" }] });
  const { leaf } = pi.turn(10_000, "Café");
  pi.prompt("Go").call(20_000).result().entry("context_edit", { targetId: pi.leaf, replacement: null }).compact();
  pi.goTo(leaf).entry("branch_summary", { summary: "Tried" }).message("bashExecution", { command: "ls", output: "a" });
  pi.entry("session_info", { name: "Port" }).prompt("Try").fail("No").turn(30_000);

  const qwen = world.qwen({ clock }).turn(10_000, "Café");
  const beforeRewind = qwen.leaf;
  qwen.prompt("Go").call(20_000, "ask_user_question").result().rewindTo(beforeRewind).compact(8000);
  qwen.system("custom_title", { customTitle: "Help" }).system("slash_command", { rawCommand: "/model small" });
  qwen.prompt("Try").telemetry("api_error", { error_message: "No" }).turn(30_000);
  return { world, copilot, pi, qwen };
}

/** A session of a version that keeps its usage in the store. Each record is a second after the one before. */
export function olderCopilot() {
  const world = new World();
  const session = world.copilot({ version: "1.0.92", clock: Date.parse("2026-03-04T12:00:00Z") });
  session.stamp = () => {
    session.clock += 1000;
    return new Date(session.clock).toISOString();
  };
  const total = async () => (await world.json("usage")).total;
  return { world, session, total, store: path.join(world.dirs.copilot, "session-store.db") };
}
