// One conversation, in the files of any agent.
import path from "node:path";
import { OpenCodeDatabase } from "../../builders/opencode.mjs";
import { World } from "../../support/world";

export const START = Date.parse("2026-03-04T12:00:00Z");
/** Every builder gives each response this much output. */
export const OUTPUT = 100;

/**
 * `say` is a reply and `read` a reply that reads a file, each to a request of `input` tokens.
 * `countsOutput` is for an agent whose figure includes the last reply.
 */
const WRITERS = {
  claude(world, options) {
    const log = world.claude(options);
    return {
      log,
      say: (input, text) => log.reply(input, { text }),
      read: (input, file_path, text) => log.reply(input, { tool: ["Read", { file_path }] }).toolResult(text),
    };
  },
  codex(world, options) {
    const log = world.codex(options);
    return {
      log,
      countsOutput: true,
      say: (input, text) => log.answer(text).count(input + OUTPUT),
      read: (input, file, text) =>
        log
          .call("exec_command", { cmd: `cat ${file}` })
          .output(text)
          .count(input + OUTPUT),
    };
  },
  gemini(world, options) {
    const log = world.gemini(options);
    const call = (file_path, output) => ({
      id: `call_${log.last.id}`,
      name: "read_file",
      args: { file_path },
      status: "success",
      timestamp: log.stamp(),
      result: [{ functionResponse: { response: { output } } }],
    });
    return {
      log,
      say: (input, content) => log.reply(input, { content }),
      read: (input, file, text) => log.reply(input, { content: "" }).again({ toolCalls: [call(file, text)] }),
    };
  },
  opencode(world, options) {
    world.database ??= new OpenCodeDatabase(path.join(world.home, ".local", "share", "opencode"));
    const log = world.database.session(options);
    return {
      log,
      countsOutput: true,
      say: (input, text) => log.reply(input + OUTPUT, { text }),
      read: (input, filePath, text) => log.step(input + OUTPUT, "read", { filePath }, text),
    };
  },
  copilot(world, options) {
    const log = world.copilot(options);
    return {
      log,
      countsOutput: true,
      say: (input, text) => log.reply(input + OUTPUT, text),
      read: (input, file, text) => log.call(input + OUTPUT, "view", { path: file }).result(text),
    };
  },
  pi(world, options) {
    const log = world.pi(options);
    return {
      log,
      countsOutput: true,
      say: (input, text) => log.reply(input + OUTPUT, { content: [{ type: "text", text }] }),
      read: (input, file, text) => log.call(input + OUTPUT, "read", { path: file }).result(text),
    };
  },
  qwen(world, options) {
    const log = world.qwen(options);
    return {
      log,
      say: (input, text) => log.reply(input, [{ text }]),
      read: (input, file_path, output) => log.call(input, "read_file", { file_path }).result({ output }),
    };
  },
};

export const AGENT_IDS = Object.keys(WRITERS);

export function conversation(agent, world = new World(), options = {}) {
  const writer = WRITERS[agent](world, { clock: START, ...options });
  return { world, ...writer, prompt: (text) => writer.log.prompt(text), key: `${agent}:${writer.log.id}` };
}
