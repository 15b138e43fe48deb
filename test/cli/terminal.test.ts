// What the commands print in a real terminal, and what they print for a pipe.
import fs from "node:fs";
import path from "node:path";
import widthOf from "string-width";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { withProgress } from "../../src/cli/progress";
import { DAY, HOUR } from "../../src/model/time";
import { awkwardSessions, JAPANESE, LONG } from "../support/awkward-sessions";
import { Terminal } from "../support/terminal";
import { World } from "../support/world";

const CONTROLS = /[^\P{Cc}\n]|\p{Bidi_Control}/u;
const short = ({ id }) => id.slice(0, 8);

describe.each([
  [60, "FILL STATE ID PROJECT TITLE"],
  [80, "FILL STATE ACTIVE AGENT ID PROJECT TITLE"],
  [160, "FILL TOKENS COMPACTS STATE ACTIVE AGENT ID PROJECT TITLE"],
])("at %i columns", (columns, headings) => {
  it("every table fits, its columns line up, and no text drives the terminal", async () => {
    const world = new World();
    const { file, hostile, japanese, long } = await awkwardSessions(world);
    const terminal = new Terminal(world, { columns, rows: 150, variables: { FILE: file } });
    const title = terminal.ask("#{pane_title}");

    const { text } = await terminal.run("context-ring sessions");
    const [heading, ...lines] = text.split("\n");
    expect(heading.trim().replace(/ +/g, " ")).toBe(headings);
    for (const [session, start] of [
      [hostile, "Harmless"],
      [japanese, "ログイン"],
      [long, "Migrate the"],
    ]) {
      const line = lines.find((one) => one.includes(short(session)));
      expect(widthOf(line.slice(0, line.indexOf(start)))).toBe(heading.indexOf("TITLE"));
    }
    expect(text).toContain("Approve: echo Harmless");

    for (const [command, expected] of Object.entries({
      sessions: "Migrate the",
      inbox: "ログイン",
      usage: "Total",
      "usage --by session": "Harmless",
      "usage --by project": "請求書",
      "search needle": "needle",
      'touched "$FILE"': "Harmless",
      [`changes ${short(japanese)}`]: "shared.txt",
      [`inspect ${short(hostile)}`]: "150,000 tokens",
      doctor: "Settings",
      "--help": "Examples",
      "usage --help": "--timezone",
    })) {
      const result = await terminal.run(`context-ring ${command}`);
      expect(result, command).toEqual({ code: 0, hasWrapped: false, text: expect.stringContaining(expected) });
    }
    expect(terminal.ask("#{pane_title}")).toBe(title);
  });
});

it("a pipe gets every column and title whole, and no control character, also as JSON", async () => {
  const world = new World();
  const { file, hostile } = await awkwardSessions(world);
  const { stdout } = await world.cli("sessions");
  for (const text of [LONG, JAPANESE, "COMPACTS", "a-project-with-a-name-that-goes-on-and-on"])
    expect(stdout).toContain(text);

  const aboutOne = ["show", "inspect", "changes", "handoff"].map((name) => [name, hostile.id]);
  const listings = [["sessions"], ["inbox"], ["status"], ["doctor"], ["usage", "--by", "session"]];
  for (const args of [...listings, ["search", "needle"], ["touched", file], ...aboutOne])
    for (const { stdout, stderr, code } of await Promise.all([world.cli(...args), world.cli(...args, "--json")])) {
      expect(code, args[0]).toBe(0);
      expect(stdout + stderr, args[0]).not.toMatch(CONTROLS);
    }
  const escaped = (await world.cli("inbox", "--json")).stdout;
  expect(JSON.parse(escaped).sessions[0].cwd).toBe(hostile.cwd);
  expect(escaped).toContain("\\u009b\\u202e");
});

it("colours a wait, unless NO_COLOR is set", async () => {
  const world = new World();
  await awkwardSessions(world);
  const terminal = new Terminal(world);
  for (const [variables, isColoured] of Object.entries({ "": true, "NO_COLOR=1": false, "TERM=dumb": false })) {
    await terminal.run(`${variables} context-ring inbox; ${variables} context-ring search needle`);
    expect(terminal.text("-e").includes("\x1b[33mwaiting"), variables).toBe(isColoured);
    expect(terminal.text("-e").includes("\x1b"), variables).toBe(isColoured);
  }
});

