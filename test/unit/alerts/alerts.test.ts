import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { alertOf } from "../../../src/features/alerts/causes";
import { desktopOf } from "../../../src/features/alerts/desktop";
import { programRunner } from "../../../src/features/alerts/run";
import { acquireLock } from "../../../src/system/lock";
import { AlertWorld, answer, ask } from "./rig";

/** Gives a file the time of the test's clock. */
const touch = (file) => fs.utimesSync(file, new Date(), new Date());

async function waiting(settings = {}, windows = 1) {
  const world = new AlertWorld();
  const session = await world.running();
  for (let count = 0; count < windows; count++) await world.openWindow(settings);
  ask(session);
  return { world, session, ...world.windows[0] };
}

describe.skipIf(process.platform === "win32")("an alert", () => {
  it("comes after the delay, once across windows, with no text, and is taken back with its cause", async () => {
    const { world, session } = await waiting({}, 3);
    await world.after(14);
    expect(world.told()).toEqual([]);
    await world.after(3);
    await world.after(3600);
    answer(session);
    await world.after(1);
    const alert = { kind: "approval", title: "Claude Code in acme-api", message: "Asks for approval" };
    expect(world.told()).toEqual(
      ["raised", "cleared"].map((event) => ({ schema: 1, event, ...alert, keys: [`claude:${session.id}`] })),
    );
  });

  it.each([
    [{ "alerts.showText": true }, true],
    [{ "alerts.showText": true, "attention.showText": false }, false],
  ])("with %j has the command: %s", async (settings, hasText) => {
    const { world } = await waiting(settings);
    await world.after(20);
    expect(world.told().map(({ message }) => message.includes("rm -rf build"))).toEqual([hasText]);
  });

  it("does not come for a wait that is answered in time", async () => {
    const { world, session } = await waiting();
    await world.after(5);
    answer(session);
    await world.after(60);
    expect(world.told()).toEqual([]);
  });

  it.each([
    ["the user leaves it", (alerter) => alerter.windows.setOwn(false), 0],
    ["it has stopped saying so", () => {}, 30],
  ])("is held while any window is in use, until %s", async (_, leave, seconds) => {
    const { world, alerter } = await waiting({ "alerts.delaySeconds": 2 }, 2);
    await alerter.windows.setOwn(true);
    const inUse = path.join(world.state, "alerts", "in-use");
    touch(path.join(inUse, fs.readdirSync(inUse)[0]));
    await world.after(5);
    expect(world.told()).toEqual([]);
    await leave(alerter);
    await world.after(seconds);
    expect(world.events()).toEqual(["raised"]);
  });

  it("does not come from any window once the user has gone to the session", async () => {
    const { world, session, alerter } = await waiting({}, 2);
    await world.after(1);
    await alerter.markDealtWith(`claude:${session.id}`);
    await world.after(60);
    expect(world.told()).toEqual([]);
  });

  it("is one for a burst, and is taken back when the last of it is over", async () => {
    const { world, session } = await waiting({}, 2);
    const second = await world.running("Second");
    await world.after(2);
    ask(second);
    await world.after(14);
    await world.after(5);
    expect(world.told()).toMatchObject([
      { title: "2 sessions need you", keys: [expect.anything(), expect.anything()] },
    ]);
    answer(session);
    await world.after(1);
    expect(world.events()).toEqual(["raised"]);
    answer(second);
    await world.after(1);
    expect(world.events()).toEqual(["raised", "cleared"]);
  });

  it("waits while another window is claiming", async () => {
    const { world } = await waiting({ "alerts.delaySeconds": 0 });
    const lock = await acquireLock(path.join(world.state, "alerts"));
    touch(path.join(world.state, "alerts", "lock"));
    await world.after(2);
    expect(world.told()).toEqual([]);
    await lock.release();
    await world.after(1);
    expect(world.events()).toEqual(["raised"]);
  });

  it("repeats if asked, from one window, and is cleared once", async () => {
    const { world, session } = await waiting({ "alerts.repeatMinutes": 5 }, 2);
    for (const seconds of [20, 200, 101, 301]) await world.after(seconds);
    answer(session);
    await world.after(600);
    expect(world.events()).toEqual(["raised", "raised", "raised", "cleared"]);
  });

  it("that has failed is no problem once its channel is turned off", async () => {
    const { world, watch } = await waiting({ "alerts.command": ["false"] });
    await world.after(20);
    expect(watch.engine.problems()).toHaveLength(1);
    await watch.configure({ settings: {}, discover: true, agentVariables: {} });
    await expect.poll(() => watch.engine.problems()).toEqual([]);
  });

  it("that fails is a problem, which Doctor shows anywhere without the arguments, until one succeeds", async () => {
    const { world, watch } = await waiting({ "alerts.command": ["sh", "-c", "echo secret >&2; exit 3"] });
    await world.after(20);
    expect(watch.engine.problems()).toMatchObject([{ code: "alert-failed", affectsFigures: false }]);
    const { stdout } = await world.cli("doctor");
    expect(stdout).toContain("sh ended with exit code 3");
    expect(stdout).not.toContain("secret");

    const tested = await world.cli("test-alert", "--set", `alerts.command=${JSON.stringify(world.command)}`);
    expect([tested.code, tested.stdout]).toEqual([0, expect.stringContaining("Command: sent.")]);
    expect(world.told()).toMatchObject([{ event: "raised", kind: "test" }]);
    expect((await world.cli("doctor")).stdout).toContain("No alert has failed.");
  });
});

