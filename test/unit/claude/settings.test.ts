import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const [LOCAL, SHARED] = [".claude/settings.local.json", ".claude/settings.json"];
const DEFAULT_WINDOW = 400_000;

/** Lists one session in `folder`. That and the names in `files` are relative to the user's home. */
async function listWith(files, { folder = "app", model = "claude-opus-5-6" } = {}) {
  const world = new World();
  for (const [name, content] of Object.entries(files)) write(path.join(world.home, name), content);
  const cwd = path.join(world.home, folder);
  fs.mkdirSync(cwd, { recursive: true });
  world.claude({ cwd, model }).turn(1000).turn(40_000);
  const { sessions, problems } = await world.list();
  return { ...sessions[0].context, problems };
}

const withSettings = (settings, options?) => listWith({ [SHARED]: settings }, options);
const variable = (value) => ({ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: value } });

describe("CLAUDE_CODE_AUTO_COMPACT_WINDOW", () => {
  it.each([
    ["200k", 200_000],
    [" 300 K ", 300_000],
    ["250.5k", 250_500],
    [".5m", 500_000],
    ["3e5", 300_000],
    ["300,000", 300_000],
    ["300_000", 300_000],
    ["300000 tokens", 300_000],
    ["250000.7", 250_000],
    [300_000, 300_000],
    ["50000", 100_000],
    ["300kb", 100_000],
    ["300.000", 100_000],
    ["2m", 1_000_000],
  ])("as %j is a window of %i", async (value, window) => {
    expect(await withSettings(variable(value))).toMatchObject({ window, compactsAt: window - 33_000 });
  });

  it.each(["auto", "0", "-5", "", "0x50000"])("as %j gives way to the setting", async (value) => {
    expect((await withSettings({ ...variable(value), autoCompactWindow: 150_000 })).window).toBe(150_000);
  });

  it("hides the user's value even where the project's means nothing", async () => {
    const files = { [SHARED]: variable("300k"), [`app/${LOCAL}`]: variable("large") };
    expect((await listWith(files)).window).toBe(DEFAULT_WINDOW);
  });
});

describe("autoCompactWindow", () => {
  it.each(["200k", "200000", 99_999, 250_000.5, "auto", null])("as %j gives way to a weaker file", async (value) => {
    const files = { [SHARED]: { autoCompactWindow: 100_000 }, [`app/${LOCAL}`]: { autoCompactWindow: value } };
    expect(await listWith(files)).toMatchObject({ window: 100_000, problems: [] });
  });

  it.each(["200k", 50_000])("as %j for one model gives way to that for all", async (autoCompactWindow) => {
    const modelSettings = { "claude-opus-5-6": { autoCompactWindow } };
    expect((await withSettings({ autoCompactWindow: 150_000, modelSettings })).window).toBe(150_000);
  });
});

it.each([
  [{ DISABLE_COMPACT: "1" }, 1_000_000, null],
  [{ DISABLE_COMPACT: "0" }, DEFAULT_WINDOW, 367_000],
  [{ DISABLE_AUTO_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500k" }, 1_000_000, null],
  [{ DISABLE_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500k" }, 500_000, null],
  [
    { DISABLE_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "500k", CLAUDE_CODE_DISABLE_1M_CONTEXT: "1" },
    200_000,
    null,
  ],
  [{ DISABLE_COMPACT: "1", CLAUDE_CODE_MAX_CONTEXT_TOKENS: "2m" }, 1_000_000, null],
  [{ CLAUDE_CODE_MAX_OUTPUT_TOKENS: "0.008m" }, DEFAULT_WINDOW, 367_000],
  [{ CLAUDE_CODE_MAX_OUTPUT_TOKENS: "8k" }, DEFAULT_WINDOW, 379_000],
  [{ CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "50%" }, 1_000_000, 490_000],
  [{ CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "150" }, DEFAULT_WINDOW, 367_000],
])("the variables %j give a window of %i", async (env, window, compactsAt) => {
  expect(await withSettings({ env })).toMatchObject({ window, compactsAt });
});

it.each([
  ["model", null],
  ["autoCompactEnabled", "false"],
  ["disableAllHooks", "yes"],
  ["statusLine", "echo"],
  ["env", "A=1"],
])("a file whose %s is %j is ignored whole, and named", async (key, value) => {
  expect(await withSettings({ autoCompactWindow: 200_000, [key]: value })).toMatchObject({
    window: DEFAULT_WINDOW,
    problems: [{ message: expect.stringContaining(`its ${key} `) }],
  });
});

it.each([
  ["claude-mythos-5", DEFAULT_WINDOW],
  ["claude-mythos-5-1", DEFAULT_WINDOW],
  ["claude-mythos-5-2", DEFAULT_WINDOW],
  ["claude-mythos-preview", 1_000_000],
])("%s has a window of %i", async (model, window) => {
  expect(await listWith({}, { model })).toMatchObject({ window, windowSource: "model" });
});

describe.skipIf(process.platform === "win32")("in a git repository", () => {
  const [first, second] = [{ autoCompactWindow: 310_000 }, { autoCompactWindow: 320_000 }];
  const repository = {
    "app/.git/worktrees/linked/commondir": "../..\n",
    "linked/.git": "gitdir: ../app/.git/worktrees/linked\r\n",
    "app/vendor/.git": "gitdir: ../.git/modules/vendor\n",
    "bare.git/worktrees/loose/commondir": "../..\n",
    "loose/.git": "gitdir: ../bare.git/worktrees/loose\n",
  };

  it.each([
    ["the root's local file applies in a subfolder", "app/api/v2", { [`app/${LOCAL}`]: first }, 310_000],
    ["it outranks the subfolder's", "app/api", { [`app/${LOCAL}`]: first, [`app/api/${LOCAL}`]: second }, 310_000],
    ["which still applies", "app/api", { [`app/${LOCAL}`]: {}, [`app/api/${LOCAL}`]: second }, 320_000],
    ["the root's shared file does not", "app/api", { [`app/${SHARED}`]: first }, DEFAULT_WINDOW],
    [
      "a worktree takes the main checkout's",
      "linked",
      { [`app/${LOCAL}`]: first, [`linked/${LOCAL}`]: second },
      310_000,
    ],
    ["and its subfolder not the worktree's", "linked/api", { [`linked/${LOCAL}`]: second }, DEFAULT_WINDOW],
    ["nor under a bare repository", "loose/api", { [`loose/${LOCAL}`]: second, [LOCAL]: first }, DEFAULT_WINDOW],
    ["a submodule is a root", "app/vendor/src", { [`app/${LOCAL}`]: first, [`app/vendor/${LOCAL}`]: second }, 320_000],
    ["the user's home is none", "notes", { ".git/HEAD": "", [LOCAL]: first }, DEFAULT_WINDOW],
    ["nor is a plain folder", "notes/old", { [`notes/${LOCAL}`]: first }, DEFAULT_WINDOW],
  ])("%s", async (_, folder, files, window) => {
    expect(await listWith({ ...repository, ...files }, { folder })).toMatchObject({ window, problems: [] });
  });

  it("a root that belongs to someone else is passed over", async () => {
    const someoneElse = process.geteuid() + 1;
    const spy = vi.spyOn(process, "geteuid").mockReturnValue(someoneElse);
    onTestFinished(() => spy.mockRestore());
    const { window } = await listWith({ ...repository, [`app/${LOCAL}`]: first }, { folder: "app/api" });
    expect(window).toBe(DEFAULT_WINDOW);
  });
});
