// Just enough of the Gemini API. The newest prompt scripts the reply: `[in=55000]` sets its input tokens, `[hold]`
// delays it until `release()`, `[fail]` refuses it, and `[call=name]` makes it call a tool first.
// Calls in `queue` are made before that, one in each reply.
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { CACHED_TOKENS, OUTPUT_TOKENS, SIDE_TOKENS } from "./mock-chat-api.mjs";

const THOUGHT_TOKENS = 30;

/** The newest scripted prompt, and whether a tool has answered since. Summaries are asked for with no tools. */
function scriptIn({ contents, tools = [] }) {
  const history = JSON.stringify(contents);
  const script = tools.length > 0 ? history.slice(history.lastIndexOf("[in=")) : "";
  return { script, hasResult: script.includes("functionResponse") };
}

function responseOf(tokens, part) {
  return {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: tokens,
      cachedContentTokenCount: CACHED_TOKENS,
      candidatesTokenCount: OUTPUT_TOKENS - THOUGHT_TOKENS,
      thoughtsTokenCount: THOUGHT_TOKENS,
      totalTokenCount: tokens + OUTPUT_TOKENS,
    },
  };
}

/** `calls` gives a tool's name and arguments for each `[call=name]`. */
export async function startMockGeminiApi(calls) {
  const gate = new EventEmitter();
  /** The input of each request that was answered. */
  const billed = [];
  const queue = [];
  const server = http.createServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const [, method] = /:(generateContent|streamGenerateContent)\b/.exec(request.url) ?? [];
    if (!method) return answer(404, {});

    const { script, hasResult } = scriptIn(await json(request));
    if (script.includes("[fail]"))
      return answer(400, { error: { code: 400, status: "INVALID_ARGUMENT", message: "The mock refused this." } });
    if (script.includes("[hold]")) await once(gate, "release");
    const tokens = Number(/^\[in=(\d+)/.exec(script)?.[1] ?? SIDE_TOKENS);
    billed.push(tokens);
    if (method === "generateContent")
      return answer(200, responseOf(tokens, { text: "<state_snapshot>Some work was done.</state_snapshot>" }));
    const [name, args] = (script && queue.shift()) || (!hasResult && calls[/\[call=(\w+)/.exec(script)?.[1]]) || [];
    const part = name ? { functionCall: { name, args } } : { text: `Reply at ${tokens}.` };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(responseOf(tokens, part))}\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    billed,
    queue,
    release: () => gate.emit("release"),
    close: () => server.close().closeAllConnections(),
  };
}
