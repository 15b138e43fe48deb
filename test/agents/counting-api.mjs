// A mock that counts each request with a real tokenizer, part by part, and reports the total as its usage.
// The parts are told by what the request looks like, and never by the transcript that the product reads.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { getTokenizer } from "@anthropic-ai/tokenizer";
import { get_encoding } from "tiktoken";

/** Claude Code joins its additions into one message. These find the parts of it that have a kind of their own. */
const LIST_OF_SKILLS = /The following skills are available.*?\n\n.*?(?=\n\n|$)/s;

function claudeText(text, prompts) {
  if (prompts.has(text.trim())) return [["prompt", text]];
  if (text.includes("Codebase and user instructions are shown below")) return [["instructions", text]];
  if (text.startsWith("This session is being continued")) return [["summary", text]];
  const [skills = ""] = LIST_OF_SKILLS.exec(text) ?? [];
  return [
    ["skills", skills],
    ["other", text.replace(skills, "")],
  ];
}

const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const textOf = (content) =>
  blocksOf(content)
    .map(({ text }) => text ?? "")
    .join("\n");
const callText = (name, input) => `${name} ${typeof input === "string" ? input : JSON.stringify(input)}`;

const MESSAGES = {
  tokenizer: getTokenizer,
  parts: ({ system, tools = [], messages }, prompts) => [
    ["system", textOf(system)],
    ...tools.map((tool) => ["tools", JSON.stringify(tool)]),
    ...messages.flatMap(({ role, content }) =>
      blocksOf(content).flatMap((block) => {
        if (role === "assistant") return [["reply", block.text ?? callText(block.name, block.input)]];
        if (block.type === "tool_result") return [["toolResult", textOf(block.content)]];
        return claudeText(block.text ?? "", prompts);
      }),
    ),
  ],
  events(id, { model }, { text, calls }, counts) {
    const usage = { ...counts, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
    const blocks = [
      { start: { type: "text", text: "" }, delta: { type: "text_delta", text } },
      ...calls.map(([name, input], index) => ({
        start: { type: "tool_use", id: `toolu_${id}_${index}`, name, input: {} },
        delta: { type: "input_json_delta", partial_json: JSON.stringify(input) },
      })),
    ];
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
    return [
      { type: "message_start", message },
      ...blocks.flatMap(({ start, delta }, index) => [
        { type: "content_block_start", index, content_block: start },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const CODEX_OPENINGS = {
  "You are Codex": "system",
  "# AGENTS.md": "instructions",
  "<skills_instructions>": "skills",
  "Another language model started": "summary",
};

function codexItem(item, prompts) {
  if (item.type === "additional_tools") return item.tools.map((tool) => ["tools", JSON.stringify(tool)]);
  if (item.type.endsWith("_call")) return [["reply", callText(item.name, item.input ?? item.arguments)]];
  if (item.type.endsWith("_output")) return [["toolResult", textOf(item.output)]];
  return blocksOf(item.content ?? []).map(({ text = "" }) => {
    const [, kind = "other"] = Object.entries(CODEX_OPENINGS).find(([opening]) => text.startsWith(opening)) ?? [];
    return [item.role === "assistant" ? "reply" : prompts.has(text.trim()) ? "prompt" : kind, text];
  });
}

const RESPONSES = {
  tokenizer: () => get_encoding("o200k_base"),
  parts: ({ instructions = "", tools = [], input }, prompts) => [
    ["system", instructions],
    ...tools.map((tool) => ["tools", JSON.stringify(tool)]),
    ...input.flatMap((item) => codexItem(item, prompts)),
  ],
  events(id, _request, { text, calls }, counts) {
    const items = [
      { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] },
      ...calls.map(([name, input], index) => ({
        type: "custom_tool_call",
        call_id: `call_${id}_${index}`,
        name,
        input,
      })),
    ];
    const usage = { ...counts, total_tokens: counts.input_tokens + counts.output_tokens };
    return [
      { type: "response.created", response: { id: `resp_${id}` } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
  },
};

export async function startCountingApi(route) {
  const dialect = { "/messages": MESSAGES, "/responses": RESPONSES }[route];
  const tokenizer = dialect.tokenizer();
  const count = (text) => tokenizer.encode(text, "all").length;
  const [script, prompts] = [[], new Set()];
  let [replies, last] = [0, undefined];

  const server = http.createServer(async (request, response) => {
    if (request.method !== "POST" || !new URL(request.url, "http://mock").pathname.endsWith(route))
      return response.writeHead(404).end("{}");
    const body = await json(request);
    const reply = { text: "Done.", calls: [], ...script.shift() };
    const byKind = {};
    for (const [kind, text] of dialect.parts(body, prompts)) byKind[kind] = (byKind[kind] ?? 0) + count(text);
    const output = [reply.text, ...reply.calls.map((call) => callText(...call))].map(count).reduce((a, b) => a + b);
    last = { byKind, output };
    const counts = { input_tokens: Object.values(byKind).reduce((a, b) => a + b), output_tokens: output };
    const events = dialect.events(++replies, body, reply, counts);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Scripts the replies to a prompt. Each is a `text` and any `calls`, as pairs of a tool and its input. */
    expect(prompt, answers) {
      prompts.add(prompt.trim());
      script.push(...answers);
    },
    /** The tokens of the last request by kind, and those of its reply. */
    last: () => last,
    close: () => server.close().closeAllConnections(),
  };
}
