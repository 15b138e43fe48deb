// A Responses API that answers with the items that a check has queued, and keeps what each request says of its sender.
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export const saying = (words) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text: words }],
});

export async function startScriptedApi() {
  const [queue, senders] = [[], []];
  const server = http.createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end("{}");
    // Codex also asks for titles, in a format of its own.
    const isTurn = !(await json(request)).text?.format;
    const id = senders.push(`${request.headers.originator}, ${request.headers["user-agent"]}`);
    const item = { id: `item_${id}`, call_id: `call_${id}`, ...((isTurn && queue.shift()) || saying("Done.")) };
    const usage = { input_tokens: 20_000 + id, output_tokens: 100, total_tokens: 20_100 + id };
    const events = [
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    queue,
    senders,
    close: () => server.close().closeAllConnections(),
  };
}
