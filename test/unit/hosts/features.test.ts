// What works on this machine works on a host, with the same result.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { claudeEdit, repository } from "../../builders/edits.mjs";
import { write } from "../../builders/files.mjs";
import { onLinux } from "../../support/world";
import { ask } from "../alerts/rig";
import { HostsWorld } from "./rig";

async function withEdit() {
  const world = new HostsWorld();
  const far = await world.addHost();
  const repo = repository(path.join(far.home, "shop"), { "app.ts": "one\ntwo\n" });
  const session = far.claude({ cwd: repo.folder }).turn(9000, "Rename the second line");
  claudeEdit(session, repo.file("app.ts"), "two", "deux").reply(12_000, { text: "It reads deux now." });
  return { world, far, session };
}

describe.runIf(onLinux)("on a host", () => {
  const COMMANDS = ["show ID", "changes ID --patch", "changes ID --json", "inspect ID", "search deux --json"];
  it.each(COMMANDS)("`%s` prints what it prints there", async (command) => {
    const { world, far, session } = await withEdit();
    const args = command.replace("ID", session.id).split(" ");
    const there = await far.cli(...args);
    const here = await world.cli(...args, "--hosts", "--set", `hosts=${JSON.stringify(world.hosts)}`);
    expect(there.stdout).toMatch(/deux|app\.ts/);
    expect({ ...here, stdout: here.stdout.replace(" on box", "") }).toEqual(there);
  });

  it("every call of the page is answered as it is there", async () => {
    const { world, far, session } = await withEdit();
    const source = { key: `claude:${session.id}` };
    const answersOf = async ({ calls }) => {
      const { rowCount } = await calls.readPage(source);
      return Promise.all([
        calls.pageRows(source, 0, rowCount),
        calls.pageDetail(source, 2),
        calls.pageBreakdown(source),
        calls.pageFiles(source),
        calls.pageTimeline(source),
        calls.pageRowAt(source, 2),
        calls.readRecord(source, 1),
        calls.changesOf(source.key),
        calls.totalOf(source.key),
      ]);
    };
    const here = await answersOf(await world.connect());
    expect(here[0].map(({ kind }) => kind)).toEqual(["prompt", "reply", "tool", "reply"]);
    expect(here).toEqual(await answersOf(await far.connect()));
  });

  it("each agent's session has every field that it has there", async () => {
    const world = new HostsWorld();
    const far = (await world.addHost()).firstRunAt(1);
    far.claude().turn(9000).subagent("a1").turn(5000);
    for (const agent of ["codex", "gemini", "copilot", "pi", "qwen"]) far[agent]().turn(9000);
    far.openCode().session().turn(9000);
    const comparable = ({ sessions }) =>
      JSON.parse(
        JSON.stringify(sessions, (key, value) =>
          ["host", "resume", "project", "inWorktree"].includes(key) ? undefined : value,
        ),
      );
    const here = await world.withHosts("sessions");
    expect(here.sessions.map(({ host }) => host)).toEqual(Array(7).fill("box"));
    expect(comparable(here)).toEqual(comparable(await far.json("sessions")));
  });

  it("a finish that is seen here is seen there, also when the link was down at the time", async () => {
    const world = new HostsWorld();
    const far = (await world.addHost()).firstRunAt(1);
    const session = await far.running();
    const watch = await world.connect();
    expect(watch.session(session).attention.kind).toBe("finished");
    far.link.cut();
    await expect.poll(() => watch.session(session).liveness).toBe("unknown");
    await watch.calls.markSeen([`claude:${session.id}`]);
    expect(watch.session(session).attention).toBeNull();
    far.link.restore();
    await expect.poll(async () => (await far.json("inbox")).sessions).toEqual([]);
    expect(watch.session(session)).toMatchObject({ liveness: "alive", attention: null });
  });

  it("what finished before it was added is no news, and what finished since outlasts its state folder", async () => {
    const world = new HostsWorld();
    const far = await world.addHost("container");
    const session = await far.running();
    const watch = await world.connect();
    expect(watch.session(session).attention).toBeNull();
    session.turn(9000).status("idle");
    await expect.poll(() => watch.session(session).attention?.kind).toBe("finished");
    far.link.cut();
    await expect.poll(() => watch.session(session).liveness).toBe("unknown");
    fs.rmSync(far.state, { recursive: true });
    far.link.restore();
    await expect.poll(() => watch.session(session).liveness).toBe("alive");
    expect(watch.session(session).attention?.kind).toBe("finished");
  });

  it("changes too large to send fail alone, and are still added up", async () => {
    const { world, far, session } = await withEdit();
    for (const name of ["a", "b", "c"]) {
      const file = write(path.join(far.home, "shop", name), `first\n${`${"x".repeat(999)}\n`.repeat(6000)}`);
      claudeEdit(session, file, "first", "second", { records: "patch" });
    }
    const { calls, messages } = await world.connect();
    await expect(calls.changesOf(`claude:${session.id}`)).rejects.toThrow("more than the 32 MB");
    expect(await calls.totalOf(`claude:${session.id}`)).toMatchObject({ added: 4, files: 4 });
    expect(messages()).toEqual([]);
  });

  it("a listing has its overlaps, and finds its project by the name that it prints", async () => {
    const { world, far, session } = await withEdit();
    const other = far.claude({ cwd: session.cwd }).turn(9000);
    claudeEdit(other, path.join(session.cwd, "app.ts"), "one", "un");
    await Promise.all([session.run(), other.run()]);
    const { sessions } = await world.withHosts("sessions", "--live", "--project", "box:shop");
    expect(sessions).toMatchObject(Array(2).fill({ overlaps: [{ kind: "bothChanged" }] }));
    expect((await world.withHosts("sessions", "--project", session.cwd)).sessions).toEqual([]);
  });

  it("a wait is alerted once, on this machine, through a cut", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const session = await far.running();
    await world.openWindow({ hosts: world.hosts });
    const [{ watch }] = world.windows;
    await expect.poll(() => watch.session(session)?.liveness).toBe("alive");
    ask(session.at(Date.now()));
    await expect.poll(() => watch.session(session).activity).toBe("waiting");
    await world.after(16);
    far.link.cut();
    await expect.poll(() => watch.session(session).liveness).toBe("unknown");
    await world.after(16);
    far.link.restore();
    await expect.poll(() => watch.session(session).liveness).toBe("alive");
    await world.after(16);
    expect(world.told()).toMatchObject([
      { event: "raised", kind: "approval", title: "Claude Code on box in acme-api" },
    ]);
  });

  it("a wait is still shown by a window that opens while the host is down, without its text", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const session = ask(await far.running("Clean up"), "rm -rf secrets");
    await (await world.connect()).stop();
    far.link.cut();
    const watch = await world.connect();
    await expect
      .poll(() => watch.session(session))
      .toMatchObject({ title: "Clean up", liveness: "unknown", attention: { kind: "approval", text: null } });
  });

  it("Jump attaches to the agent's tmux pane, and Resume goes to its folder, whatever that is called", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    const tmux = (...args) => execFileSync("tmux", ["-S", `${far.home}/tmux`, ...args], { env: far.environment });
    const pid = Number(tmux("new-session", "-dP", "-F", "#{pane_pid}", "exec cat"));
    onTestFinished(() => void tmux("kill-server"));
    const inTmux = far.claude().turn(9000).point(pid);
    const cwd = fs.mkdtempSync(path.join(far.home, `it's $(touch ran) \\ "a" `));
    const ended = far.claude({ cwd }).turn(9000);
    const { calls } = await world.connect();

    const { launch, command } = await calls.wayToJump(`claude:${inTmux.id}`);
    expect(launch).toMatchObject({ program: "ssh", args: expect.arrayContaining(["-t", "box"]) });
    expect(command).toContain(`tmux -S ${far.home}/tmux attach-session -t '%0'`);

    fs.chmodSync(write(path.join(far.home, "bin", "claude"), '#!/bin/sh\necho "$PWD: $*"'), 0o755);
    write(path.join(far.home, ".profile"), "PATH=$HOME/bin:$PATH");
    const { program, args } = (await calls.wayToResume(`claude:${ended.id}`)).launch;
    expect((await world.run(program, args)).stdout).toContain(`${cwd}: --resume ${ended.id}`);
    expect(fs.existsSync(path.join(far.home, "ran"))).toBe(false);
  });

  it("Doctor reports on the host, and names it in the host's own problems", async () => {
    const world = new HostsWorld();
    const far = await world.addHost();
    far.link.setting.settings = { "claude.dirs": [path.join(far.home, "missing")] };
    const { sections } = await world.withHosts("doctor");
    expect(sections.map(({ title }) => title)).toContain("Host box");
    expect((await world.withHosts("sessions")).problems).toMatchObject([{ path: `box:${far.home}/missing` }]);
  });
});
