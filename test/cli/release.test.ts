import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { scratchFolder, World } from "../support/world";

const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", ...options });

/** A repository of the working tree's files, so that building there disturbs no other test. */
function freshClone() {
  const clone = scratchFolder();
  const files = run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    .split("\0")
    .filter(fs.existsSync);
  for (const file of files) write(path.join(clone, file), fs.readFileSync(file));
  const git = (...args) =>
    run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: clone });
  for (const command of [["init"], ["add", "."], ["commit", "-m", "Test"]]) git(...command);
  return clone;
}

function expectToInstallAndList(specifier) {
  const world = new World();
  const session = world.claude().turn(100_000);
  const prefix = path.dirname(write(path.join(world.home, "app", "package.json"), { private: true }));
  run("npm", ["install", "--prefer-offline", specifier], { cwd: prefix });
  const output = run(path.join(prefix, "node_modules", ".bin", "context-ring"), ["sessions", "--json"], {
    env: world.environment,
  });
  expect(JSON.parse(output).sessions).toMatchObject([{ id: session.id, context: { percent: 50 } }]);
  expect(fs.readdirSync(path.join(prefix, "node_modules", "context-ring", "dist")).sort()).toEqual([
    "cli.js",
    "reader.js",
    "third-party-licenses.txt",
  ]);
}

describe.skipIf(process.platform === "win32")(
  "outside the checkout, the CLI installs and lists sessions",
  { timeout: 600_000 },
  () => {
    it("from npm pack", () => {
      const clone = freshClone();
      fs.symlinkSync(path.resolve("node_modules"), path.join(clone, "node_modules"));
      const tarball = run("npm", ["pack", "--silent"], { cwd: clone }).trim().split("\n").at(-1);
      expectToInstallAndList(path.join(clone, tarball));
    });

    it("from a git URL", () => {
      expectToInstallAndList(`git+file://${freshClone()}`);
    });
  },
);
