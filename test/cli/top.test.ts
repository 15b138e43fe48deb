import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { APPROVAL, awkwardSessions } from "../support/awkward-sessions";
import { Terminal } from "../support/terminal";
import { World } from "../support/world";

const MODES = "#{alternate_on} #{cursor_flag} #{wrap_flag}";
const selection = (terminal) => expect.poll(() => terminal.text().match(/^▌.*/gm)?.join("\n"));
const inbox = (world) => expect.poll(async () => (await world.json("inbox")).sessions.map(({ title }) => title));

async function startTop(terminal) {
  await terminal.start(`echo before; stty -g >modes; sh -c 'echo $$ >top.pid; exec context-ring top'`);
  await terminal.screen.toMatch(/q quit$/);
  await terminal.screen.not.toContain("Reading transcripts");
  return { pid: Number(fs.readFileSync(path.join(terminal.env.HOME, "top.pid"), "utf8")) };
}

const finishedIn = (world, title) => world.claude({ clock: Date.now() - HOUR }).turn(50_000, title);

it.each([60, 80, 160])("at %i columns each line fits, and no text drives the terminal", async (columns) => {
  const world = new World();
  await awkwardSessions(world);
  const terminal = new Terminal(world, { columns, rows: 20 });
  const title = terminal.ask("#{pane_title}");
  await startTop(terminal);
  await terminal.screen.toMatch(
    /^2 need you · 3 live.*\n.*TITLE\nWaiting for you\n▌ .*Harmless.*\n▌ +Approve: echo Harmless.*…\nFinished\n.*ログイン.*…\n.*\nWorking\n.*Migrate the.*…\n/,
  );
  terminal.press("c");
  await terminal.screen.toMatch(/Harmless[\s\S]*q back/);
  expect(terminal.ask("#{pane_title}")).toBe(title);
});

it("follows changes and a new size in place, and keeps the selected session as the order changes", async () => {
  const world = new World();
  const first = await finishedIn(world, "First").run();
  await world
    .claude({ clock: Date.now() - 2 * HOUR })
    .turn(20_000, "Second")
    .run();
  const terminal = new Terminal(world, { columns: 160, rows: 12 });
  await startTop(terminal);
  await selection(terminal).toContain("First");
  terminal.press("Down");
  await selection(terminal).toContain("Second");
  terminal.press("k");
  await selection(terminal).toContain("First");

  const history = terminal.ask("#{history_size}");
  const third = world.claude().prompt("Third");
  await third.reply(9000, { tool: ["Bash", { command: "make" }] }).run(APPROVAL);
  first.at(undefined).turn(100_000);
  await terminal.screen.toMatch(/Third\n +Approve: make[\s\S]*▌ +50% .*First/);
  expect(terminal.ask("#{history_size}")).toBe(history);

  expect(terminal.text()).toContain("TOKENS");
  terminal.tmux("resize-window", "-t", "main:0", "-x", "60", "-y", "5");
  await terminal.screen.toMatch(/FILL +STATE[\s\S]*▌.*First[\s\S]*q quit$/);
});

describe("leaves the terminal as it was", () => {
  it.each(["q", "C-c", "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])("after %s", async (cause) => {
    const world = new World();
    const terminal = new Terminal(world);
    const { pid } = await startTop(terminal);
    expect(terminal.ask(MODES)).toBe("1 0 0");
    if (cause.startsWith("SIG")) process.kill(pid, cause);
    else terminal.press(cause);
    expect(await terminal.ended()).toMatchObject({ code: 0, text: "before" });
    expect(terminal.ask(MODES)).toBe("0 1 1");
    expect((await terminal.run("stty -g | cmp - modes")).code).toBe(0);
  });

  it("while it is suspended", async () => {
    const terminal = new Terminal(new World());
    await startTop(terminal);
    terminal.press("C-z");
    await terminal.screen.toContain("Stopped");
    expect(terminal.ask(MODES)).toBe("0 1 1");
    await terminal.start("fg");
    await terminal.screen.toMatch(/No session is live[\s\S]*q quit$/);
    terminal.press("q");
    expect((await terminal.ended()).code).toBe(0);
  });
});

it("ends when its terminal closes, with the usage that it showed saved", async () => {
  const world = new World();
  const session = await world.claude().prompt("Count me").run();
  const terminal = new Terminal(world);
  const { pid } = await startTop(terminal);
  terminal.tmux("new-window", "-d");
  session.reply(50_000);
  await terminal.screen.toMatch(/\$0\.\d\d today/);
  terminal.tmux("kill-window", "-t", "main:0");
  await expect.poll(() => fs.existsSync(`/proc/${pid}/exe`)).toBe(false);
  fs.rmSync(session.file);
  expect((await world.json("usage")).total.replies).toBe(1);
});

describe("Enter", () => {
  it("shows the conversation of a session in no pane, which is then seen", async () => {
    const world = new World().firstRunAt(Date.now() - DAY);
    await finishedIn(world, "Explain it").run();
    const terminal = new Terminal(world);
    await startTop(terminal);
    await selection(terminal).toContain("finished");
    terminal.press("Enter");
    await terminal.screen.toMatch(/## You[\s\S]*Done\.[\s\S]*q back/);
    await inbox(world).toEqual([]);
    terminal.press("q");
    await selection(terminal).toContain("idle");
  });

  /** The agent is a `cat` in a window of its own, which would show anything that was typed to it. */
  async function agentIn(terminal, world) {
    const pid = terminal.tmux("new-window", "-d", "-P", "-F", "#{pane_pid}", "-t", "main:1", "echo agent; exec cat");
    finishedIn(world, "In a pane").point(Number(pid));
  }

  it("switches to the pane, from inside the same tmux, and types nothing there", async () => {
    const world = new World().firstRunAt(Date.now() - DAY);
    const [inner, outer] = [new Terminal(world), new Terminal(world)];
    await agentIn(inner, world);
    await outer.start(`TMUX= tmux -u -S ${inner.socket} attach`);
    await startTop(inner);
    await outer.screen.toMatch(/▌.*In a pane/);
    outer.press("Enter");
    await outer.screen.toMatch(/^agent\n/);
    await inbox(world).toEqual([]);
    expect(inner.tmux("capture-pane", "-p", "-t", "main:1").trim()).toBe("agent");
  });

  it("attaches to another tmux, and comes back when the user detaches", async () => {
    const world = new World().firstRunAt(Date.now() - DAY);
    const [other, terminal] = [new Terminal(world), new Terminal(world)];
    await agentIn(other, world);
    await startTop(terminal);
    await selection(terminal).toContain("finished");
    terminal.press("Enter");
    await terminal.screen.toMatch(/^agent\n/);
    terminal.press("C-b", "d");
    await selection(terminal).toMatch(/idle.*In a pane/);
  });
});

it("s dismisses a wait, which a look does not", async () => {
  const world = new World();
  const session = world
    .claude()
    .prompt("Ask")
    .reply(9000, { tool: ["Bash", { command: "make" }] });
  await session.run(APPROVAL);
  const terminal = new Terminal(world);
  await startTop(terminal);
  await selection(terminal).toContain("Approve: make");
  terminal.press("c");
  await terminal.screen.toContain("q back");
  await inbox(world).toEqual(["Ask"]);
  terminal.press("q", "s");
  await inbox(world).toEqual([]);
});

it("sends a script to watch", async () => {
  expect(await new World().cli("top")).toMatchObject({ code: 2, stderr: expect.stringContaining("watch --json") });
});
