// How the CLI shows the sessions of another host, which here is a shell with a home of its own.
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { DAY, HOUR } from "../../src/model/time";
import { write } from "../builders/files.mjs";
import { APPROVAL } from "../support/awkward-sessions";
import { Terminal } from "../support/terminal";
import { World } from "../support/world";

function withHost() {
  const [here, there] = [new World(), new World().firstRunAt(Date.now() - DAY)];
  const variables = Object.entries(there.environment).map((pair) => pair.join("="));
  here.variables.XDG_CONFIG_HOME = here.home;
  write(path.join(here.home, "context-ring", "config.json"), {
    hosts: { buildbox: { command: ["env", "-i", ...variables] } },
  });
  return { here: here.firstRunAt(Date.now() - DAY), there };
}

it("every table names the host, also at 60 columns, and only with --hosts", async () => {
  const { here, there } = withHost();
  const far = there.claude().turn(1000, "Far away").prompt("And then");
  await far.reply(9000, { tool: ["Bash", { command: "make" }] }).run(APPROVAL);
  await here.claude().turn(1000, "Near by").run();
  const terminal = new Terminal(here, { columns: 60 });
  for (const command of ["sessions", "inbox", "search away", "usage --by session", "usage --by project"]) {
    const result = await terminal.run(`context-ring ${command} --hosts`);
    expect(result, command).toEqual({ code: 0, hasWrapped: false, text: expect.stringContaining("buildbox") });
  }
  expect((await terminal.run("context-ring sessions")).text).not.toMatch(/HOST|Far away/);
  expect((await here.cli("status", "--hosts", "--format", "{project}")).stdout).toBe("buildbox:acme-api\n");
  const { stdout } = await here.cli("show", far.id, "--hosts", "--last", "1");
  expect(stdout).toMatch(/1 prompt earlier.*And then/s);
  expect((await here.cli("complete", "--", "--hosts", "show", "")).stdout).toContain("Far away");
});

it("--project takes a path for one of this machine, and a name for one of any host", async () => {
  const { here, there } = withHost();
  const cwd = path.join(here.home, "api");
  fs.mkdirSync(cwd);
  here.claude({ cwd }).turn(1000);
  there.claude({ cwd, clock: Date.now() - HOUR }).turn(1000);
  const hosts = async (project) =>
    (await here.json("sessions", "--hosts", "--project", project)).sessions.map(({ host }) => host).sort();
  expect(await hosts("api")).toEqual(["buildbox", null]);
  expect(await hosts(cwd)).toEqual([null]);
  expect(await hosts(".")).toEqual([]);
});

it("top names the host, and Enter shows the conversation, though a pane here has the same pid", async () => {
  const { here, there } = withHost();
  const terminal = new Terminal(here, { columns: 60 });
  const pid = terminal.tmux("new-window", "-d", "-P", "-F", "#{pane_pid}", "exec cat");
  there
    .claude({ clock: Date.now() - HOUR })
    .turn(1000, "Far away")
    .point(Number(pid));
  await terminal.start("context-ring top --hosts");
  await terminal.screen.toMatch(/▌.*finished.*buildbox.*Far away/);
  terminal.press("Enter");
  await terminal.screen.toMatch(/## You.*Far away.*q back/s);
  terminal.press("q");
  await terminal.screen.toMatch(/▌.*idle.*buildbox/);
  terminal.press("q");
  expect((await terminal.ended()).code).toBe(0);
});
