import fs from "node:fs";
import path from "node:path";
import { downloadAndUnzipVSCode, runTests } from "@vscode/test-electron";
import { describe, expect, it, onTestFinished } from "vitest";
import { engines } from "../../package.json";
import { QUIET_SETTINGS } from "../../scripts/lib/code-server.mjs";
import { hasDesktop } from "../../scripts/lib/programs.mjs";
import { HOUR } from "../../src/model/time";
import { ClaudeSession } from "../builders/claude.mjs";
import { write } from "../builders/files.mjs";
import { endStandIns } from "../builders/processes.mjs";
import { scratchFolder } from "../support/world";
import { describeInEditor } from "./editor";
import { STUB } from "./workbench.mjs";

const SUITE = path.join(STUB, "index.cjs");
const TRUST_STUB = { "extensions.confirmedUriHandlerExtensionIds": ["anthropic.claude-code"] };

/** A panel session, another in a subfolder, and one that has ended. */
async function layOutSessions(claudeDir, cwd) {
  const entrypoint = "claude-vscode";
  await new ClaudeSession(claudeDir, { cwd, entrypoint }).turn(100_000).run();
  await new ClaudeSession(claudeDir, { cwd: path.join(cwd, "docs"), entrypoint }).turn(9000, "Subfolder").run();
  new ClaudeSession(claudeDir, { cwd, clock: Date.now() - HOUR }).turn(9000, "Ended");
}

function expectAllPassed(resultsFile) {
  const { failures, passes } = JSON.parse(fs.readFileSync(resultsFile, "utf8"));
  expect(failures.map(({ title, err }) => `${title}: ${err.message}`)).toEqual([]);
  expect(passes.length).toBeGreaterThan(0);
}

async function arrange(editor) {
  editor.env.SUITE_RESULTS = path.join(editor.home, "results.json");
  editor.env.SUITE_HAS_STAND_IN_AGENT = "1";
  editor.installProgram("claude", "exec cat");
  await layOutSessions(editor.claudeDir, editor.workspace);
}

describeInEditor("The in-host suite", { arrange, settings: () => TRUST_STUB, opensWindow: false }, (editor) => {
  it("passes against the installed package", async () => {
    await editor.browser.runInHost(editor.workspace, SUITE);
    expectAllPassed(editor.env.SUITE_RESULTS);
  });
});

describe.runIf(hasDesktop).each(["stable", engines.vscode.slice(1)])(
  "The in-host suite, on desktop VS Code %s",
  (version) => {
    it("passes", { timeout: 900_000 }, async ({ skip }) => {
      const vscodeExecutablePath = await downloadAndUnzipVSCode(version).catch((error) => {
        console.warn(`DESKTOP VS CODE WAS SKIPPED: it cannot be downloaded (${error.message}).`);
        skip();
      });
      const home = scratchFolder();
      const [workspace, claudeDir, results] = ["acme-api", ".claude", "results.json"].map((name) =>
        path.join(home, name),
      );
      const folders = Object.fromEntries(
        ["claude", "codex", "gemini"].map((agent) => [`contextRing.${agent}.dirs`, [path.join(home, `.${agent}`)]]),
      );
      fs.mkdirSync(workspace);
      write(path.join(home, "data", "User", "settings.json"), { ...QUIET_SETTINGS, ...TRUST_STUB, ...folders });
      onTestFinished(endStandIns);
      await layOutSessions(claudeDir, workspace);
      await runTests({
        vscodeExecutablePath,
        extensionDevelopmentPath: [process.cwd(), STUB],
        extensionTestsPath: SUITE,
        extensionTestsEnv: { SUITE_RESULTS: results, CONTEXT_RING_STATE_DIR: path.join(home, "state") },
        launchArgs: [
          workspace,
          `--user-data-dir=${path.join(home, "data")}`,
          `--extensions-dir=${path.join(home, "extensions")}`,
        ],
      }).finally(() => expectAllPassed(results));
    });
  },
);
