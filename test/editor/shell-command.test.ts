import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { usageOf } from "../builders/claude.mjs";
import { write } from "../builders/files.mjs";
import { describeInEditor, textOf } from "./editor";
import { helpersFor } from "./page/helpers";

const priced = (output) => ({ "contextRing.prices": { "claude-sonnet-4-6": { input: 0, output } } });

/** Every program of the system but Node. */
function arrange(editor) {
  const programs = path.join(editor.home, "programs");
  fs.mkdirSync(programs);
  for (const name of fs.readdirSync("/usr/bin"))
    if (!/^node(js)?$/.test(name)) fs.symlinkSync(`/usr/bin/${name}`, path.join(programs, name));
  editor.env.PATH = `${editor.home}/.local/bin:${programs}`;
  write(path.join(editor.home, ".bash_profile"), `PATH='${editor.env.PATH}'; kind=login\n`);
  editor
    .claude()
    .prompt("Add rate limiting")
    .reply(1, { usage: usageOf(1, { output_tokens: 1e6 }) });
}

const settings = () => ({
  ...priced(103.17),
  "window.dialogStyle": "custom",
  "terminal.integrated.profiles.linux": { login: { path: "bash", args: ["-l"] } },
});

describeInEditor("The CLI that comes with the extension", { arrange, settings }, (editor) => {
  const { page } = helpersFor(editor);
  const inHome = (...names) => path.join(editor.home, ...names);
  const outside = (line) => execFileSync("/bin/sh", ["-c", line], { env: editor.env, encoding: "utf8" });
  const copy = () => expect.poll(() => fs.readFileSync(inHome("state", "editor-settings.json"), "utf8"));
  const dialog = () => editor.window.page.locator(".monaco-dialog-box");

  async function expectCostOnPage(cost) {
    await editor.window.run("Context Ring: Show usage");
    await textOf(page().getByRole("group", { name: "Cost" })).toContain(cost);
  }

  async function install(answer) {
    await editor.window.run("Context Ring: Install shell command");
    await textOf(dialog()).toContain(inHome(".local/bin/context-ring"));
    await dialog().getByRole("button", { name: answer, exact: true }).click();
  }

  it("gives the usage page's cost in a terminal that has no node, also in a login shell", async () => {
    await expectCostOnPage("$103.17");
    await editor.window.run("View: Close All Editors");
    await editor.window.runInNewTerminal("command -v node || context-ring usage --since today");
    await textOf(editor.window.terminal).toMatch(/Total .*\$103\.17/);
    await editor.window.page.keyboard.type("clear; context-ring status --no-config --format 'listed: {today}'\n");
    await textOf(editor.window.terminal).toContain("listed: $15.00");

    // Its profile sets the PATH anew.
    await editor.window.run("Terminal: Kill All Terminals");
    await editor.window.run("Create New Terminal (With Profile)");
    await editor.window.picks.filter({ hasText: "login" }).click();
    await textOf(editor.window.terminal).toMatch(/^[^$#]*[$#]\s+$/);
    await editor.window.page.keyboard.type("context-ring status --format $kind:{today}\n");
    await textOf(editor.window.terminal).toContain("login:$103.17");
    await editor.window.run("Terminal: Kill All Terminals");
  });

  it("follows a change of the user's settings, and never the workspace's", async () => {
    await editor.window.run("Context Ring: Show this workspace only");
    await copy().toContain('"contextRing.tree.workspaceOnly":true');
    editor.configure(priced(7));
    await expectCostOnPage("$7.00");
    await editor.window.run("Context Ring: Show all workspaces");
    await copy().toContain('"contextRing.tree.workspaceOnly":false');
    const cli = `cd '${editor.workspace}' && ~/state/bin/context-ring`;
    expect(outside(`${cli} status --format {today}`)).toBe("$103.17\n");
    expect(outside(`${cli} doctor`)).toMatch(/code-server's user settings, as copied to .*: .*prices/);
    editor.configure({});
    await editor.window.run("View: Close All Editors");
  });

  it("is installed only after asking, works after an update, and is removed again", async () => {
    const command = inHome(".local/bin/context-ring");
    await install("Cancel");
    await editor.window.run("Context Ring: Uninstall shell command");
    await textOf(editor.window.toasts).toContain("is not installed");
    await install("Install");
    await textOf(editor.window.toasts).toContain("Try context-ring top in any terminal");
    expect(outside("context-ring status --format {today}")).toBe("$103.17\n");

    const [old, next] = [editor.installed(""), inHome("next")];
    fs.cpSync(old, next, { recursive: true });
    const { __metadata, scripts, ...manifest } = JSON.parse(fs.readFileSync(`${next}/package.json`, "utf8"));
    write(`${next}/package.json`, { ...manifest, version: "99.0.0" });
    fs.rmSync(`${next}/.vsixmanifest`);
    const flags = ["--no-dependencies", "--allow-missing-repository", "--out", inHome("next.vsix")];
    execFileSync(path.resolve("node_modules/.bin/vsce"), ["package", ...flags], { cwd: next, stdio: "pipe" });
    editor.server.install(inHome("next.vsix"));
    await editor.window.reload();
    await expect.poll(() => fs.readFileSync(inHome("state/bin/context-ring"), "utf8")).toContain("-99.0.0/");
    fs.rmSync(old, { recursive: true, force: true });
    expect(outside("context-ring status --format {today}")).toBe("$103.17\n");

    await editor.window.run("Context Ring: Uninstall shell command");
    await expect.poll(() => fs.existsSync(command)).toBe(false);
  });
});
