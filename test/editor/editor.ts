import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, inject, it } from "vitest";
import { CACHE, scratchEnvironment, startCodeServer } from "../../scripts/lib/code-server.mjs";
import { ClaudeSession } from "../builders/claude.mjs";
import { write } from "../builders/files.mjs";
import { endStandIns } from "../builders/processes.mjs";
import { connectTo } from "./workbench.mjs";

/** A real editor with the packaged extension installed, in a scratch home. */
class Editor {
  async start(prefix, { arrange, settings, trustWorkspaces, userAgent, opensWindow = true }) {
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "editor-")));
    this.workspace = path.join(this.home, "acme-api");
    this.claudeDir = path.join(this.home, ".claude");
    this.env = scratchEnvironment(this.home);
    this.configure({});
    await arrange?.(this);
    this.server = await startCodeServer({
      prefix,
      runDir: this.home,
      env: this.env,
      settings: settings?.(this),
      trustWorkspaces,
    });
    this.browser = await connectTo(this.server, { userAgent });
    if (opensWindow) this.window = await this.browser.openWindow(this.workspace);
  }

  async stop() {
    await this.browser?.close();
    await this.server?.stop();
    await endStandIns();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  /** Takes away every session, terminal, tab, notice and workspace setting that a test has left. */
  async reset() {
    const { window } = this;
    this.configure({});
    for (const name of fs.readdirSync(this.home)) {
      const folder = path.join(this.home, name);
      if (name.endsWith(".pid")) fs.rmSync(folder);
      if (folder !== this.claudeDir && ![".codex", ".gemini", ".pi"].includes(name)) continue;
      for (const file of fs.readdirSync(folder, { recursive: true }))
        if (/\.jsonl$|sessions.\d+\.json$/.test(file)) fs.rmSync(path.join(folder, file));
    }
    await endStandIns();
    await window.page.keyboard.press("Escape");
    // Behind a closed panel, terminals are not in the DOM.
    if (window.hasMadeTerminal || (await window.terminal.count()) > 0) await window.run("Terminal: Kill All Terminals");
    window.hasMadeTerminal = false;
    if ((await window.page.locator(".tab").count()) > 0) await window.run("View: Close All Editors");
    await window.openView();
    await textOf(window.sidebar).toContain("No sessions found");
    if ((await window.toasts.count()) > 0) await window.run("Clear All Notifications");
  }

  claude(options?) {
    return new ClaudeSession(this.claudeDir, { cwd: this.workspace, ...options });
  }

  /** Its pointer comes before its transcript, as the agent's does. The other way round, it would seem to have been left. */
  runningClaude(options?, pointerFields?) {
    return this.claude(options).run(pointerFields);
  }

  /** Writes the workspace's settings, which an open window applies at once. */
  configure(settings) {
    write(this.workspaceSettingsFile, settings);
  }

  get workspaceSettingsFile() {
    return path.join(this.workspace, ".vscode", "settings.json");
  }

  get userSettingsFile() {
    return path.join(this.home, "data", "User", "settings.json");
  }

  get userSettings() {
    return JSON.parse(fs.readFileSync(this.userSettingsFile, "utf8"));
  }

  /** A file of the installed package. */
  installed(file) {
    const extensions = path.join(this.home, "extensions");
    return path.join(
      extensions,
      fs.readdirSync(extensions).find((name) => name.startsWith("context-ring")),
      file,
    );
  }

  /** `agent NAME` stands in for an agent that runs in a terminal. */
  installAgent() {
    this.installProgram("agent", 'echo $$ >"$HOME/$1.pid"; echo "agent $1 runs"; exec cat');
  }

  /** The Claude Code session of a stand-in that has been started. */
  async sessionOf(title, tokens) {
    const pidFile = path.join(this.home, `${title}.pid`);
    await expect.poll(() => fs.existsSync(pidFile) && fs.readFileSync(pidFile, "utf8")).toMatch(/\d\n/);
    return this.claude()
      .point(Number(fs.readFileSync(pidFile, "utf8")))
      .turn(tokens, title);
  }

  async startInTerminal(title, tokens) {
    await this.window.runInNewTerminal(`~/bin/agent ${title}`);
    return this.sessionOf(title, tokens);
  }

  /** Puts a shell script on the editor's PATH, which it takes from a login shell. */
  installProgram(name, script) {
    write(path.join(this.home, ".bash_profile"), 'PATH="$HOME/bin:/usr/bin:/bin"\n');
    fs.chmodSync(write(path.join(this.home, "bin", name), `#!/bin/sh\n${script}\n`), 0o755);
  }
}

/** Runs a scenario on each version of the editor. Its tests share a window, which `resets` empties before each. */
export function describeInEditor(name, options, scenario) {
  const editors = inject("editors");
  if (editors.length === 0) it.skip(name);
  describe.each(editors)(`${name}, on code-server $version`, ({ version, prefix }) => {
    const editor = new Editor();
    beforeAll(() => editor.start(prefix, options));
    afterAll(() => editor.stop());
    beforeEach(async ({ task, onTestFailed }) => {
      onTestFailed(() =>
        editor.window?.page.screenshot({
          path: path.join(CACHE, "failures", `${version} ${task.name.replace(/\W+/g, " ")}.png`),
        }),
      );
      if (options.resets) await editor.reset();
    });
    scenario(editor);
  });
}

export const textOf = (locator) =>
  expect.poll(async () => (await locator.allTextContents()).join("\n").replace(/\s/g, " "));
export const entryOf = (window, title) => expect.poll(() => window.entry(title));
export const visibleTextOf = (window, locator) => expect.poll(() => window.visibleText(locator));
export const countOf = (locator) => expect.poll(() => locator.count());
