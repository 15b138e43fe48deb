import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { unwrap } from "../../../src/agents/claude/bridge/delegate";
import { connect, disconnect } from "../../../src/agents/claude/bridge/edit";
import { Bridge } from "../../../src/agents/claude/bridge/install";
import { DAY, HOUR } from "../../../src/model/time";
import { usageOf } from "../../builders/claude.mjs";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const SCRIPT = "/state's folder/save.sh";

describe("editing the settings", () => {
  it.each([
    null,
    "{}",
    "{\n}\n",
    '{"model":"opus"}',
    '\uFEFF{\r\n\t"model": "opus",\r\n\t"env": { "A": "1" }\r\n}\r\n',
    '{\n    "statusLine": { "padding": 2, "type": "command", "command": "jq -r \'.model\' # it\'s mine" },\n    "z": [1,2]\n}',
    String.raw`{"statusLine":{"type":"command","command":"echo \u2192 \ud83d\ude80 \"a\\b\""}}`,
  ])("is safe to do twice, and is undone byte for byte: %j", (before) => {
    const connected = connect(before, SCRIPT);
    const { statusLine, ...others } = JSON.parse(connected.trim());
    const { statusLine: original, ...kept } = JSON.parse(before?.trim() ?? "{}");
    expect(others).toEqual(kept);
    expect({ ...statusLine, command: unwrap(statusLine.command).original }).toEqual(
      original ?? { type: "command", command: null },
    );
    expect(connect(connected, SCRIPT)).toBe(connected);
    expect(disconnect(connected)).toBe(before);
    expect(disconnect(before)).toBe(before);
  });

  it("gives back any command", () => {
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom("'", '"', "\\", "\n", " ", "#", "$", "a", "é", "🚀") }),
        (command) => {
          const before = JSON.stringify({ statusLine: { type: "command", command } }, null, 2);
          expect(disconnect(connect(connect(before, "/elsewhere/save.sh"), SCRIPT))).toBe(before);
        },
      ),
    );
  });

  it("keeps what was added to a file that it created", () => {
    const grown = { ...JSON.parse(connect(null, SCRIPT)), model: "opus" };
    expect(JSON.parse(disconnect(JSON.stringify(grown)))).toEqual({ model: "opus" });
  });

  it.each([
    ['{\n"model": "opus",\n}', /not valid JSON.*line 3/],
    ["[]", /not hold a JSON object/],
    ['{"statusLine": "echo"}', /no command/],
    ['{"statusLine": {"command": "mine; x # context-ring"}}', /edited form/],
  ])("refuses %j with the cause", (text, cause) => {
    expect(() => connect(text, SCRIPT)).toThrow(cause);
  });

  // Users' settings hold these forms for good.
  it.each([
    ["{ /bin/sh '/s/save.sh' || command -p cat; } 2>/dev/null | eval 'echo '\\''a'\\''' # context-ring", "echo 'a'"],
    ["/bin/sh '/s/save.sh' >/dev/null 2>&1 || : # context-ring", null],
    ["/bin/sh '/s/save.sh' >/dev/null 2>&1 || : # context-ring, which created this file", null],
  ])("recognises the released form %s", (command, original) => {
    expect(unwrap(command)).toMatchObject({ original });
  });

  it("writes through a link, keeps the mode, and refuses a file that changed since it was shown", async () => {
    const world = new World();
    const [real, link] = [
      write(path.join(world.home, "dotfiles.json"), "{}"),
      path.join(world.claudeDir, "settings.json"),
    ];
    fs.chmodSync(real, 0o640);
    fs.symlinkSync(real, link);
    const bridge = new Bridge(link, world.state);
    const plan = await bridge.plan("install");
    write(real, '{"a":1}');
    await expect(bridge.apply("install", plan)).rejects.toThrow(/changed in the meantime/);
    await bridge.apply("install", await bridge.plan("install"));
    expect(fs.lstatSync(link).isSymbolicLink()).toBe(true);
    expect(fs.statSync(real).mode & 0o777).toBe(0o640);
    expect(fs.readFileSync(real, "utf8")).toContain("context-ring");
  });

  it("removes no link, and no file that it did not create", async () => {
    const world = new World();
    const [real, link] = [path.join(world.home, "dotfiles.json"), path.join(world.claudeDir, "settings.json")];
    fs.symlinkSync(real, link);
    const bridge = new Bridge(link, world.state);
    await expect(bridge.plan("install")).rejects.toThrow(/link to a file that does not exist/);
    write(real, connect(null, SCRIPT));
    await bridge.apply("uninstall", await bridge.plan("uninstall"));
    expect([fs.readlinkSync(link), fs.readFileSync(real, "utf8")]).toEqual([real, "{}\n"]);
    expect(JSON.parse(disconnect(connect("", SCRIPT)))).toEqual({});
  });
});

