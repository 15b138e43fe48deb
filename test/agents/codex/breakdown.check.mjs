import { it } from "node:test";
import { expectTrueBreakdown, MCP_SERVER } from "../breakdown.mjs";
import { startCountingApi } from "../counting-api.mjs";
import { codexFor } from "./rig.mjs";

const CONFIG = `approval_policy = "never"
mcp_servers.tracker = { command = "${MCP_SERVER.command}", args = ${JSON.stringify(MCP_SERVER.args)} }
`;

it("the breakdown of Codex's window is within a tenth of a tokenizer's count", async (test) => {
  const api = await startCountingApi("/responses");
  const rig = await codexFor(test, { api, config: CONFIG });
  async function start() {
    const server = rig.converse(["app-server"]);
    const request = (method, params) => {
      server.send({ id: method, method, params });
      return server.receive(({ id }) => id === method);
    };
    await request("initialize", { clientInfo: { name: "check", version: "1" } });
    const threadId = (await request("thread/start", { cwd: rig.project })).result.thread.id;
    const turn = async (method, text, answers) => {
      api.expect(text, answers);
      await request(method, { threadId, input: [{ type: "text", text }] });
      await server.receive((message) => message.method === "turn/completed");
    };
    return {
      say: (text, answers) => turn("turn/start", text, answers),
      compact: (answer) => turn("thread/compact/start", "", [answer]),
      read: (file) => ["exec", `text((await tools.exec_command({ cmd: "cat ${file}" })).output)`],
    };
  }
  await expectTrueBreakdown(test, rig, { memoryFile: "AGENTS.md", countsOutput: true, start });
});
