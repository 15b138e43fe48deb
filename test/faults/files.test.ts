import { execFileSync } from "node:child_process";
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { MAX_NESTING, MAX_RECORD_BYTES } from "../../src/transcripts/json-record";
import { jsonLines, write } from "../builders/files.mjs";
import { expectCleanFigures, threeAgents } from "../support/faults";
import { failAt, fileHandlePrototype, pauseAt } from "../support/pause";
import { World } from "../support/world";

const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const eachLine = (change) => (text) => text.replace(/.+/g, (line) => change(JSON.parse(line)));

it.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a byte-order mark", (text) => `\uFEFF${text}`],
  ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n\n")}`],
  ["no final newline", (text) => text.trimEnd()],
  ["other spacing", eachLine((record) => ` ${JSON.stringify(record, null, 1).replaceAll("\n", " ")}\t`)],
  ["other key order", eachLine((record) => JSON.stringify(record, reversed))],
])("transcripts with %s give the same sessions", async (_, resave) => {
  const { world, files } = threeAgents();
  const clean = await world.list();
  for (const file of files) write(file, resave(fs.readFileSync(file, "utf8")));
  expect(await world.list()).toEqual(clean);
});

it("transcripts whose lines end in CR alone are named, and do not pass for half written", async () => {
  const { world, files } = threeAgents();
  for (const file of files) write(file, fs.readFileSync(file, "utf8").replaceAll("\n", "\r"));
  const { problems } = await world.list();
  const named = problems.filter(({ message }) => message.includes("carriage return"));
  expect(named.map((problem) => problem.path).sort()).toEqual(files.toSorted());
});

describe("a bad line", () => {
  const deep = (row) => JSON.stringify(row).replace('"standard"', `${"[".repeat(200_000)}${"]".repeat(200_000)}`);

  it.each([
    ["not valid JSON", (session) => JSON.stringify(session.replyRow(99_000)).slice(0, 300)],
    ["not a JSON object", () => "42"],
    [`deeper than ${MAX_NESTING}`, (session) => deep(session.replyRow(99_000))],
    [
      "longer than 32 MB",
      (session) => JSON.stringify(session.replyRow(99_000, { text: "x".repeat(MAX_RECORD_BYTES) })),
    ],
  ])("that is %s is skipped and reported, and the rest is read", async (reason, lineFor) => {
    const world = new World();
    const session = world.claude().turn(10_000);
    session.raw(`${lineFor(session)}\n`);
    expect((await world.only()).context).toMatchObject({
      tokens: 10_000,
      caveats: [expect.stringContaining("could not be read")],
    });
    session.append({ type: "from-the-future" }).reply(20_000, { text: "[".repeat(2_000_000) });
    expect(await world.list()).toMatchObject({
      sessions: [{ turns: 2, context: { tokens: 20_000, caveats: [] } }],
      problems: [{ path: session.file, message: expect.stringContaining(reason) }],
    });
  });

  it("that is only half written is no problem, and counts once it is whole", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const line = jsonLines([session.replyRow(20_000)]);
    session.raw(line.slice(0, 200));
    expect(await world.list()).toMatchObject({ sessions: [{ turns: 1 }], problems: [] });
    session.raw(line.slice(200));
    expect(await world.list()).toMatchObject({ sessions: [{ turns: 2 }], problems: [] });
  });
});

describe.each(["between two reads", "in the middle of a read"])("a file that, %s,", (when) => {
  const rows = (session, count, tokens) =>
    jsonLines(Array.from({ length: count }, () => session.replyRow(tokens, { text: "x".repeat(100_000) })));
  const firstLine = ({ file }) => /.*\n/.exec(fs.readFileSync(file, "utf8"))[0];
  const elsewhere = (session) => write(path.join(session.home, "projects", "moved", path.basename(session.file)), "");

  it.each([
    ["is truncated", (session) => write(session.file, rows(session, 2, 20_000))],
    ["is rewritten longer", (session) => write(session.file, rows(session, 40, 20_000))],
    ["is rewritten to the same length", (session) => write(session.file, rows(session, 30, 20_000))],
    [
      "is rewritten after its first line",
      (session) => write(session.file, firstLine(session) + rows(session, 40, 200_000)),
    ],
    ["is replaced", (session) => fs.renameSync(write(`${session.file}.new`, rows(session, 31, 20_000)), session.file)],
    ["is moved", (session) => fs.renameSync(session.file, elsewhere(session))],
    ["is deleted", (session) => fs.rmSync(session.file)],
  ])("%s ends up as a clean read has it", async (_, change) => {
    const world = new World();
    const session = world.claude();
    session.raw(rows(session, 30, 10_000));
    const chunk = pauseAt(await fileHandlePrototype(promises), "read", () => true, "after");
    const listing = world.list();
    await chunk.reached;
    if (when === "between two reads") await Promise.all([chunk.resume(), listing]);
    change(session);
    chunk.resume();
    await listing;
    await expectCleanFigures(world);
  });
});

it.skipIf(process.platform === "win32")(
  "pipes and link loops among the transcripts are named, and cost nothing else",
  async () => {
    const { world, files } = threeAgents();
    const { sessions } = await world.list();
    const folder = path.dirname(files[0]);
    const [pipe, loop] = [path.join(folder, "pipe.jsonl"), path.join(folder, "loop.jsonl")];
    execFileSync("mkfifo", [pipe, path.join(world.pointers, "2147483646.json")]);
    fs.symlinkSync(loop, loop);
    fs.symlinkSync("..", path.join(folder, "up"));
    fs.symlinkSync("/", path.join(world.claudeDir, "projects", "root"));
    fs.symlinkSync(".", path.join(world.codexDir, "sessions", "again"));
    const after = await world.list();
    expect(after.sessions).toEqual(sessions);
    expect(after.problems.map((problem) => path.basename(problem.path)).sort()).toEqual([
      "2147483646.json",
      "loop.jsonl",
      "pipe.jsonl",
    ]);
  },
);

it.each([
  ["file", "open", ([file]) => file],
  ["folder", "readdir", ([file]) => path.dirname(file)],
])(
  "an unreadable %s is a named problem, and its session keeps its last figure until it is readable",
  async (_, method, targetOf) => {
    const { world, files, claude } = threeAgents();
    const { sessions } = await world.list();
    claude.turn(77_000);
    const denial = failAt(promises, method, (target) => target === targetOf(files), "EACCES");
    const denied = await world.list();
    expect(denied.problems).toMatchObject([{ path: targetOf(files), affectsFigures: true }]);
    expect(denied.sessions.map(({ context }) => context.tokens)).toEqual(sessions.map(({ context }) => context.tokens));
    denial.mockRestore();
    await expectCleanFigures(world);
  },
);
