import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, it, onTestFinished } from "vitest";
import { ClaudeSession } from "../builders/claude.mjs";
import { write } from "../builders/files.mjs";
import { cleanRead, threeAgents } from "../support/faults";
import { CLI, World } from "../support/world";

describe("sessions", () => {
  it("prints the contract's JSON", async () => {
    const world = new World();
    const session = await world
      .claude({ model: "claude-opus-5-6", clock: Date.parse("2026-01-02T03:04:05.678Z") })
      .turn(55_003)
      .run();
    expect(await world.json("sessions")).toMatchObject({
      schema: 1,
      problems: [],
      sessions: [
        {
          agent: "claude",
          id: session.id,
          title: "Add rate limiting",
          cwd: "/projects/acme-api",
          model: "claude-opus-5-6",
          transcript: session.file,
          context: { tokens: 55_003, window: 400_000, percent: 14, estimate: false, windowSource: "model" },
          liveness: "alive",
          activity: "idle",
          stale: null,
          stalled: null,
          forecast: { tokensLeft: 311_897, turnsLeft: null },
          turns: 1,
          lastTurnAt: "2026-01-02T03:04:05.678Z",
          subagents: [],
        },
      ],
    });
  });

  it("prints a table in which a transcript cannot drive the terminal", async () => {
    const world = new World();
    await world
      .claude({ cwd: "/p/\u001b]0;app" })
      .turn(100_000, "Fix \u001b[2J it")
      .run({ status: "waiting", waitingFor: "input\u0007needed" });
    const { stdout } = await world.cli("sessions");
    expect(stdout).toMatch(
      /^FILL .* TITLE\n 50% +100k\/200k +in 67k +waiting: input needed +just now +claude .*Fix it\n +Asks a question\n$/,
    );
    expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });

  it("says where it looked when it finds nothing", async () => {
    const world = new World();
    expect((await world.cli("sessions")).stdout).toContain(`${world.codexDir} (Codex, not there)`);
  });

  it("discovers every agent, unless a folder is named for any", async () => {
    const { world } = threeAgents();
    const other = new ClaudeSession(path.join(world.home, "other")).turn(9000);
    const agentsWith = async (...args) =>
      (await world.json("sessions", ...args)).sessions.map(({ agent }) => agent).sort();
    expect(await agentsWith()).toEqual(["claude", "codex", "gemini"]);
    expect(await agentsWith("--codex-dir", `${world.codexDir}/`)).toEqual(["codex"]);
    expect(await agentsWith("--claude-dir", world.claudeDir, "--claude-dir", other.home)).toEqual(["claude", "claude"]);
  });

  it("names invalid settings and missing folders, and goes on", async () => {
    const world = new World();
    world.claude().turn(100_000);
    const settings = [
      "follow=maybe",
      "nonsense=1",
      'claude.pointerDirs=["relative"]',
      'contextRing.contextWindows={"claude-sonnet-4-6":500000}',
    ];
    const folders = ["--claude-dir", world.claudeDir, "--codex-dir", world.codexDir];
    const { sessions, problems } = await world.json(
      "sessions",
      ...folders,
      ...settings.flatMap((setting) => ["--set", setting]),
    );
    expect(sessions[0].context.percent).toBe(20);
    expect(problems.map((problem) => problem.path)).toEqual([
      "contextRing.follow",
      "contextRing.nonsense",
      "contextRing.claude.pointerDirs",
      world.codexDir,
    ]);
  });

  it("takes a setting in any letter case, ~ in the state folder, and an id as the table prints it", async () => {
    const world = new World();
    const ids = ["01a2add1-0001-7000-8000-000000000000", "01a2add1-0002-7000-8000-000000000000"];
    for (const id of ids) world.codex({ id, clock: 0 }).turn(9000);
    expect((await world.cli("sessions")).stdout).toContain("01a2add1-0002");
    const { sessions } = await world.json("sessions", "--set", 'Protected=["01a2add1-0002"]', "--state-dir", "~/kept");
    expect(sessions.map((session) => session.protected)).toEqual([false, true]);
    expect(fs.readdirSync(path.join(world.home, "kept"))).toContain("roots");
  });

  it.each([".claude/projects", "."])("names the right folder when given %s", async (folder) => {
    const world = new World();
    world.claude().turn(9000);
    const { problems } = await world.json("sessions", "--claude-dir", path.join(world.home, folder));
    expect(problems).toMatchObject([{ fix: `Name ${world.claudeDir} instead.` }]);
  });

  it("with --cached marks what is stale, and creates nothing", async () => {
    const { world, claude } = threeAgents();
    expect(await world.json("sessions", "--cached")).toMatchObject({ sessions: [], unread: 3 });
    expect(fs.existsSync(world.state)).toBe(false);
    await world.cli("sessions");
    claude.at(claude.clock + 11 * 3_600_000).turn(90_000);
    expect((await world.cli("sessions", "--cached")).stdout).toMatch(/15% .*stale 11h/);
  });

  it("gives the same result when a large scan is shared among threads", async () => {
    const { world } = threeAgents();
    for (let count = 0; count < 20; count++)
      world
        .claude()
        .turn(9000)
        .toolResult("x".repeat(4_000_000))
        .turn(10_000 + count);
    const { stdout, stderr } = await world.cli("sessions", "--json");
    expect(stderr).toBe("");
    expect(JSON.parse(stdout).sessions).toEqual(await cleanRead(world));
  });
});

