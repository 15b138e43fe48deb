import path from "node:path";
import { agents } from "../../src/agents";
import { Transcripts } from "../../src/index/transcripts";
import { CopilotSession } from "../builders/copilot.mjs";
import { OpenCodeDatabase, writeCatalogue } from "../builders/opencode.mjs";
import { PiSession, writePiModels } from "../builders/pi.mjs";
import { QwenSession } from "../builders/qwen.mjs";
import { NEVER_STOPPED, World } from "./world";

/** A scratch home with the usual folders of OpenCode, Copilot CLI, Pi and Qwen Code. */
export class WiderWorld extends World {
  #openCode;
  dirs = {
    opencode: path.join(this.home, ".local", "share", "opencode"),
    copilot: path.join(this.home, ".copilot"),
    pi: path.join(this.home, ".pi", "agent"),
    qwen: path.join(this.home, ".qwen"),
  };

  constructor() {
    super();
    writePiModels(this.dirs.pi);
  }

  copilot = (options?) => new CopilotSession(this.dirs.copilot, options);
  pi = (options?) => new PiSession(this.dirs.pi, options);
  qwen = (options?) => new QwenSession(this.dirs.qwen, options);

  /** Its database, which is made on first use. */
  openCode() {
    if (!this.#openCode) writeCatalogue(this.home, { large: { context: 200_000, output: 64_000 } });
    this.#openCode ??= new OpenCodeDatabase(this.dirs.opencode);
    return this.#openCode;
  }

  transcripts(agentId) {
    return new Transcripts(
      agents.find(({ id }) => id === agentId),
      this.dirs[agentId],
    );
  }

  /** A transcript's events of these types, each with its line. */
  async events(agentId, transcript, types, options = {}) {
    const events = [];
    await this.transcripts(agentId).read(
      transcript,
      { ...NEVER_STOPPED, needs: "text", ...options },
      () =>
        (event, { line }) => {
          if (types.includes(event.type)) events.push({ ...event, line });
        },
    );
    return events;
  }
}

export const CONVERSATION = ["prompt", "replyText", "toolCall", "toolResult", "injected", "failure", "rewind"];

/** One session of each agent, with every kind of record that its decoder reads. */
export function richSessions() {
  const world = new WiderWorld();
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
  const world = new WiderWorld();
  const session = world.copilot({ version: "1.0.92", clock: Date.parse("2026-03-04T12:00:00Z") });
  session.stamp = () => {
    session.clock += 1000;
    return new Date(session.clock).toISOString();
  };
  const total = async () => (await world.json("usage")).total;
  return { world, session, total, store: path.join(world.dirs.copilot, "session-store.db") };
}
