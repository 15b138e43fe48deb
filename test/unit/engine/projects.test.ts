// A project is its repository, in usage as in the tree.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it, vi } from "vitest";
import { Projects } from "../../../src/engine/projects";
import { World } from "../../support/world";
import { costing } from "../usage/spending";

function withRepository() {
  const world = new World();
  const inHome = (folder) => path.join(world.home, folder);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (folder, ...args) =>
    execFileSync("git", [...identity, ...args], {
      cwd: inHome(folder),
      env: { PATH: process.env.PATH, HOME: world.home },
      stdio: "pipe",
    });
  fs.mkdirSync(inHome("code/api/src"), { recursive: true });
  git("code/api", "init");
  git("code/api", "commit", "--allow-empty", "-m", "Start");
  git("code/api", "worktree", "add", "../api-fix");
  const spend = (...folders) => {
    for (const folder of folders)
      world
        .claude({ cwd: inHome(folder) })
        .prompt("Go")
        .reply(0, costing(3));
  };
  const costs = async () =>
    (await world.json("usage", "--by", "project")).rows.map(
      ({ key, usd }) => `${path.relative(world.home, key)} ${usd}`,
    );
  return { world, inHome, git, spend, costs };
}

it("joins subfolders and worktrees to their repository, also once they are removed", async () => {
  const { inHome, git, spend, costs } = withRepository();
  spend("code/api", "code/api/src", "code/api-fix");
  expect(await costs()).toEqual(["code/api 9"]);
  git("code/api", "worktree", "remove", "../api-fix");
  expect(await costs()).toEqual(["code/api 9"]);
  fs.rmSync(inHome("code"), { recursive: true });
  expect(await costs()).toEqual(["code/api 9"]);
});

it("places a folder that was gone before the first look, as far as can be known", async () => {
  const { inHome, git, spend, costs } = withRepository();
  git(".", "init");
  spend("code/api", "code/api/old/deep", "code/api-fix/src", "web", "web/.claude/worktrees/fix", "code/gone");
  fs.rmSync(inHome("code/api-fix"), { recursive: true });
  expect(await costs()).toEqual(["code/api 9", "web 6", "code/gone 3"]);
});

it("reads nothing more for each session of a folder that is gone", async () => {
  const { world, inHome } = withRepository();
  const projects = new Projects(world.engine());
  await projects.locate(inHome("code/api/old"));
  const readFile = vi.spyOn(fs.promises, "readFile");
  expect((await projects.locate(inHome("code/api/old"))).project).toBe(inHome("code/api"));
  expect(readFile).not.toHaveBeenCalled();
});

it("gives no two projects one label", async () => {
  const { world, spend } = withRepository();
  spend("code/api-fix", "old/code/api");
  const { stdout } = await world.cli("usage", "--by", "session");
  expect(stdout.match(/\S+\/api\b/g).sort()).toEqual([`${path.basename(world.home)}/code/api`, "old/code/api"].sort());
});
