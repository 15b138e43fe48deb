import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { expectTrueBreakdown, MCP_SERVER } from "../breakdown.mjs";
import { startCountingApi } from "../counting-api.mjs";
import { claudeFor } from "./rig.mjs";

async function run(test, env) {
  const api = await startCountingApi("/messages");
  const rig = await claudeFor(test, { api, settings: { env } });
  const start = () => {
    const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
    const agent = rig.converse([
      "-p",
      ...formats,
      "--mcp-config",
      JSON.stringify({ mcpServers: { tracker: MCP_SERVER } }),
    ]);
    const say = async (content, answers) => {
      api.expect(content, answers);
      agent.send({ type: "user", message: { role: "user", content } });
      await agent.receive(({ type }) => type === "result");
    };
    return { say, compact: (answer) => say("/compact", [answer]), read: (file_path) => ["Read", { file_path }] };
  };
  return expectTrueBreakdown(test, rig, { memoryFile: "CLAUDE.md", countsOutput: false, start });
}

describe("the breakdown of Claude Code's window is within a tenth of a tokenizer's count", () => {
  it("with an MCP server's tools loaded on demand", (test) => run(test, {}));

  it("with all of them loaded, and it names that server as unused", async (test) => {
    const { advice } = await run(test, { ENABLE_TOOL_SEARCH: "false" });
    assert(advice.some(({ text }) => text.includes("MCP server tracker is loaded and was never called")));
  });
});