it("rescan exits with 1 only when it fails, and a listing survives that too", async () => {
  const { world } = threeAgents();
  const rescan = async (...args) => {
    const { code, stdout } = await world.cli("rescan", "--json", ...args);
    return [JSON.parse(stdout).outcome, code];
  };
  expect(await rescan()).toEqual(["scanned", 0]);
  expect(await rescan()).toEqual(["throttled", 0]);
  expect((await world.cli("rescan")).stdout).toMatch(/last rescanned \d+s ago\. Use --force/);
  expect(await rescan("--force")).toEqual(["scanned", 0]);
  fs.rmSync(path.join(world.rootState, "last-rescan.json"));
  expect((await world.cli("rescan")).stdout).toMatch(/^Rescanned 1 .* Skipped 2 folders, last rescanned .*--force/);
  const unusable = ["--state-dir", write(path.join(world.home, "a file"), "")];
  expect(await rescan(...unusable)).toEqual(["failed", 1]);
  const { sessions, problems } = await world.json("sessions", ...unusable);
  expect(sessions).toHaveLength(3);
  expect(problems.map(({ message }) => message).join()).toContain("could not be saved");
});

it("watch prints one line per change, and ends cleanly", async () => {
  const world = new World();
  const session = await world.claude().turn(20_000).run();
  const child = spawn(process.execPath, [CLI, "watch", "--json"], { env: world.environment });
  onTestFinished(() => void child.kill("SIGKILL"));
  const changes = [];
  createInterface(child.stdout).on("line", (line) => changes.push(JSON.parse(line)));
  const last = () => expect.poll(() => changes.at(-1));
  await last().toMatchObject({ event: "added", session: { id: session.id, context: { percent: 10 } } });
  session.turn(40_000);
  await last().toMatchObject({ event: "changed", session: { context: { percent: 20 } } });
  await session.exit();
  fs.rmSync(session.file);
  await last().toMatchObject({ event: "removed", session: { id: session.id } });
  child.kill("SIGTERM");
  expect((await once(child, "exit"))[0]).toBe(0);
});

it("statusline installs, repeats safely, uninstalls, and refuses a broken file", async () => {
  const world = new World();
  const original = '{ "statusLine": { "type": "command", "command": "echo hi" } }\n';
  const file = write(path.join(world.claudeDir, "settings.json"), original);
  const outcomes = [];
  for (const action of ["install", "install", "uninstall", "uninstall"])
    outcomes.push((await world.json("statusline", action)).homes[0].outcome);
  expect(outcomes).toEqual(["changed", "unchanged", "changed", "unchanged"]);
  expect(fs.readFileSync(file, "utf8")).toBe(original);
  write(file, "{ broken");
  expect(await world.cli("statusline", "install")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not valid JSON"),
  });
  expect(fs.readFileSync(file, "utf8")).toBe("{ broken");
});

it("statusline edits nothing on a doubtful command line, and a shared file once", async () => {
  const world = new World();
  const file = write(path.join(world.claudeDir, "settings.json"), "{}");
  expect((await world.cli("statusline", "install", "--set", "claude.dirs=~/work")).code).toBe(2);
  expect((await world.cli("statusline", "install", "--claude-dir", "")).code).toBe(2);
  expect(fs.readFileSync(file, "utf8")).toBe("{}");
  const profile = new ClaudeSession(path.join(world.home, ".claude-work")).turn(9000).home;
  fs.symlinkSync(file, path.join(profile, "settings.json"));
  expect((await world.cli("statusline", "install")).code).toBe(0);
  expect(fs.readFileSync(file, "utf8").match(/# context-ring/g)).toHaveLength(1);
});

it("doctor reports as text and as JSON", async () => {
  const { world } = threeAgents();
  expect((await world.cli("doctor")).stdout).toContain("Gemini CLI: ~/.gemini");
  expect((await world.json("doctor")).sections[0]).toEqual({
    title: "Problems",
    findings: [{ level: "ok", text: "None." }],
  });
});

it("explains itself, and refuses bad usage with exit code 2", async () => {
  const world = new World();
  expect(await world.cli("sessions", "--help")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/--cached.*--claude-dir/s),
  });
  expect(await world.cli("sesions")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Did you mean sessions"),
  });
  expect(await world.cli("sessions", "--set", "follow")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("KEY=JSON"),
  });
});

it.runIf(process.platform === "linux")("says in one line that its output cannot be written", () => {
  const { world } = threeAgents();
  const stdio = ["ignore", fs.openSync("/dev/full", "w"), "pipe"];
  const { status, stderr } = spawnSync(process.execPath, [CLI, "sessions"], { env: world.environment, stdio });
  expect([status, String(stderr)]).toEqual([1, expect.stringMatching(/^context-ring: .*ENOSPC.*\n$/)]);
});

it("sessions restores the bridge's script after an uninstall, and --cached does not", async () => {
  const world = new World();
  await world.cli("statusline", "install");
  const script = path.join(world.state, "statusline", "save.sh");
  fs.rmSync(path.dirname(script), { recursive: true });
  await world.cli("sessions", "--cached");
  expect(fs.existsSync(script)).toBe(false);
  await world.cli("sessions");
  expect(fs.existsSync(script)).toBe(true);
});