describe.skipIf(process.platform === "win32").each(["/bin/sh", "/bin/bash"])("the delegate under %s", (shell) => {
  const PAYLOAD = '{ "session_id": "abc-1", "cwd": "/100% \\\\n $(x) `y` é" }\n\n';

  async function connected(command) {
    const world = new World();
    const file = write(
      path.join(world.claudeDir, "settings.json"),
      command ? { statusLine: { type: "command", command } } : {},
    );
    const bridge = new Bridge(file, world.state);
    await bridge.apply("install", await bridge.plan("install"));
    const run = (input = PAYLOAD) =>
      spawnSync(shell, ["-c", JSON.parse(fs.readFileSync(file, "utf8")).statusLine.command], {
        input,
        encoding: "utf8",
        env: { HOME: world.home, PATH: "/nowhere", API_KEY: "secret" },
      });
    return { world, run, reports: path.join(world.state, "statusline", "reports") };
  }

  const MINE = "/bin/cat; echo 'warning' >&2; exit 3 # a comment";

  it("passes input, output and exit code through with nothing on PATH, and saves only the payload", async () => {
    const { run, reports } = await connected(MINE);
    expect(run()).toMatchObject({ stdout: PAYLOAD, stderr: "warning\n", status: 3 });
    expect(fs.readdirSync(reports)).toEqual(["abc-1.json"]);
    expect(fs.readFileSync(path.join(reports, "abc-1.json"), "utf8")).toBe(PAYLOAD);
    expect(fs.statSync(path.join(reports, "abc-1.json")).mode & 0o077).toBe(0);
  });

  it.each(["reports", "state"])("keeps the status line working when the %s folder is gone", async (which) => {
    const { world, run, reports } = await connected(MINE);
    fs.rmSync(which === "state" ? world.state : reports, { recursive: true });
    expect(run()).toMatchObject({ stdout: PAYLOAD, stderr: "warning\n", status: 3 });
    expect(fs.existsSync(path.join(reports, "abc-1.json"))).toBe(which === "reports");
  });

  it("prints nothing where there was no status line, and does not let an id name a path", async () => {
    const { run, reports } = await connected();
    expect(run('{"session_id":"../../escaped"}')).toMatchObject({ stdout: "", stderr: "", status: 0 });
    expect(fs.readdirSync(reports)).toEqual(["unnamed.json"]);
  });
});

describe("a report", () => {
  function reported(tokens, payload, ageMs = 0) {
    const world = new World();
    const session = world.claude({ model: "claude-opus-5-6", clock: Date.now() - ageMs - 1000 }).turn(tokens);
    const file = write(path.join(world.state, "statusline", "reports", `${session.id}.json`), payload);
    fs.utimesSync(file, new Date(), new Date(Date.now() - ageMs));
    return { world, session: session.at(undefined), file };
  }
  const at = (tokens, used_percentage) => ({
    context_window: { used_percentage, context_window_size: 1e6, current_usage: usageOf(tokens) },
  });

  it.each([
    [18_012, 5, 400_000, "agent"],
    [100_000, 10, 1_000_000, "agent"],
    [100_000, 33, 300_000, "guess"],
    [1000, 0, 400_000, "model"],
    [100_000, 100, 400_000, "model"],
  ])("of %i tokens at %i percent gives a window of %i", async (tokens, percent, window, windowSource) => {
    const { world } = reported(tokens, at(tokens, percent));
    expect((await world.only()).context).toMatchObject({ percent, window, windowSource });
  });

  it("takes used_percentage over the legacy percentUsed, and that when it is alone", async () => {
    expect((await reported(100_000, { percentUsed: 50, ...at(100_000, 10) }).world.only()).context.percent).toBe(10);
    expect((await reported(100_000, { percentUsed: 50 }).world.only()).context.percent).toBe(50);
  });

  it.each([
    [at(100_000, 10), 30],
    [{ percentUsed: 10 }, 75],
  ])("from days ago cannot pin the ring, though it may still tell the window", async (payload, percent) => {
    const { world, session } = reported(100_000, payload, 3 * DAY);
    session.turn(300_000);
    expect((await world.only()).context).toMatchObject({ tokens: 300_000, percent });
  });

  it("gives way to a window that the agent has printed since", async () => {
    const { world, session } = reported(100_000, at(100_000, 25), 3 * DAY);
    session.prompt("<local-command-stdout>Auto-compact window for Opus 5.6 set to 200k tokens");
    expect((await world.only()).context).toMatchObject({ window: 200_000, percent: 50 });
  });

  it("still tells the window when the empty report after a compaction has overwritten it", async () => {
    const { world, session, file } = reported(100_000, at(100_000, 50));
    const watch = await world.watch();
    write(file, at(0, 0));
    await session.compact().run();
    await watch.recheck();
    expect(watch.session(session).context).toMatchObject({ estimate: true, window: 200_000 });
  });

  it("says nothing after a compaction, or about another model", async () => {
    const { world, session } = reported(100_000, { model: { id: "claude-opus-5-6" }, ...at(100_000, 10) });
    session.compact();
    expect((await world.only()).context).toMatchObject({ estimate: true, percent: 4 });
    session.reply(50_000, { model: "claude-sonnet-4-6" });
    expect((await world.only()).context).toMatchObject({ window: 200_000, percent: 25 });
  });

  it("gives cost, the cache's expiry, and the limits that have not reset", async () => {
    const seconds = (ms) => Math.round((Date.now() + ms) / 1000);
    const expires_at = seconds(HOUR);
    const rate_limits = {
      five_hour: { used_percentage: 99, resets_at: seconds(-HOUR) },
      seven_day: { used_percentage: 41, resets_at: seconds(DAY) },
    };
    const { world } = reported(9000, {
      ...at(9000, 2),
      cost: { total_cost_usd: 1.5 },
      prompt_cache: { expires_at },
      rate_limits,
    });
    expect(await world.only()).toMatchObject({
      cost: { usd: 1.5 },
      cacheExpiresAt: new Date(expires_at * 1000).toISOString(),
      limits: [{ name: "7-day", usedPercent: 41 }],
    });
  });

  it("that does not parse is a problem, and costs no figure", async () => {
    const { world, file } = reported(100_000, "{ half");
    expect(await world.list()).toMatchObject({ sessions: [{ context: { percent: 25 } }], problems: [{ path: file }] });
  });

  it.each([
    [6 * DAY, true],
    [8 * DAY, false],
  ])("%i ms old is kept: %s", async (age, isKept) => {
    const { world, file } = reported(9000, at(9000, 2), age);
    await world.list();
    expect(fs.existsSync(file)).toBe(isKept);
  });
});
