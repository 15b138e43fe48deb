// Against dunst, a real notification daemon, on a session bus and a display of the test's own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { describe, expect, it, onTestFinished } from "vitest";
import { findProgram } from "../../../scripts/lib/programs.mjs";
import { WorkerClient } from "../../../src/ui/worker-client";
import { write } from "../../builders/files.mjs";
import { CLI } from "../../support/world";
import { AlertWorld, answer, ask } from "./rig";

const HOSTILE = `--help <b>x</b> &amp; <a href="y"> C:\\new 'q' $(id) %s`;
const hasDesktop = ["dunst", "Xvfb", "dbus-daemon", "gdbus"].every((program) => findProgram(program));

/** Gives the program's first output. */
function start(world, program, ...args) {
  const child = spawn(program, args, { env: world.environment, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(child, "exit");
  onTestFinished(async () => void (child.kill() && (await ended)));
  return once(child.stdout, "data").then((data) => String(data).trim());
}

/** The worker of a local window that is not in use. */
async function startWindow(world, settings) {
  const own = { ...settings, "claude.dirs": [world.claudeDir] };
  const workerData = { configuration: { settings: own, discover: false, agentVariables: {} }, workspaceFolders: [] };
  const changes = [];
  const client = new WorkerClient(
    () => new Worker(path.resolve("dist/worker.js"), { workerData, env: world.environment }),
    {
      onUpdate: ({ changed }) => void changes.push(...changed),
    },
  );
  onTestFinished(() => client.stop());
  client.start();
  await client.calls.noteWindow({ isInUse: false, isRemote: false });
  await expect.poll(() => changes).not.toEqual([]);
}

async function startBus(world) {
  const config = `<busconfig><listen>unix:path=${world.home}/bus</listen><policy context="default">
    <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`;
  const options = [`--config-file=${write(path.join(world.home, "bus.conf"), config)}`, "--print-address", "--nofork"];
  world.variables.DBUS_SESSION_BUS_ADDRESS = await start(world, "dbus-daemon", ...options);
}

async function startDesktop(world) {
  await startBus(world);
  world.variables.DISPLAY = `:${await start(world, "Xvfb", "-displayfd", "1", "-nolisten", "tcp")}`;
  void start(world, "dunst", "-config", write(path.join(world.home, "dunstrc"), "[global]\nmarkup=full\n"));
  const run = (program, ...args) => execFileSync(program, args, { env: world.environment, encoding: "utf8" });
  run("gdbus", "wait", "--session", "--timeout=60", "org.freedesktop.Notifications");
  return {
    shown: () => Number(run("dunstctl", "count", "displayed")),
    closed: () => JSON.parse(run("dunstctl", "history")).data[0].map(({ summary, body }) => [summary.data, body.data]),
  };
}

// In CI a missing program is a failure.
describe.runIf(process.platform === "linux" && (process.env.CI || hasDesktop))("on a real desktop", () => {
  it.each([
    [2, 1],
    [1, 0],
    [0, 1],
  ])("%i windows and %i watch raise one notification, whose text stays text", async (windows, watches) => {
    const world = new AlertWorld();
    const desktop = await startDesktop(world);
    const session = await world.claude({ cwd: `/projects/-"a" <i>\\n` }).turn(20_000).title(HOSTILE).run();
    const settings = { "alerts.delaySeconds": 0, "alerts.command": world.command };
    const options = Object.entries(settings).flatMap(([key, value]) => ["--set", `${key}=${JSON.stringify(value)}`]);
    await Promise.all([
      ...Array.from({ length: windows }, () => startWindow(world, settings)),
      ...Array.from({ length: watches }, () => start(world, process.execPath, CLI, "watch", "--alerts", ...options)),
    ]);
    ask(session);
    await expect.poll(desktop.shown).toBe(1);
    await expect.poll(() => world.events()).toEqual(["raised"]);
    answer(session);
    await expect.poll(() => world.events()).toEqual(["raised", "cleared"]);
    await expect.poll(desktop.shown).toBe(0);
    const escaped = `--help &lt;b&gt;x&lt;/b&gt; &amp;amp; &lt;a href="y"&gt; C:\\new 'q' $(id) %s`;
    expect(desktop.closed()).toEqual([[`Claude Code in -"a" <i>\\n`, expect.stringContaining(escaped)]]);
  });

  it("test-alert tries each channel, and names the one that fails", async () => {
    const world = new AlertWorld();
    await startBus(world);
    const player = write(path.join(world.home, "bin", "canberra-gtk-play"), `#!/bin/sh\necho "$@" >"$0.args"\n`);
    fs.chmodSync(player, 0o755);
    world.variables.PATH = `${path.dirname(player)}:${process.env.PATH}`;
    const { code, stdout } = await world.cli("test-alert", "--set", "alerts.sound=true");
    expect(stdout).toMatch(/^Desktop: gdbus ended.*ServiceUnknown.*\nSound: sent.\nCommand: none is set.\n$/);
    expect([code, fs.readFileSync(`${player}.args`, "utf8")]).toEqual([1, "--id=message-new-instant\n"]);
  });
});
