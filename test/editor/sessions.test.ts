import path from "node:path";
import { expect, it } from "vitest";
import { HOUR, MINUTE } from "../../src/model/time";
import { CodexThread } from "../builders/codex.mjs";
import { GeminiChat } from "../builders/gemini.mjs";
import { countOf, describeInEditor, entryOf, textOf, visibleTextOf } from "./editor";

const QUIET = { "contextRing.notify.waiting": false, "contextRing.notify.compaction": false };

const arrange = (editor) => {
  editor.claudeDir = path.join(editor.home, "only-the-editor-knows");
};
const settings = ({ claudeDir }) => ({
  ...QUIET,
  "workbench.editor.useModal": "off",
  "claudeCode.environmentVariables": [{ name: "CLAUDE_CONFIG_DIR", value: claudeDir }],
});

describeInEditor("The ring and the tree", { arrange, settings, resets: true }, (editor) => {
  const startSession = (tokens) =>
    editor
      .claude({ model: "claude-opus-5-6", clock: Date.now() - 12 * HOUR })
      // A large first request would widen the window.
      .turn(20_000)
      .turn(tokens)
      .title("Rate limiting")
      .run();
  const background = () =>
    expect.poll(() =>
      editor.window.ring.evaluate((item) => item.className.match(/(warning|error)-kind/)?.[1] ?? "none"),
    );

  it("say where they looked when there is nothing, and offer the fix", async () => {
    await textOf(editor.window.sidebar).toMatch(/No sessions found.*only-the-editor-knows.*Set agent folders/);
    await editor.window.click(editor.window.row("Set agent folders"));
    await textOf(editor.window.page.locator(".settings-editor .setting-item-title")).toMatch(
      /Claude: Dirs.*Codex: Dirs/,
    );
  });

  it("find a home that appears later, and show the agent's own percent in a real ring", async () => {
    const { window } = editor;
    await startSession(55_003);
    await textOf(window.ring).toMatch(/^ *14% *$/);
    await entryOf(window, "Rate limiting").toBe("IDLE | 14% Rate limiting | acme-api · Claude Code · 12h ago");
    const font = await window.ring.locator(".codicon-context-ring-d").evaluate(async (glyph) => {
      const [face] = await document.fonts.load(`16px ${getComputedStyle(glyph, "::before").fontFamily}`, "\uE003");
      return face?.status;
    });
    expect(font).toBe("loaded");
    await textOf(await window.tooltipOf(window.ring)).toMatch(
      /55,003 tokens.*400,000, from the model table.*claude-opus-5-6/,
    );
    expect(await window.ring.getAttribute("aria-label")).toContain("Rate limiting, context 14% full, idle");
    expect(await window.row("Rate limiting").getAttribute("aria-label")).toContain("context 14% full, idle");
  });

  it("move when a turn is appended, and take colour near compaction", async () => {
    const session = await startSession(55_003);
    await textOf(editor.window.ring).toContain("14%");
    session.turn(330_000);
    await textOf(editor.window.ring).toContain("83%");
    await background().toBe("warning");
    session.turn(360_000);
    await background().toBe("error");
  });

  it("with follow and automatic rescans off, mark an outrun session stale until it is rescanned", async () => {
    const { window } = editor;
    const session = await startSession(360_000);
    await textOf(window.ring).toContain("90%");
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

  it("say that a rebuild rebuilt and, when throttled, when the last rescan ran and offer to rescan now", async () => {
    const { window } = editor;
    await startSession(39_000);
    await textOf(window.ring).toContain("10%");
    await window.run("Context Ring: Rebuild index");
    await textOf(window.toasts).toContain("Rebuilt the index from 1 transcript.");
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
  });

  it("show all three agents in one tree, and count who waits", async () => {
    const { window, home } = editor;
    await new CodexThread(path.join(home, ".codex"))
      .turn(100_500, "Checkout")
      .prompt("Choose")
      .call("request_user_input")
      .run();
    new GeminiChat(path.join(home, ".gemini")).turn(200_000, "Quick start");
    await startSession(80_000);
    await entryOf(window, "Checkout").toMatch(/WAITING FOR YOU \| 36% Checkout.*Codex/);
    await entryOf(window, "Quick start").toMatch(/19%.*Gemini CLI.*liveness unknown/);
    await textOf(window.ring).toMatch(/20% \+2 +2 need you/);
    await textOf(window.badge).toBe("2");
  });

  it("keep selection and expansion while rows change and move", async () => {
    const { window } = editor;
    const session = await startSession(39_000);
    await editor.claude().turn(9000, "Busy").run({ status: "busy" });
    session.at(undefined).subagent("a1", { description: "Survey the routes" }).turn(20_000);
    await entryOf(window, "Rate limiting").toContain("IDLE");
    await window.click(window.rows.locator(".monaco-tl-twistie.collapsible"));
    await window.click(window.row("Survey the routes"));
    await textOf(window.timeline.getByRole("heading", { level: 1 })).toBe("Survey the routes");
    session.turn(160_000).status("waiting");
    await entryOf(window, "Rate limiting").toContain("WAITING FOR YOU | 40%");
    expect(await window.row("Survey the routes").getAttribute("aria-selected")).toBe("true");
  });

  it("can be limited to this workspace", async () => {
    await editor.claude({ cwd: "/projects/shop" }).turn(9000, "Checkout").run();
    await countOf(editor.window.row("Checkout")).toBe(1);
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
    await entryOf(window, "Nightly audit").toMatch(/STALLED.*No progress for 35m/);
    await textOf(window.toasts).toContain("“Nightly audit” has made no progress for 35m");
    await entryOf(window, "Long think").toContain("WORKING");
    await countOf(window.toast("no progress")).toBe(1);
    await window.run("Clear All Notifications");
    await window.chooseFromMenu(window.row("Nightly audit"), "Protect from stall notices");
    await entryOf(window, "Nightly audit").toMatch(/WORKING.*protected/);
    await window.chooseFromMenu(window.row("Nightly audit"), "Unprotect");
    await entryOf(window, "Nightly audit").toContain("STALLED");
    // Notices are raised in order, so by the time that a later stall's shows, a repeat of the first would have too.
    await quiet("Weekly report", { entrypoint: "sdk-cli" });
    await textOf(window.toasts).toContain("“Weekly report” has made no progress");
    expect(await window.toast("no progress").count()).toBe(1);
  });

  it("show an invalid setting unasked, and lead to Doctor, which wraps", async () => {
    const { window } = editor;
    await startSession(9000);
    editor.configure({ "contextRing.stall.jobMinutes": "soon" });
    await window.click(window.row('"stall.jobMinutes" is invalid'));
    await textOf(window.editor).toMatch(/PROBLEM +contextRing\.stall\.jobMinutes/);
    const overflow = (lines) => lines.scrollWidth - lines.closest(".editor-scrollable").clientWidth;
    await expect.poll(() => window.editor.evaluate(overflow)).toBeLessThanOrEqual(0);
    editor.configure({});
    await countOf(window.row("may affect the figures")).toBe(0);
  });

  it("apply the good entries of a setting beside a bad one", async () => {
    const { window } = editor;
    await startSession(78_000);
    editor.configure({ "contextRing.contextWindows": { "glm-5.2": 256, "claude-opus-5-6": "780k" } });
    await textOf(window.row("Rate limiting")).toContain("10%");
    await textOf(window.row("is invalid")).toContain('Did you mean "256k"?');
  });

  it("show each session's title, project, agent and want in a sidebar of the default width", async () => {
    const { window, home } = editor;
    (await editor.runningClaude())
      .prompt("Fix the flaky login test in the nightly pipeline")
      .reply(138_000, { tool: ["Bash", { command: "npm run db:reset" }] })
      .status("waiting", { waitingFor: "permission prompt" });
    const primary = { used_percent: 100, window_minutes: 300, resets_at: Math.floor(Date.now() / 1000) + 7200 };
    new CodexThread(path.join(home, ".codex")).turn(9000).count(9500, { limits: { primary } });
    expect((await window.sidebar.boundingBox()).width).toBeLessThanOrEqual(300);
    const onScreen = () => visibleTextOf(window, window.rows);
    await onScreen().toContain("Approve: npm run db:reset");
    await onScreen().toContain("69% Fix the flaky login test in");
    await onScreen().not.toContain("nightly pipeline");
    await onScreen().toContain("acme-api · Claude Code");
    await onScreen().toContain("Codex limit 100% resets in");
    await visibleTextOf(window, window.ring).toMatch(/69% full · waiting.*Codex limit 100%/);
  });
});
