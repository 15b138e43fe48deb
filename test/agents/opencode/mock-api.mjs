// Just enough of the Chat Completions API. The newest prompt scripts the reply: `[in=55000]` sets its input tokens,
// `[hold]` delays it until `release()`, `[refuse]` gives an error, and `[call=question]` makes it call a tool first.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

/** The mock adds these to every reply's input. Reasoning is among them. */
export const OUTPUT_TOKENS = 100;
export const SUMMARY_INPUT = 160_000;

const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
const CALLS = {
  question: { questions: [{ header: "Database", question: "Which database?", options }] },
  bash: { command: "touch made.txt", description: "Make a file" },
  task: { description: "Look around", prompt: "List the files [in=9000]", subagent_type: "general" },
};

function chunksOf(id, tokens, tool) {
  const call = {
    index: 0,
    id: `call_${id}`,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(CALLS[tool]) },
  };
  const usage = {
    prompt_tokens: tokens,
    completion_tokens: OUTPUT_TOKENS,
    total_tokens: tokens + OUTPUT_TOKENS,
    prompt_tokens_details: { cached_tokens: 1000 },
    completion_tokens_details: { reasoning_tokens: 30 },
  };
  const delta = { role: "assistant", ...(tool ? { tool_calls: [call] } : { content: `Reply at ${tokens}.` }) };
  return [
    { id, choices: [{ index: 0, delta }] },
    { id, choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }], usage },
  ];
}

export async function startMockApi() {
  let lastId = 0;
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const server = http.createServer(async (request, response) => {
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const { messages, tools } = await json(request);
    // Titles and summaries are asked for with no tools.
    const prompt = tools?.length ? JSON.stringify(messages.findLast(({ role }) => role === "user").content) : "";
    if (prompt.includes("[refuse]")) {
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ error: { message: "The mock refuses." } }));
    }
    if (prompt.includes("[hold]")) await held;
    const tool = messages.at(-1).role === "user" ? /\[call=(\w+)\]/.exec(prompt)?.[1] : undefined;
    const chunks = chunksOf(String(++lastId), Number(/\[in=(\d+)\]/.exec(prompt)?.[1] ?? SUMMARY_INPUT), tool);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join(""),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    release,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
