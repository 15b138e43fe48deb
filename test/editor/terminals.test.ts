import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { it, onTestFinished } from "vitest";
import { findProgram } from "../../scripts/lib/programs.mjs";
import { MINUTE } from "../../src/model/time";
import { PiSession, writePiModels } from "../builders/pi.mjs";
import { describeInEditor, entryOf, textOf } from "./editor";

const tmuxProgram = findProgram("tmux");
/** In CI a missing program is a failure. */
const withTmux = it.runIf(process.env.CI || tmuxProgram);

function arrange(editor) {
  editor.installAgent();
  editor.installProgram("claude", 'echo "claude ran with $*"; cat');
  editor.installProgram("pi", 'echo "pi $1 runs"; cat');
  writePiModels(path.join(editor.home, ".pi", "agent"));
}

describeInEditor("The way to a session's terminal", { arrange, resets: true }, (editor) => {
  /** Starts a server under a `TMUX_TMPDIR` that the editor does not know. */
  function startTmux(...command) {
    const folder = fs.mkdtempSync(path.join(editor.home, "tmux"));
    const options = { cwd: editor.workspace, env: { ...editor.env, TMUX_TMPDIR: folder } };
    const tmux = (...args) => execFileSync(tmuxProgram, ["-f", "/dev/null", ...args], options);
    tmux("new-session", "-d", ...command);
    onTestFinished(() => void tmux("kill-server"));
  }

  const pi = (title, tokens, clock?) =>
    new PiSession(path.join(editor.home, ".pi", "agent"), { cwd: editor.workspace, clock }).turn(tokens, title);

  async function startPi(name) {
    await editor.window.runInNewTerminal(`~/bin/pi ${name}`);
    await textOf(editor.window.terminal).toContain(`pi ${name} runs`);
  }

  withTmux("is an offer to attach to a detached tmux, and after that its pane, which the ring follows", async () => {
    const { window, home } = editor;
    startTmux(`${home}/bin/agent Hidden`, ";", "new-window", `${home}/bin/agent Shown`);
    await editor.sessionOf("Hidden", 60_000);
    await editor.sessionOf("Shown", 80_000);
    await entryOf(window, "Hidden").toMatch(/FINISHED.*Claude Code · just now/);
    await window.click(window.row("Hidden"));
    await window.toast("runs in a tmux session").getByRole("button", { name: "Attach" }).click();
    await textOf(window.terminal).toContain("agent Hidden runs");
    await textOf(window.ring).toContain("30%");
    await window.runInNewTerminal("echo elsewhere");
    await window.click(window.row("Shown"));
    await textOf(window.terminal).toContain("agent Shown runs");
    await textOf(window.ring).toContain("40%");
  });

  it("attaches to a background job", async () => {
    const { window } = editor;
    await editor.claude().turn(9000, "Nightly").run({ kind: "bg", jobId: "j42" });
    await entryOf(window, "Nightly").toContain("background job");
    await window.click(window.row("Nightly"));
    await textOf(window.terminal).toContain("claude ran with attach j42");
  });

  it("is guessed from its folder if nothing else fits, which marks nothing as seen", async () => {
    const { window } = editor;
    await startPi("one");
    pi("Release script", 20_000);
    await window.runInNewTerminal("echo elsewhere");
    await window.click(window.row("Release script"));
    await textOf(window.terminal).toContain("pi one runs");
    // Longer than the user must stay on a terminal.
    await window.page.waitForTimeout(2500);
    await entryOf(window, "Release script").toContain("FINISHED");
  });

  it("is a choice when another session of the folder may be the one in the terminal", async () => {
    const { window } = editor;
    await startPi("one");
    pi("Quit earlier", 60_000, Date.now() - 2 * MINUTE);
    pi("Running", 20_000);
    await textOf(window.ring).toContain("10%");
    await window.runInNewTerminal("echo elsewhere");
    await window.click(window.row("Quit earlier"));
    const choose = window.toast("“Quit earlier” may be here or elsewhere").getByRole("button", { name: "Choose" });
    await choose.waitFor();
    await textOf(window.terminal).toContain("elsewhere");
    await choose.click();
    await window.picks.first().click();
    await textOf(window.terminal).toContain("pi one runs");
    await textOf(window.ring).toContain("10%");
  });

  withTmux("is not guessed when its agent also runs in that folder outside the editor", async () => {
    const { window, home } = editor;
    await startPi("here");
    startTmux(`${home}/bin/pi outside`);
    pi("Outside", 60_000);
    await window.click(window.row("Outside"));
    await textOf(window.toasts).toContain("“Outside” may be here or elsewhere");
    await entryOf(window, "Outside").toContain("FINISHED");
  });
});
