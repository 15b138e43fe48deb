// Claude Code on the far side of a real sshd, seen from a real editor.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { it } from "node:test";
import { installCodeServer, scratchEnvironment, startCodeServer } from "../../../scripts/lib/code-server.mjs";
import { SshHost, sshProgramIn } from "../../builders/hosts.mjs";
import { connectTo } from "../../editor/workbench.mjs";
import { claudeFor } from "./rig.mjs";

it("Claude Code on another host raises a notice, whose Show lands in its tmux pane", async (test) => {
  const rig = await claudeFor(test);
  const home = fs.mkdtempSync(path.join(process.env.AGENTS_SCRATCH, "editor-"));
  const box = await new SshHost("box", home, rig.home).start();
  fs.renameSync(sshProgramIn(home), path.join(home, "bin"));
  fs.writeFileSync(path.join(home, ".bash_profile"), 'PATH="$HOME/bin:/usr/bin:/bin"\n');
  const server = await startCodeServer({
    prefix: installCodeServer(),
    runDir: home,
    env: scratchEnvironment(home),
    settings: { "contextRing.hosts": { box: box.setting } },
  });
  const browser = await connectTo(server);
  try {
    const window = await browser.openWindow(home);
    await rig.open({ args: ["--permission-mode", "default"] });
    await rig.say("Go [in=20000] [tool]");
    const notice = window.toast("touch made.txt");
    assert.match(await notice.textContent(), /Claude Code on box .* is waiting for you/);
    await notice.getByRole("button", { name: "Show" }).click();
    await window.terminal.filter({ hasText: /1\.\sYes/ }).waitFor();

    await rig.say("");
    await rig.shows(/agent says/);
    await window.ring.filter({ hasNotText: "waiting" }).waitFor();
    assert(fs.existsSync(path.join(rig.project, "made.txt")));
  } finally {
    await browser.close();
    await server.stop();
    await box.end();
  }
});
