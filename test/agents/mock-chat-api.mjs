// Just enough of the Chat Completions API. The newest prompt scripts the reply: `[in=55000]` sets its input tokens,
// `[hold]` delays it until `release()`, `[pause]` does so after its text, `[fail]` refuses it, and `[call=name]` makes
// it call a tool first. Calls in `queue` are made before that, one in each reply.
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export const OUTPUT_TOKENS = 100;
export const CACHED_TOKENS = 400;
/** The input of a request that no prompt scripts, such as one for a summary. */
export const SIDE_TOKENS = 4000;

/** The newest scripted prompt, and whether a tool has answered since. */
function scriptIn({ messages, tools = [] }) {
  const texts = messages.map(({ role, content }) => (role === "user" ? JSON.stringify(content) : ""));
  const index = texts.findLastIndex((text) => text.includes("[in="));
  const later = messages.slice(index + 1);
  // The agents also ask for titles and summaries, with no tools or after the prompt has had its reply.
  const isAnswered = later.some(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length);
  if (index < 0 || tools.length === 0 || isAnswered) return { script: "" };
  const script = texts[index].slice(texts[index].lastIndexOf("[in="));
  return { script, hasResult: later.some(({ role }) => role === "tool") };
}

function chunksOf(id, model, tokens, call, heading) {
  const tool = call && { name: call[0], arguments: JSON.stringify(call[1]) };
  const message = tool
    ? { role: "assistant", tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: tool }] }
    : { role: "assistant", content: `${heading}Reply at ${tokens}.` };
  const usage = {
    prompt_tokens: tokens,
    completion_tokens: OUTPUT_TOKENS,
    total_tokens: tokens + OUTPUT_TOKENS,
    prompt_tokens_details: { cached_tokens: CACHED_TOKENS },
    completion_tokens_details: { reasoning_tokens: 30 },
  };
  const finish_reason = tool ? "tool_calls" : "stop";
  const head = { id: `chatcmpl-${id}`, created: 1, model };
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    streamed: [
      { choices: [{ index: 0, delta: message, finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ].map((chunk) => ({ ...head, object: "chat.completion.chunk", ...chunk })),
  };
}

/** `calls` gives a tool's name and arguments for each `[call=name]`. */
export async function startMockChatApi(calls) {
  const gate = new EventEmitter();
  /** The input of each request that was answered. */
  const billed = [];
  const queue = [];
  const server = http.createServer(async (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.method !== "POST" || !request.url.endsWith("/chat/completions")) return answer(404, {});

    const body = await json(request);
    const { script, hasResult } = scriptIn(body);
    if (script.includes("[fail]")) return answer(400, { error: { message: "The mock refused this request." } });
    if (script.includes("[hold]")) await once(gate, "release");
    const tokens = Number(/^\[in=(\d+)/.exec(script)?.[1] ?? SIDE_TOKENS);
    const call = (script && queue.shift()) || (hasResult ? undefined : calls[/\[call=(\w+)/.exec(script)?.[1]]);
    // OpenCode 2 rejects a summary that lacks the headings of its template.
    const heading = JSON.stringify(body.messages.at(-1)).includes("<template>") ? "## Objective\n" : "";
    const { whole, streamed } = chunksOf(billed.push(tokens), body.model, tokens, call, heading);
    if (!body.stream) return answer(200, whole);
    response.writeHead(200, { "content-type": "text/event-stream" });
    const [opening, ending] = streamed.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
    response.write(opening);
    if (script.includes("[pause]")) await once(gate, "release");
    response.end(`${ending}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    billed,
    queue,
    release: () => gate.emit("release"),
    close: () => server.close().closeAllConnections(),
  };
}
