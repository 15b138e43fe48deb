import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { pageCalls } from "../../../src/features/page/calls";
import { Conversation, SHOWN_CHARACTERS } from "../../../src/features/page/conversation";
import { diffOf } from "../../../src/features/page/diffs";
import { Outline } from "../../../src/features/page/outline";
import { EventFollower } from "../../../src/transcripts/event-follower";
import { jsonLines, write } from "../../builders/files.mjs";
import { World } from "../../support/world";
import { withOpenCode } from "../opencode/setting";
import { openPage } from "./pages";

it("shows an edit as a diff, and a compaction, a failure and a damaged record where they happened", async () => {
  const world = new World();
  const edit = { file_path: "a.ts", old_string: "one\r\ntwo\r\n", new_string: "one\r\n2\r\n" };
  world
    .claude()
    .prompt("Fix")
    .reply(90_000, { tool: ["Edit", edit] })
    .toolResult()
    .compact()
    .raw("{broken\n")
    .reply(0, { text: "Overloaded", isApiErrorMessage: true, model: "<synthetic>" });
  expect(await (await openPage(world)).rows()).toMatchObject([
    { kind: "prompt" },
    { kind: "tool", target: "a.ts", diffs: [{ lines: [" one", "-two", "+2"], added: 1, removed: 1 }] },
    { kind: "compaction", tokensBefore: 90_000 },
    { kind: "injected", additions: [{ name: "Summary", target: null }] },
    { kind: "note", line: 6 },
    { kind: "failure", text: "Overloaded" },
  ]);
});

it("makes one row of what the agent added in a row, and finds each part of it", async () => {
  const world = new World();
  world
    .claude()
    .prompt("<command-name>/ls</command-name>")
    .prompt("<local-command-stdout>a.ts</local-command-stdout>")
    .turn(9000);
  const page = await openPage(world);
  expect(await page.rows()).toMatchObject([
    { additions: [{ target: "/ls" }, { target: "Output of /ls", line: 2 }] },
    { kind: "prompt" },
    { kind: "reply" },
  ]);
  expect(await page.ask("rowAt", 2)).toBe(0);
  expect((await page.ask("detail", 0, 1)).output.text).toContain("a.ts");
});

it("cuts a long text and a long diff, says by how much, and drops a terminal's colours", async () => {
  const world = new World();
  world
    .claude()
    .prompt("x".repeat(SHOWN_CHARACTERS + 7))
    .reply(9000, { tool: ["Write", { file_path: "a.txt", content: "12345678\n".repeat(6000) }] })
    .toolResult("\u001b[31mred\u001b[0m");
  const page = await openPage(world);
  expect(await page.rows()).toMatchObject([{ omitted: 7 }, { diffs: [{ added: 6000, omittedLines: 1000 }] }]);
  expect((await page.ask("detail", 1)).output.text).toBe("red");
});

it("shows passages that are too different to compare as removed and added", () => {
  const lines = (word) => Array.from({ length: 400 }, (_, index) => `${word} ${index}\nsame`).join("\n");
  const edits = [{ before: lines("old"), after: lines("new") }];
  expect(diffOf({ path: "a", action: "edit", edits }, Infinity)).toMatchObject({ added: 800, removed: 800 });
});

