import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { isAgentsFile } from "../../../src/ui/agent-files";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

it.each([
  [".claude/plans/new.md", true],
  ["dotfiles/agent/settings.json", true],
  [".claude.json", true],
  [".claude.json.backup", true],
  ["to-new-file.csv", true],
  ["loop.csv", false],
  [".claude-notes.md", false],
  [".claude.d/notes.md", false],
  ["project/.claude.json", false],
])("%s is an agent's own: %s", async (file, isOwn) => {
  const inHome = (...names) => path.join(home, ...names);
  const home = path.join(new World().home, "linked");
  fs.symlinkSync(path.dirname(write(inHome("dotfiles/agent/settings.json"), {})), inHome(".claude"));
  fs.symlinkSync(write(inHome("dotfiles/state.json"), {}), inHome(".claude.json"));
  fs.symlinkSync(".claude/new.csv", inHome("to-new-file.csv"));
  fs.symlinkSync("loop.csv", inHome("loop.csv"));
  expect(await isAgentsFile(inHome(file), [inHome(".claude")])).toBe(isOwn);
});
