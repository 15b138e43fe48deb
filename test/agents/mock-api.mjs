// Just enough of the Messages and Responses APIs. The newest prompt scripts the reply:
// `[in=55000]` sets its input tokens, `[hold]` delays it until `release()`, `[tool]` makes it call a tool first,
// `[ask]` makes it ask the user a question, `[error]` refuses the request, and `[fallback]` has another model serve
// it after the first has declined. `scriptedCall` has the Messages API make any other call, and so does
// each `[name, input]` in `queue`, one in each reply.
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

const usageOf = (tokens) => ({
  input_tokens: 3,
  cache_creation_input_tokens: 0,
  cache_read_input_tokens: tokens - 3,
  output_tokens: 50,
});

/** The two attempts and their sum all differ, so that a figure shows which of them was taken. */
function usageAfterFallback(model, tokens) {
  const declined = tokens - 20_000;
  const iterations = [
    { type: "message", model, ...usageOf(declined) },
    { type: "fallback_message", model: "claude-opus-4-8", ...usageOf(tokens) },
  ];
  return { ...usageOf(declined + tokens), iterations };
}

const QUESTIONS = [
  {
    header: "Database",
    question: "Which database?",
    options: ["Postgres", "SQLite"].map((label) => ({ label, description: label })),
  },
];
const COMMAND = "touch made.txt";
const MESSAGES_CALLS = {
  tool: ["Bash", { command: COMMAND }],
  ask: ["AskUserQuestion", { questions: QUESTIONS.map((question) => ({ ...question, multiSelect: false })) }],
};
const RESPONSES_CALLS = {
  tool: ["exec_command", { cmd: COMMAND, sandbox_permissions: "require_escalated", justification: "To make it." }],
  ask: ["request_user_input", { questions: QUESTIONS.map((question) => ({ ...question, id: "database" })) }],
};

export const scriptedCall = (name, input) => `[call=${name}:${Buffer.from(JSON.stringify(input)).toString("hex")}]`;

function spelledCall(call) {
  const [, name, input] = /^call=(\w+):(\w+)/.exec(call) ?? [];
  return name ? [name, JSON.parse(Buffer.from(input, "hex"))] : [];
}

function messagesEvents(id, { model }, { tokens, call, fallsBack }) {
  const [name, input] = MESSAGES_CALLS[call] ?? spelledCall(call);
  const usage = fallsBack ? usageAfterFallback(model, tokens) : usageOf(tokens);
  const [content_block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${id}`, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: `Reply at ${tokens}.` },
      ];
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], stop_reason: null, usage },
    },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responsesEvents(id, _request, { tokens, call }) {
  const [name, input] = RESPONSES_CALLS[call] ?? [];
  const item = call
    ? { type: "function_call", call_id: `call_${id}`, name, arguments: JSON.stringify(input) }
    : {
        type: "message",
        id: `msg_${id}`,
        role: "assistant",
        content: [{ type: "output_text", text: `Reply at ${tokens}.` }],
      };
  const usage = { input_tokens: tokens, output_tokens: 100, total_tokens: tokens + 100 };
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ];
}

/** Anthropic's and Foundry's, Vertex's, and Bedrock's plain one, which the agent turns to when streaming is refused. */
const MESSAGES_ROUTE = /(\/messages|:streamRawPredict|\/invoke)$/;
/** Vertex and Bedrock name the model in the route, and answer with its plain name. */
const modelInRoute = (route) => /claude-[\w-]+/.exec(route)?.[0];

export async function startMockApi() {
  const gate = new EventEmitter();
  const queue = [];
  let replies = 0;
  const server = http.createServer(async (request, response) => {
    const route = new URL(request.url, "http://mock").pathname;
    const eventsFor = MESSAGES_ROUTE.test(route) ? messagesEvents : route.endsWith("/responses") && responsesEvents;
    if (request.method !== "POST" || !eventsFor) return response.writeHead(404).end("{}");

    const body = await json(request);
    const conversation = JSON.stringify(body.messages ?? body.input);
    const script = conversation.slice(conversation.lastIndexOf("[in="));
    // The agents also ask for titles and summaries, quoting the prompts but offering no tools.
    const isTurn = body.tools?.length > 0 || conversation.includes('"additional_tools"');
    if (isTurn && script.includes("[hold]") && !script.includes("Reply at")) await once(gate, "release");
    if (isTurn && script.includes("[error]")) {
      const error = { type: "invalid_request_error", message: "The mock refuses this request" };
      return response
        .writeHead(400, { "content-type": "application/json" })
        .end(JSON.stringify({ type: "error", error }));
    }
    const hasResult = /tool_result|function_call_output/.test(script);
    const calling = isTurn && (queue.length > 0 ? scriptedCall(...queue.shift()) : !hasResult && script);
    const call = calling && /\[(tool|ask|call=[\w:]+)\]/.exec(calling)?.[1];
    const tokens = Number(/^\[in=(\d+)/.exec(script)?.[1] ?? 1000);
    const fallsBack = isTurn && script.includes("[fallback]");
    const events = eventsFor(++replies, { model: modelInRoute(route), ...body }, { tokens, call, fallsBack });
    // `/model` tries the model out with one plain request.
    if (!body.stream) {
      const content = [{ type: "text", text: `Reply at ${tokens}.` }];
      const message = { ...events[0].message, content, stop_reason: "end_turn" };
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(message));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    queue,
    release: () => gate.emit("release"),
    close: () => server.close().closeAllConnections(),
  };
}
