// Every call has a row with its own result, whatever the order on disk.
import { expect, it } from "vitest";
import { World } from "../../support/world";
import { openPage } from "./pages";

/** In a script, `+a:1` is a call with the id 1 that edits the file a, `=a:1` its result, `!a:1` its failure, and `/` a new response. */
async function pageOf(script) {
  const world = new World();
  const session = world.claude().prompt("Go");
  let response = 1;
  for (const step of script.split(" ")) {
    const [file_path, id] = step.slice(1).split(":");
    if (step === "/") response++;
    else if (step[0] === "+") {
      const row = session.replyRow(10_000 * response, { id: `msg_${response}` });
      const call = { type: "tool_use", id, name: "Edit", input: { file_path, old_string: "1", new_string: "2" } };
      session.append({ ...row, message: { ...row.message, content: [call] } });
    } else session.prompt([{ type: "tool_result", tool_use_id: id, content: file_path, is_error: step[0] === "!" }]);
  }
  return { world, page: await openPage(world) };
}

it.each([
  ["a result before its call", "!a:1 +a:1 / =b:2 +b:2", ["a failed", "b done"]],
  ["one id for every call", "+a:0 !a:0 / +b:0 =b:0", ["a failed", "b done"]],
  ["one id for parallel calls", "+a:0 +b:0 !a:0 =b:0", ["a failed", "b done"]],
  ["one id, and results first", "!a:0 +a:0 / =b:0 +b:0", ["a failed", "b done"]],
  ["an id that is used again after a call with no result", "+a:0 / +b:0 =b:0", ["a open", "b done"]],
  ["a result after later turns", "+a:1 / +b:2 =b:2 / !a:1", ["a failed", "b done"]],
])("pairs %s", async (_, script, outcomes) => {
  const { page } = await pageOf(script);
  const rows = (await page.rows()).slice(1);
  const outcomeOf = ({ target, tokens, isError }) =>
    `${target} ${isError ? "failed" : tokens === null ? "open" : "done"}`;
  expect(rows.map(outcomeOf)).toEqual(outcomes);
  for (const [index, { target, tokens }] of rows.entries())
    expect((await page.ask("detail", index + 1)).output?.text).toBe(tokens === null ? undefined : target);
  expect((await page.ask("files")).map(({ shortPath }) => shortPath)).toEqual(["b"]);
});

it("counts a result that was recorded first with the turn after its call", async () => {
  const { page } = await pageOf("=a:1 +a:1 / +b:2");
  const { causes } = (await page.ask("timeline")).jumps.find(({ turn }) => turn === 2);
  expect(causes).toContainEqual(expect.objectContaining({ target: "a", address: "2 toolResult 0" }));
});

it("exports no change for a call that failed", async () => {
  const { world, page } = await pageOf("+a:1 !a:1");
  expect((await world.cli("show", page.session.id)).stdout).toMatch(/\(failed, \d+ tokens\)\n$/);
});

it("gives a routine reminder no row, and keeps it in the window", async () => {
  const world = new World();
  const session = world.claude().turn(9000).prompt("Go on");
  const attachment = { type: "total_tokens_reminder", text: "<total_tokens>900000 tokens left</total_tokens>" };
  session.append(session.row({ type: "attachment", attachment, rendered: [{ content: attachment.text }] })).reply(9200);
  const page = await openPage(world);
  expect((await page.ask("breakdown")).parts).toContainEqual(
    expect.objectContaining({ name: "Total tokens reminder" }),
  );
  expect((await page.rows()).map(({ kind }) => kind)).toEqual(["prompt", "reply", "prompt", "reply"]);
});

it("shows a plan once, and not again in the row of its call", async () => {
  const world = new World();
  world
    .claude()
    .prompt("Go")
    .reply(9000, { tool: ["ExitPlanMode", { plan: "Split the parser" }] });
  expect(await (await openPage(world)).said()).toEqual(["prompt Go", "reply Split the parser", "ExitPlanMode"]);
});