describe("text that is no longer kept", () => {
  const textOf = (index) => `${index} ${"word ".repeat(2000)}`;

  async function conversationOf(transcripts, unit, bases = []) {
    const follower = new EventFollower(transcripts, unit, () => new Outline(50_000), bases);
    const outline = await follower.read();
    return { outline, conversation: new Conversation(outline, follower, (_, weight) => weight) };
  }

  it("is read again from close by, and only so much of it stays in memory", async () => {
    const world = new World();
    const session = world.claude();
    session.raw(jsonLines(Array.from({ length: 800 }, (_, index) => session.userRow(textOf(index)))));
    const transcripts = world.transcripts();
    const { outline, conversation } = await conversationOf(transcripts, session.file);
    const read = vi.spyOn(transcripts, "range");
    for (const start of [400, 0, 795, 101]) {
      const rows = await conversation.rows(start, start + 5);
      expect(rows.map(({ text }) => text)).toEqual([0, 1, 2, 3, 4].map((step) => textOf(start + step)));
    }
    expect(read.mock.calls[0][2].from.cursor.offset).toBeGreaterThan(fs.statSync(session.file).size / 4);
    expect(outline.entries.filter(({ address }) => outline.texts.get(address)).length).toBeLessThan(6);
  });

  it("is found in a database", async () => {
    const { database, transcripts } = withOpenCode();
    const log = database.session();
    database.together(() => {
      for (let index = 0; index < 30; index++) log.prompt(textOf(index)).step(9000 + index, "bash", {}, `${index}`);
    });
    const { conversation } = await conversationOf(transcripts, log.unit);
    expect(await conversation.rows(20, 21)).toMatchObject([{ text: textOf(10) }]);
    expect((await conversation.detail(3)).output.text).toBe("1");
  });

  it("is found on both sides of a fork", async () => {
    const world = new World();
    const base = world.codex().prompt("In the base");
    const fork = world.codex({ ordinal: base.ordinal }).prompt("In the fork");
    for (let index = 0; index < 30; index++) fork.prompt(textOf(index));
    const bases = [{ unit: base.file, end: base.ordinal }];
    const { conversation } = await conversationOf(world.transcripts("codex"), fork.file, bases);
    expect(await conversation.rows(0, 2)).toMatchObject([{ text: "In the base" }, { text: "In the fork" }]);
  });
});

it("gives the first rows while the rest is still being read", async () => {
  const world = new World();
  const session = world.claude();
  session.raw(jsonLines(Array.from({ length: 3000 }, (_, index) => session.userRow(`${index} ${"x".repeat(1000)}`))));
  const engine = world.engine();
  const [listed] = await engine.list("fresh");
  const [calls, source] = [pageCalls({ engine }), { key: listed.key }];
  const { transcripts } = engine.sourceOf(listed);
  const range = transcripts.range.bind(transcripts);
  let preview;
  vi.spyOn(transcripts, "range").mockImplementation(async (unit, bytes, options, begin) => {
    if (options.from) preview ??= await calls.pageRows(source, 0, calls.previewPage(source));
    return range(unit, bytes, options, begin);
  });
  expect(await calls.readPage(source)).toMatchObject({ rowCount: 3000 });
  expect(preview.map(({ text }) => Number.parseInt(text, 10))).toEqual([...Array(40).keys()]);
});

it("stops reading when the page is closed", async () => {
  const world = new World();
  const session = world.claude();
  session.raw(jsonLines(Array.from({ length: 5000 }, () => session.userRow("x".repeat(1000)))));
  let prompts = 0;
  const follower = new EventFollower(world.transcripts(), session.file, () => ({
    add: ({ type }) => type === "prompt" && prompts++ === 0 && follower.close(),
  }));
  await expect(follower.read()).rejects.toThrow("aborted");
  expect(prompts).toBeLessThan(2500);
});

it.each([300, 3000])(
  "does not label a command that is padded with %d blanks by its beginning alone",
  async (blanks) => {
    const world = new World();
    const command = `ls${" ".repeat(blanks)}; rm -rf build`;
    world
      .claude()
      .prompt("Go")
      .reply(9000, { tool: ["Bash", { command }] })
      .toolResult()
      .reply(9200);
    const page = await openPage(world);
    const { parts } = await page.ask("breakdown");
    const labels = [(await page.rows())[1].target, parts.find(({ kind }) => kind === "toolResult").name];
    expect(labels).toEqual(Array(2).fill(blanks === 300 ? "ls ; rm -rf build" : "ls…"));
  },
);

it("leaves the file that it would replace as it was, when an export fails halfway", async () => {
  const world = new World();
  world.claude().turn(9000, "Hello");
  const { calls, source } = await openPage(world);
  const file = write(path.join(world.home, "exports", "talk.md"), "Earlier");
  const rows = vi.spyOn(Conversation.prototype, "rows").mockRejectedValueOnce(new Error("Cut short"));
  onTestFinished(() => rows.mockRestore());
  await expect(calls.exportPage(source, file)).rejects.toThrow("Cut short");
  expect([fs.readFileSync(file, "utf8"), fs.readdirSync(path.dirname(file))]).toEqual(["Earlier", ["talk.md"]]);
  await calls.exportPage(source, file);
  expect(fs.readFileSync(file, "utf8")).toMatch(/## You · [\d-]{10} \d\d:\d\d UTC\n\nHello/);
});
