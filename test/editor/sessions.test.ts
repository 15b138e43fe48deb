import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/time";
import { CodexThread } from "../builders/codex.mjs";
import { write } from "../builders/files.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { countOf, describeInEditor, textOf } from "./editor";

const QUIET = { "contextRing.notify.waiting": false, "contextRing.notify.compaction": false };
/** The editor hides any toast that is not sticky within this time. */
const LONGEST_TOAST_MS = 21_000;

const arrange = (editor) => {
  editor.claudeDir = path.join(editor.home, "only-the-editor-knows");
};
const settings = ({ claudeDir }) => ({
  ...QUIET,
  "workbench.editor.useModal": "off",
  "claudeCode.environmentVariables": [{ name: "CLAUDE_CONFIG_DIR", value: claudeDir }],
});

describeInEditor("The ring and the tree", { arrange, settings }, (editor) => {
  let session;
  const background = () =>
    expect.poll(() =>
      editor.window.ring.evaluate((item) => item.className.match(/(warning|error)-kind/)?.[1] ?? "none"),
    );

  it("say where they looked when there is nothing, and offer the fix", async () => {
    await editor.window.openView();
    await textOf(editor.window.sidebar).toMatch(
      /No sessions found.*only-the-editor-knows.*not there.*Set agent folders/,
    );
    await editor.window.click(editor.window.row("Set agent folders"));
    await textOf(editor.window.page.locator(".settings-editor .setting-item-title")).toMatch(
      /Claude: Dirs.*Codex: Dirs/,
    );
    await editor.window.run("View: Close All Editors");
  });

  it("find a home that appears later, and show the agent's own percent in a real ring", async () => {
    const { window } = editor;
    session = await editor
      .claude({ model: "claude-opus-5-6", clock: Date.now() - 12 * HOUR })
      .turn(55_003)
      .title("Rate limiting")
      .run();
    await textOf(window.ring).toMatch(/^ *14% *$/);
    await textOf(window.row("Rate limiting")).toMatch(/14% idle · Rate limiting.*Claude Code · 12h ago/);
    const font = await window.ring.locator(".codicon-context-ring-d").evaluate(async (glyph) => {
      const [face] = await document.fonts.load(`16px ${getComputedStyle(glyph, "::before").fontFamily}`, "\uE003");
      return face?.status;
    });
    expect(font).toBe("loaded");
    await textOf(await window.tooltipOf(window.ring)).toMatch(
      /55,003 tokens.*400,000, from the model table.*claude-opus-5-6/,
    );
    expect(await window.ring.getAttribute("aria-label")).toContain("Rate limiting, context 14%, idle");
    expect(await window.row("Rate limiting").getAttribute("aria-label")).toContain("context 14%, idle");
  });

  it("move when a turn is appended, and take colour near compaction", async () => {
    session.turn(330_000);
    await textOf(editor.window.ring).toContain("83%");
    await background().toBe("warning");
    session.turn(360_000);
    await background().toBe("error");
  });

  it("with follow and automatic rescans off, mark an outrun session stale until it is rescanned", async () => {
    const { window } = editor;
    editor.configure({
      "contextRing.follow": false,
      "contextRing.rescan.automatic": false,
      "contextRing.rescan.minIntervalSeconds": 0,
      "contextRing.contextWindows": { "claude-opus-5-6": 390_000 },
    });
    await textOf(window.ring).toContain("92%");
    session.at(session.clock + 11 * HOUR).turn(39_000);
    await textOf(window.ring).toContain("92% stale 11h");
    await background().toBe("none");
    await textOf(window.row("Rate limiting")).toMatch(/92%.*stale 11h/);
    await expect.poll(() => window.markerOf(window.row("Rate limiting"))).toContain("S");

    await window.run("Rescan transcripts");
    await textOf(window.ring).toMatch(/^ *10% *$/);
    await textOf(window.row("Rate limiting")).not.toContain("stale");
    await textOf(window.toasts).toContain("Rescanned 1 transcript: 1 had changed.");
  });

  it("when throttled, say when the last rescan ran and offer to rescan now", async () => {
    const { window } = editor;
    editor.configure({
      "contextRing.rescan.minIntervalSeconds": 3600,
      "contextRing.contextWindows": { "claude-opus-5-6": 195_000 },
    });
    await textOf(window.ring).toContain("20%");
    await window.sidebar.hover();
    await window.sidebar.getByRole("button", { name: "Rescan transcripts" }).click();
    await window
      .toast(/last rescanned \d+\w ago/)
      .getByRole("button", { name: "Rescan now" })
      .click();
    await textOf(window.toasts).toContain("none had changed");
    await window.run("Clear All Notifications");
  });

  it("say that a rebuild rebuilt", async () => {
    await editor.window.run("Context Ring: Rebuild index");
    await textOf(editor.window.toasts).toContain("Rebuilt the index from 1 transcript.");
    await editor.window.run("Clear All Notifications");
  });

  it("show all three agents in one tree, and count who waits", async () => {
    const { window, home } = editor;
    await new CodexThread(path.join(home, ".codex"))
      .turn(100_500, "Checkout")
      .prompt("Choose")
      .call("request_user_input")
      .run();
    new GeminiChat(path.join(home, ".gemini")).turn(200_000, "Quick start");
    await textOf(window.row("Checkout")).toMatch(/36% waiting.*Codex/);
    await textOf(window.row("Quick start")).toMatch(/19%.*Gemini CLI.*liveness unknown/);
    await textOf(window.ring).toContain("20% +2");
    await textOf(window.badge).toBe("2");
    await window.run("Context Ring: Mark all as seen");
    await textOf(window.badge).toBe("1");
  });

  it("keep selection and expansion while rows change and move", async () => {
    const { window } = editor;
    session.at(undefined).subagent("a1", { description: "Survey the routes" }).turn(20_000);
    await window.click(window.row("Rate limiting").locator(".monaco-tl-twistie.collapsible"));
    await window.click(window.row("Survey the routes"));
    await textOf(window.timeline.getByRole("heading", { level: 1 })).toBe("Survey the routes");
    session.turn(78_000).status("waiting");
    await textOf(window.row("Rate limiting")).toContain("40% waiting");
    await textOf(window.ring).toContain("40% waiting");
    expect(await window.row("Survey the routes").getAttribute("aria-selected")).toBe("true");
    await window.page.locator(".tab.active .codicon-close").click();
  });

  it("can be limited to this workspace", async () => {
    await editor.window.run("Show this workspace only");
    await countOf(editor.window.row("Checkout")).toBe(0);
    await editor.window.run("Show all workspaces");
    await countOf(editor.window.row("Checkout")).toBe(1);
  });

  it("report a wedged job, leave a conversation of the same age alone, and can protect it", async () => {
    const { window } = editor;
    const quiet = (title, options) =>
      editor
        .claude({ clock: Date.now() - 35 * MINUTE, ...options })
        .turn(9000, title)
        .run({ status: "busy" });
    await quiet("Long think");
    await quiet("Nightly audit", { entrypoint: "sdk-cli" });
    await textOf(window.row("Nightly audit")).toContain("stalled 35m");
    await textOf(window.toasts).toContain("“Nightly audit” has made no progress for 35m");
    await textOf(window.row("Long think")).toMatch(/working · Long think/);
    await countOf(window.toast("no progress")).toBe(1);
    await window.run("Clear All Notifications");
    await window.chooseFromMenu(window.row("Nightly audit"), "Protect from stall notices");
    await textOf(window.row("Nightly audit")).toMatch(/working · Nightly audit.*protected/);
    await window.chooseFromMenu(window.row("Nightly audit"), "Unprotect");
    await textOf(window.row("Nightly audit")).toContain("stalled");
    // Notices are raised in order, so by the time that a later stall's shows, a repeat of the first would have too.
    await quiet("Weekly report", { entrypoint: "sdk-cli" });
    await textOf(window.toasts).toContain("“Weekly report” has made no progress");
    expect(await window.toast("no progress").count()).toBe(1);
    await window.run("Clear All Notifications");
  });

  it("show an invalid setting unasked, and lead to Doctor", async () => {
    const { window } = editor;
    editor.configure({ "contextRing.stall.jobMinutes": "soon" });
    await window.click(window.row('"stall.jobMinutes" is invalid'));
    await textOf(window.editor).toMatch(
      /PROBLEM +contextRing\.stall\.jobMinutes.*~\/only-the-editor-knows.*The watcher is watching/,
    );
    editor.configure({});
    await countOf(window.row("may affect the figures")).toBe(0);
  });

  it("apply the good entries of a setting beside a bad one", async () => {
    const { window } = editor;
    editor.configure({ "contextRing.contextWindows": { "glm-5.2": 256, "claude-opus-5-6": "780k" } });
    await textOf(window.row("Rate limiting")).toContain("10%");
    await textOf(window.row("is invalid")).toContain('Did you mean "256k"?');
    editor.configure({});
  });

  it("connect the status line after showing the change and asking, and disconnect it again", async () => {
    const { window } = editor;
    const original = '{\n  "statusLine": { "type": "command", "command": "my-line" }\n}\n';
    const file = write(path.join(editor.claudeDir, "settings.json"), original);
    const answer = (name) => window.toast("as shown?").getByRole("button", { name, exact: true }).click();
    await window.run("Context Ring: Connect status line");
    await textOf(window.page.locator(".monaco-diff-editor .modified .view-lines")).toContain("save.sh");
    await textOf(window.toast("as shown?")).toMatch(/Uninstalling.*keeps working.*Disconnect/);
    await window.page.mouse.move(700, 300);
    await window.page.waitForTimeout(LONGEST_TOAST_MS);
    expect(fs.readFileSync(file, "utf8")).toBe(original);
    await answer("Connect");
    await expect.poll(() => fs.readFileSync(file, "utf8")).toContain("eval 'my-line'");
    await window.run("Disconnect status line");
    await answer("Disconnect");
    await expect.poll(() => fs.readFileSync(file, "utf8")).toBe(original);
  });
});
