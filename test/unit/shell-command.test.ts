import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { shellCommandCalls } from "../../src/features/shell-command/calls";
import { ShellCommand } from "../../src/features/shell-command/shell-command";
import { write } from "../builders/files.mjs";
import { scratchFolder, World } from "../support/world";

const COPY = { editor: "An editor", dataFolder: "/nowhere", settings: {} };

function program(file, script) {
  fs.chmodSync(write(file, `#!/bin/sh\n${script}\n`), 0o755);
  return file;
}

/** In a home whose name means something to a shell. Its Node prints what it was given. */
async function installed() {
  const home = path.join(scratchFolder(), "José O'Neil $(exit) [a]*");
  const cliOf = (version) => path.join(home, "extensions", `context-ring.context-ring-${version}`, "dist", "cli.js");
  const node = program(path.join(home, "editor"), 'printf "%s\\n" "$ELECTRON_RUN_AS_NODE" "$@"; exit 3');
  const command = new ShellCommand(path.join(home, "state"), home, {});
  await command.writeLaunchers({ node, cli: write(cliOf("1.0.0"), "") });
  const { file } = await command.findPlace();
  await command.install(file);
  const run = (...args) => spawnSync(file, args, { env: { PATH: path.join(home, "bin") }, encoding: "utf8" });
  return { home, node, cliOf, run };
}

describe("the installed command", () => {
  it("runs the editor's program as Node, and passes arguments and the exit code as they are", async () => {
    const { run, cliOf } = await installed();
    expect(run("a b", "", "*")).toMatchObject({ status: 3, stdout: `1\n${cliOf("1.0.0")}\na b\n\n*\n` });
  });

  it("works between an update of the extension or the editor, and the editor's next start", async () => {
    const { run, cliOf, node, home } = await installed();
    write(cliOf("1.1.0"), "");
    fs.rmSync(cliOf("1.0.0"));
    expect(run().stdout).toBe(`1\n${cliOf("1.1.0")}\n`);
    fs.rmSync(node);
    program(path.join(home, "bin", "node"), 'echo "own node: $1"');
    expect(run().stdout).toBe(`own node: ${cliOf("1.1.0")}\n`);
  });

  it.each(["editor", "extensions"])("says what to do once the %s has gone", async (name) => {
    const { run, home } = await installed();
    fs.rmSync(path.join(home, name), { recursive: true });
    expect(run()).toMatchObject({ status: 127, stderr: expect.stringContaining("Open the editor") });
  });
});

describe("its place", () => {
  const commandIn = (home, ...folders) =>
    new ShellCommand(path.join(home, "state"), home, { PATH: folders.map((name) => `${home}/${name}`).join(":") });

  it("is a folder of the user's that is on the PATH, else ~/.local/bin", async () => {
    const home = scratchFolder();
    expect(await commandIn(home, "bin/").findPlace()).toEqual({ file: `${home}/bin/context-ring`, isOnPath: true });
    expect(await commandIn(home).findPlace()).toEqual({ file: `${home}/.local/bin/context-ring`, isOnPath: false });
  });

  it("names a program that the shell would find first, other than the launcher", async () => {
    const home = scratchFolder();
    const [, other] = ["state/bin", "npm"].map((folder) => program(path.join(home, folder, "context-ring"), ""));
    expect((await commandIn(home, "state/bin", "npm", "bin").findPlace()).hiddenBy).toBe(other);
    expect((await commandIn(home, "state/bin", "bin", "npm").findPlace()).hiddenBy).toBeUndefined();
  });

  it.each([
    ["script", (file) => program(file, "echo mine")],
    ["link", (file) => fs.symlinkSync("/nowhere/cli.js", file)],
  ])("is refused where the user has a %s, which uninstalling leaves too", async (_, make) => {
    const home = scratchFolder();
    const [command, file] = [commandIn(home, "bin"), path.join(home, "bin", "context-ring")];
    fs.mkdirSync(path.dirname(file));
    make(file);
    const { ino } = fs.lstatSync(file);
    await expect(command.findPlace()).rejects.toThrow("is already there");
    await expect(command.install(file)).rejects.toThrow("is already there");
    expect(await command.uninstall()).toEqual([]);
    expect(fs.lstatSync(file).ino).toBe(ino);
  });
});

it("uninstalling the extension removes the command, the launcher and the private copy of the settings", async () => {
  const world = new World();
  const calls = shellCommandCalls({ engine: world.engine() });
  await calls.noteEditor(COPY);
  const { file } = await calls.findCommandPlace();
  await calls.installCommand(file);
  expect(execFileSync(file, ["status"], { env: world.environment, encoding: "utf8" })).toBe("no live session\n");
  const files = [file, path.join(world.state, "bin"), path.join(world.state, "editor-settings.json")];
  expect(files.map((one) => fs.statSync(one).mode & 0o077)).toEqual([expect.any(Number), 0, 0]);

  execFileSync(process.execPath, ["dist/uninstall.js"], { env: world.environment });
  expect(files.filter(fs.existsSync)).toEqual([]);
});

it("a launcher that cannot be written is a problem until it can be, and marks no figure", async () => {
  const world = new World();
  const engine = world.engine();
  const inTheWay = write(path.join(world.state, "bin"), "");
  await shellCommandCalls({ engine }).noteEditor(COPY);
  expect(engine.problems()).toMatchObject([{ message: expect.stringContaining("EEXIST"), affectsFigures: false }]);
  fs.rmSync(inTheWay);
  await shellCommandCalls({ engine }).noteEditor(COPY);
  expect(engine.problems()).toEqual([]);
});

it("a state folder that cannot be on a PATH is a problem", async () => {
  const world = new World();
  world.state = path.join(world.home, "a:b");
  const engine = world.engine();
  await shellCommandCalls({ engine }).noteEditor(COPY);
  expect(engine.problems()).toMatchObject([{ message: expect.stringContaining("cannot be on a PATH") }]);
});