describe.skipIf(process.platform === "win32")("a program", () => {
  it("is run without a shell, and need not read its input", async () => {
    expect(await programRunner()(["echo", "$HOME; `id`"], { input: "x".repeat(2 ** 20) })).toBe("$HOME; `id`\n");
    await expect(programRunner()(["echo hello"])).rejects.toThrow("echo hello was not found");
  });

  it("is ended at the time limit", async () => {
    const pidFile = path.join(new AlertWorld().home, "pid");
    const running = programRunner(2000)(["sh", "-c", 'echo $$ >"$0"; exec sleep 600', pidFile]);
    await expect(running).rejects.toThrow("did not finish in 2 s");
    await expect.poll(() => fs.existsSync(`/proc/${fs.readFileSync(pidFile, "utf8").trim()}`)).toBe(false);
  });
});

describe("the desktop", () => {
  const HOSTILE = `-e "'; $(calc) <b>&`;

  async function callsOn(platform) {
    const calls = [];
    const run = async (command, options) => String(calls.push({ command, env: options?.env }));
    await (await desktopOf(platform, {}, run).notify("Title", HOSTILE))?.();
    return calls;
  }

  it.each(["linux", "darwin", "win32"])("of a %s host that is reached by SSH is not used", (platform) => {
    expect(desktopOf(platform, { DISPLAY: ":0", SSH_CONNECTION: "a b c d" }, programRunner())).toBeUndefined();
  });

  it("of macOS gets text as arguments", async () => {
    const [{ command }] = await callsOn("darwin");
    expect(command.slice(command.indexOf("--"))).toEqual(["--", "Title", HOSTILE]);
  });

  it("of Windows gets text in a variable, and takes the toast back by its tag", async () => {
    const [shown, removed] = await callsOn("win32");
    expect(shown.command.join()).not.toContain("calc");
    expect(shown.env.ALERT_XML).toContain(`<text>-e "'; $(calc) &lt;b&gt;&amp;</text>`);
    expect(removed.env.ALERT_TAG).toBe(shown.env.ALERT_TAG);
  });
});

it("an alert names a session once, however many others it overlaps", async () => {
  const world = new AlertWorld();
  await world.running();
  const session = await world.only();
  const causes = ["a.ts", "b.ts"].map((text) => ({
    session,
    notice: { setting: "notify.overlap", textFor: () => text },
  }));
  expect(alertOf(causes)).toMatchObject({
    kind: "overlap",
    message: "Is in another session's way",
    messageWithText: "a.ts\nb.ts",
  });
});
