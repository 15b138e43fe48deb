import { expect, it } from "vitest";
import { Search } from "../../../src/features/search/search";
import { AGENT_IDS, conversation } from "../search/seven-agents";
import { openPage } from "./pages";

async function rowsOfHits(world, text) {
  const page = await openPage(world);
  const { hits } = await new Search(page.engine, { text, tools: true, limit: 50 }).run();
  const rows = await page.rows();
  return Promise.all(hits.reverse().map(async ({ line, address }) => rows[await page.ask("rowAt", line, address)]));
}

it.each(AGENT_IDS)("leads from each of %s's hits to its row", async (agent) => {
  const { world, prompt, read, say } = conversation(agent);
  prompt("Find the heron");
  read(9000, "egret.ts", "none");
  read(9200, "birds.ts", "a heron");
  say(9400, "One heron.");
  expect(await rowsOfHits(world, "heron")).toMatchObject([
    { kind: "prompt" },
    { kind: "tool", target: expect.stringContaining("birds.ts") },
    { text: "One heron." },
  ]);
});

it("tells apart the texts that share a line", async () => {
  const { world, log } = conversation("claude");
  const reply = log.prompt("Go").replyRow(9000);
  const call = (id) => ({ type: "tool_use", id, name: "Bash", input: { command: `find ${id}` } });
  const content = [{ type: "text", text: "Looking." }, call("egret"), call("heron")];
  log.append({ ...reply, message: { ...reply.message, content } });
  expect(await rowsOfHits(world, "heron")).toMatchObject([{ target: "find heron" }]);
});
