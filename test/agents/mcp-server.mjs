// An MCP server over stdio with many wordy tools, as real ones have. Its argument is the topic of its tools.
import readline from "node:readline";

const topic = process.argv[2];
const VERBS = ["list", "read", "create", "update", "archive", "restore", "search", "export", "assign", "merge"];
const NOUNS = ["record", "comment", "label", "attachment"];

const toolFor = (verb, noun) => ({
  name: `${verb}_${noun}`,
  description: `Use this to ${verb} a ${noun} in the ${topic} of the current workspace. It fails if the caller lacks the right to ${verb}, and returns at most one page of results, with a cursor for the next.`,
  inputSchema: {
    type: "object",
    properties: {
      id: { type: "string", description: `The ${noun}'s identifier, as the ${topic} prints it.` },
      fields: { type: "array", items: { type: "string" }, description: "Which fields to return. All, if left out." },
      state: { type: "string", enum: ["open", "closed", "any"], description: `Only a ${noun} in this state.` },
      limit: { type: "integer", minimum: 1, maximum: 100, description: "The size of a page." },
    },
    required: ["id"],
  },
});

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: topic, version: "1" },
  }),
  "tools/list": () => ({ tools: VERBS.flatMap((verb) => NOUNS.map((noun) => toolFor(verb, noun))) }),
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method]?.(params) ?? {} }));
}
