import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { onLinux, stepClock, World } from "../../support/world";
import { openPage } from "../page/pages";

const saidIn = async (world) => (await openPage(world)).said();

it.runIf(onLinux)("a plan is a reply, and waits for the user until the next prompt", async () => {
  const world = new World();
  const thread = (await world.codex().run()).prompt("Plan it").completed("Plan", { text: "Split the parser" });
  expect(await world.only()).toMatchObject({ activity: "working", attention: null });
  thread.answer("Shall I?").count(9000).event("task_complete");
  expect(await world.only()).toMatchObject({
    activity: "waiting",
    attention: { kind: "plan", text: "Split the parser" },
  });
  expect(await saidIn(world)).toEqual(["prompt Plan it", "reply Split the parser", "reply Shall I?"]);
  thread.turn(9500, "Implement the plan.");
  expect((await world.only()).activity).toBe("idle");
});

it("a review's request is shown once, and a prompt that the user repeats twice", async () => {
  const world = new World();
  const request = ["user_message", { message: "Review it" }];
  const thread = world.codex().event("entered_review_mode").event("task_started");
  thread.event(...request).event(...request);
  thread.event("exited_review_mode").answer("Fine.").event("task_complete").prompt("Go").prompt("Go").count(9000);
  expect(await saidIn(world)).toEqual(["prompt Review it", "reply Fine.", "prompt Go", "prompt Go"]);
});

it("a shell command, a picture, a note on an answer and each goal are the user's, and words give the title", async () => {
  const world = new World();
  const text = "<user_shell_command>\n<command>\ngit status\n</command>\n<result>\nclean\n</result>";
  const goal = (objective) => ["thread_goal_updated", { goal: { objective } }];
  world
    .codex()
    .record("response_item", { type: "message", role: "user", content: [{ type: "input_text", text }] })
    .completed("UserMessage", { content: [{ type: "image", image_url: "data:" }] })
    .prompt("Choose")
    .call("request_user_input")
    .output(JSON.stringify({ answers: { db: { answers: ["SQLite", "user_note: in memory"] } } }))
    .event(...goal("Ship it"))
    .event(...goal("Ship it"))
    .event(...goal("Ship it twice"))
    .count(9000);
  const prompts = (await saidIn(world)).filter((row) => row.startsWith("prompt")).map((row) => row.slice(7));
  expect(prompts).toEqual(["!git status", "[Image]", "Choose", "in memory", "Ship it", "Ship it twice"]);
  expect((await world.only()).title).toBe("Choose");
});

describe("a change of format", () => {
  async function contextAfter(rename) {
    const world = new World();
    const thread = world.codex().turn(9000);
    const known = fs.readFileSync(thread.file, "utf8");
    thread.record("weather", { isSunny: true }).event("tick").completed("Doodle").turn(20_000).turn(30_000);
    thread.record("weather", { isSunny: false }).event("tick");
    fs.writeFileSync(thread.file, known + rename(fs.readFileSync(thread.file, "utf8").slice(known.length)));
    return (await world.only()).context;
  }

  it.each([
    ['"event_msg"', '"event"'],
    ['"token_count"', '"usage_update"'],
    ['"payload"', '"body"'],
  ])("that renames %s marks the figure", async (from, to) => {
    expect(await contextAfter((text) => text.replaceAll(from, to))).toMatchObject({ tokens: 9000, estimate: true });
  });

  it("that only adds bookkeeping does not", async () => {
    expect(await contextAfter((text) => text)).toMatchObject({ tokens: 30_000, estimate: false, caveats: [] });
  });
});

it("a request dated in the future has the same id and time whenever it is read", async () => {
  const world = new World();
  const { file, id } = world.codex().turn(9000);
  const future = "2099-01-01T00:00:00.000Z";
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/(?<="timestamp":")[^"]+/g, future));
  const at = Date.parse(future);
  const expected = [{ at, id: `${id} ${at} 9000 8900 0 100`, hadClockId: true }];
  expect(await world.events("codex", file, ["spend"])).toMatchObject(expected);
  stepClock(60_000);
  expect(await world.events("codex", file, ["spend"], { needs: "figures" })).toMatchObject(expected);
});
