import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { World } from "../../support/world";

it.each([
  ["pi", ".pi"],
  ["pi", ".pi/agent/sessions"],
  ["pi", ""],
  ["opencode", ".opencode"],
  ["opencode", ".config/opencode"],
  ["opencode", ".local/share"],
  ["opencode", ""],
])("names the right folder when %s is given ~/%s", async (agent, named) => {
  const world = new World();
  world.pi().turn(9000);
  world.openCode().session().turn(9000);
  fs.mkdirSync(path.join(world.home, named), { recursive: true });
  const { problems } = await world.list({ [`${agent}.dirs`]: [`~/${named}`] });
  expect(problems).toMatchObject([{ fix: `Name ${world.dirs[agent]} instead.` }]);
});

it("names the usual folder in place of one that does not exist, and accepts one that is still empty", async () => {
  const world = new World();
  fs.mkdirSync(path.join(world.home, ".codex-work"));
  const { problems } = await world.list({ "opencode.dirs": ["~/.opencode"], "codex.dirs": ["~/.codex-work"] });
  expect(problems).toMatchObject([{ fix: expect.stringContaining(`${world.dirs.opencode} is read`) }]);
});

it("--help names the folders that are read by default", async () => {
  const help = (await new World().cli("--help")).stdout.replace(/\s+/g, " ");
  expect(help).toContain("--pi-dir <dir> Pi: ~/.pi/agent");
  expect(help).toContain("--opencode-dir <dir> OpenCode: ~/.local/share/opencode");
});
