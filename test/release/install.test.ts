import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { CACHE } from "../../scripts/lib/code-server.mjs";
import { ENGINE_FILES } from "../../src/features/hosts/types";
import { write } from "../builders/files.mjs";
import { scratchFolder, World } from "../support/world";

const run = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", ...options });

/** As from a user's shell: this checkout's programs are not on PATH. The cache outlasts a run, so only the first downloads. */
function npm(cwd, ...args) {
  const folders = process.env.PATH.split(path.delimiter).filter((folder) => !folder.endsWith("node_modules/.bin"));
  const env = { ...process.env, PATH: folders.join(path.delimiter) };
  const quick = ["--cache", path.join(CACHE, "npm"), "--prefer-offline", "--no-audit", "--no-update-notifier"];
  return run("npm", [...args, ...quick], { cwd, env });
}

/** A repository of the working tree's files, with nothing installed or built. */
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

function installGlobally(cwd, ...args) {
  const prefix = scratchFolder();
  npm(cwd, "install", "--global", "--prefix", prefix, ...args);
  return prefix;
}

function expectToListSessions(prefix) {
  const world = new World();
  const session = world.claude().turn(100_000);
  const output = run(path.join(prefix, "bin", "context-ring"), ["sessions", "--json"], { env: world.environment });
  expect(JSON.parse(output).sessions).toMatchObject([{ id: session.id, context: { percent: 50 } }]);
}

function expectOnlyWhatRuns(prefix) {
  const installed = path.join(prefix, "lib", "node_modules", "context-ring");
  expect(fs.readdirSync(installed).sort()).toEqual(["CHANGELOG.md", "LICENSE", "README.md", "dist", "package.json"]);
  const built = fs.readdirSync(path.join(installed, "dist"));
  expect(built).toEqual(expect.arrayContaining([...ENGINE_FILES, "host-loader.js", "third-party-licenses.txt"]));
  expect(built.filter((name) => /^(extension|page)\.|\.(map|css)$/.test(name))).toEqual([]);
}

describe.skipIf(process.platform === "win32")(
  "from a fresh clone, the CLI lists sessions",
  { timeout: 600_000 },
  () => {
    it("after npm install -g .", () => {
      expectToListSessions(installGlobally(freshClone(), "."));
    });

    it("after npm pack, and installing the tarball", () => {
      const clone = freshClone();
      const tarball = npm(clone, "pack").trim().split("\n").at(-1);
      const prefix = installGlobally(clone, `./${tarball}`);
      expectToListSessions(prefix);
      expectOnlyWhatRuns(prefix);
    });

    it("after npm install -g --install-links from its git URL", () => {
      const prefix = installGlobally(scratchFolder(), "--install-links", `git+file://${freshClone()}`);
      expectToListSessions(prefix);
      expectOnlyWhatRuns(prefix);
    });
  },
);