it("sessions shows what needs you, the live and ten recent, and counts the rest", async () => {
  const world = new World();
  for (let hours = 1; hours <= 12; hours++) world.claude({ clock: Date.now() - hours * HOUR }).turn(1000, "Recent");
  world.claude({ clock: Date.now() - 9 * DAY }).turn(1000, "Old");
  await world
    .claude({ clock: Date.now() - 30 * DAY })
    .turn(1000, "Still running")
    .run();
  const terminal = new Terminal(world);
  const { text } = await terminal.run("context-ring sessions");
  expect(text.match(/Still running|Recent|Old/g)).toEqual(["Still running", ...Array(10).fill("Recent")]);
  expect(text).toMatch(/3 more sessions\. Add --all to see more\.$/);
  for (const command of ["context-ring sessions --all", "context-ring sessions | cut -c 60-"])
    expect((await terminal.run(command)).text.match(/Still running|Recent|Old|more/g)).toHaveLength(14);
});

describe("show", () => {
  async function finished() {
    const world = new World().firstRunAt(Date.now() - DAY);
    const session = world.claude({ clock: Date.now() - HOUR });
    for (let turn = 1; turn <= 40; turn++) session.turn(1000, `Prompt ${turn}.`);
    await session.run();
    const inbox = async () => (await world.json("inbox")).sessions.length;
    return { terminal: new Terminal(world, { rows: 24 }), show: `context-ring show ${short(session)}`, inbox };
  }

  it("pages, and counts as seeing a finish, which a pipe does not", async () => {
    const { terminal, show, inbox } = await finished();
    expect((await terminal.run(`${show} | grep -c '^## You'`)).text).toBe("40");
    expect(await inbox()).toBe(1);
    await terminal.start(show);
    await terminal.screen.toMatch(/Prompt 1\.[\s\S]*\n:$/);
    terminal.press("C-c");
    // less drops the keys that come while it handles that.
    await expect.poll(() => terminal.press("G") || terminal.text()).toMatch(/Prompt 40\.[\s\S]*\(END\)$/);
    terminal.press("q");
    expect((await terminal.ended()).code).toBe(0);
    expect(await inbox()).toBe(0);
  });

  it("with --last begins at that prompt, and needs no key where it fits", async () => {
    const { terminal, show } = await finished();
    const { text } = await terminal.run(`${show} --last 1`);
    expect(text).toMatch(/It began 39 prompts earlier[\s\S]*Prompt 40\./);
    expect(text).not.toContain("Prompt 39");
  });

  it("names a pager that fails, and then marks nothing as seen", async () => {
    const { terminal, show, inbox } = await finished();
    expect(await terminal.run(`PAGER=no-such ${show}`)).toMatchObject({
      code: 1,
      text: expect.stringContaining("Correct PAGER"),
    });
    expect(await inbox()).toBe(1);
    expect((await terminal.run(`PAGER=no-such ${show} --no-pager`)).text).toContain("Prompt 40.");
  });
});

it("problems of one kind are one message, with a count, and the JSON has each", async () => {
  const world = new World();
  for (let count = 0; count < 5; count++) {
    const { file } = world.claude().turn(1000);
    fs.appendFileSync(file, `{broken\n${fs.readFileSync(file, "utf8")}`);
  }
  const { stderr } = await world.cli("sessions", "--set", "folow=true");
  expect(stderr.match(/^\S.*/gm)).toEqual([
    expect.stringContaining('There is no setting "folow"'),
    expect.stringMatching(new RegExp(`^5 problems like this one.*${path.join(world.claudeDir, "projects")}`)),
  ]);
  expect((await world.json("sessions")).problems).toHaveLength(5);
});

it.each([true, false])("a scan that lasts shows progress, then erases it (a terminal: %s)", async (isTTY) => {
  vi.useFakeTimers();
  const stderr = { isTTY, write: vi.fn() };
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr);
  vi.stubEnv("TERM", "xterm");
  onTestFinished(() => void vi.unstubAllEnvs());
  const scanners = [{ progress: { done: 1, total: 1000 } }, { progress: { done: 5, total: 5 } }];
  const work = new Promise((resolve) => setTimeout(resolve, 600));
  const shown = withProgress({ roots: scanners.map((scanner) => ({ scanner })) }, work);
  await vi.advanceTimersByTimeAsync(300);
  [scanners[0].progress.done, scanners[1].progress] = [700, undefined];
  await vi.advanceTimersByTimeAsync(1000);
  await shown;
  const lines = ["Reading transcripts: 6 of 1,005", "Reading transcripts: 705 of 1,005", ""];
  expect(stderr.write.mock.calls.flat()).toEqual(isTTY ? lines.map((line) => `\r\x1b[K${line}`) : []);
});
