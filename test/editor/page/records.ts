import { execFileSync } from "node:child_process";
import path from "node:path";
import { it } from "vitest";
import { HOUR } from "../../../src/model/time";
import { CodexThread } from "../../builders/codex.mjs";
import { jsonLines } from "../../builders/files.mjs";
import { countOf, textOf } from "../editor";
import { helpersFor } from "./helpers";

export function recordTests(editor) {
  const { find, button, showView, tabs, cursor, ended, open, openRecordOfFound, expectReadOnly } = helpersFor(editor);

  it("opens a raw record read-only, also at a line that was written while the transcript was open", async () => {
    const session = ended().prompt("Growing");
    session.reply(10_000, { tool: ["Read", { file_path: "early.json" }] }).reply(20_000);
    await open("Growing", "Show timeline");
    await button("early.json").click();
    await openRecordOfFound();
    await cursor().toContain("Ln 2,");
    await expectReadOnly(session.file);

    session.raw(jsonLines(Array.from({ length: 103 }, (_, turn) => session.replyRow(20_001 + turn))));
    session.reply(21_000, { tool: ["Read", { file_path: "late.json" }] }).reply(90_000);
    await tabs("Growing").click();
    await showView("Timeline");
    await button("late.json").click();
    await openRecordOfFound();
    await cursor().toContain("Ln 107,");
    await countOf(tabs(session.id)).toBe(1);

    await editor.window.reload();
    await textOf(editor.window.editor).toContain("parentUuid");
    await editor.window.editor.click();
    await expectReadOnly(session.file);
  });

  it("opens a search hit in a compressed transcript that a revert left behind", async () => {
    const { window } = editor;
    const [home, options] = [path.join(editor.home, ".codex"), { cwd: editor.workspace, clock: Date.now() - HOUR }];
    const first = new CodexThread(home, options).turn(20_000, "Reverted thread");
    const history_base = { thread_id: first.id, end_ordinal_exclusive: first.ordinal };
    const rolloutId = "ffffffff-0000-7000-8000-000000000000";
    new CodexThread(home, { ...options, id: first.id, rolloutId, history_base }).turn(25_000, "Second try");
    execFileSync("zstd", ["--quiet", "--rm", first.turn(30_000, "Try the marmalade").file]);
    await window.run("View: Close All Editors");
    await window.run("Context Ring: Rebuild index");
    await window.row("Reverted thread").waitFor();
    await window.run("Context Ring: Search sessions");
    await window.pick("marmalade");
    await textOf(find("article.found")).toContain("Try the marmalade");
    await openRecordOfFound();
    await textOf(window.editor).toContain('"UserMessage"');
    await tabs("Reverted thread").click();
    await button("Show the current one").click();
    await textOf(find("article.prompt .markdown")).toMatch(/^Reverted thread\s+Second try/);
  });
}
