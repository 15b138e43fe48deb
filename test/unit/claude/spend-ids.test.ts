import { expect, it } from "vitest";
import { DAY } from "../../../src/model/time";
import { usageOf } from "../../builders/claude.mjs";
import { World } from "../../support/world";

const numbered = (nth) => ({ id: `msg_${nth}`, requestId: `req_${nth}` });
const spendOf = (world, { file }) => world.events("claude", file, ["spend"], { needs: "figures" });
const idsOf = async (world, session) => (await spendOf(world, session)).map(({ id }) => id);

it("a gateway's numbers differ between sessions, between prompts, and after a restart in mid-turn", async () => {
  const world = new World();
  const first = world.claude().prompt("Go").reply(1000, numbered(1)).toolResult().reply(2000, numbered(1));
  first.prompt([{ type: "image" }]).reply(2000, numbered(1));
  const second = world.claude().prompt("Go").reply(1000, numbered(1));
  expect(new Set([...(await idsOf(world, first)), ...(await idsOf(world, second))]).size).toBe(4);
});

it("the rows of one reply share an id, even with another's between them", async () => {
  const world = new World();
  const session = world.claude().prompt("Go").reply(1000, numbered(1)).reply(5000, numbered(2));
  const [first, other, again] = await idsOf(world, session.reply(1000, numbered(1)));
  expect([again, other === first]).toEqual([first, false]);
});

it("a fork's copy has the same id, even if it begins after the prompt", async () => {
  const world = new World();
  const original = world.claude().prompt("Go");
  const row = original.replyRow(1000, numbered(1));
  const fork = world.claude();
  fork.append({ ...row, sessionId: fork.id });
  expect(await idsOf(world, fork)).toEqual(await idsOf(world, original.append(row)));
});

it("each request of a gateway's reply names the id that the ledger may hold, and the API's have no other", async () => {
  const world = new World();
  const iterations = ["message", "advisor_message"].map((type) => ({ type, input_tokens: 10 }));
  const session = world.claude().prompt("Go", { uuid: "prompt" }).prompt("<bash-input>ls</bash-input>");
  session.reply(0, { ...numbered(1), usage: usageOf(10, { iterations }) }).reply(10, { id: "2", requestId: undefined });
  session.reply(10, { id: "msg_01AbCdEfGhIjKlMnOpQrStUv" });
  const formerIds = (await spendOf(world, session)).map(({ formerId }) => formerId);
  expect(formerIds).toEqual(["msg_1 req_1", "msg_1 req_1 1", "2 prompt", undefined]);
});

it("a reply keeps its recorded time, even if that is in the future", async () => {
  const world = new World();
  const clock = Date.now() + DAY;
  const [{ at }] = await spendOf(world, world.claude({ clock }).turn(1000));
  expect(at).toBeGreaterThanOrEqual(clock);
});
