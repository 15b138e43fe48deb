// Regenerates the README's screenshots from the demo, in a real editor.
//   npm run screenshots -- [--theme "Default Light Modern"] [--sidebar 220] [--out DIR]
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { endStandIns } from "../test/builders/processes.mjs";
import { connectTo } from "../test/editor/workbench.mjs";
import { installCodeServer, scratchEnvironment, startCodeServer } from "./lib/code-server.mjs";
import { createDemo } from "./lib/demo.mjs";

const option = (value) => ({ type: "string", default: value });
const { values } = parseArgs({
  options: { theme: option("Default Dark Modern"), sidebar: option("300"), out: option("docs") },
});

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "demo-"));
const demo = await createDemo(scratch);
const settings = {
  ...demo.settings,
  "contextRing.prices": { "qwen3-coder": { input: 1, output: 5 } },
  "workbench.colorTheme": values.theme,
  "terminal.integrated.fontSize": 13,
  "terminal.integrated.tabs.enabled": false,
  "terminal.integrated.shellIntegration.decorationsEnabled": "never",
};
fs.writeFileSync(path.join(scratch, ".bashrc"), "PS1='$ '\n");
const server = await startCodeServer({
  prefix: installCodeServer(),
  runDir: scratch,
  env: scratchEnvironment(scratch),
  settings,
});
// At a higher scale, or as PNG, the images would take the .vsix past its size limit.
const browser = await connectTo(server, { viewport: { width: 1280, height: 900 } });
try {
  const window = await browser.openWindow(demo.workspace);
  const shoot = (name, options) => window.page.screenshot({ path: path.join(values.out, `${name}.webp`), ...options });
  await window.openView();
  await window.widenSidebar(Number(values.sidebar));
  await window.row(/WORKING/).waitFor();
  await window.chooseFromMenu(window.row("Add rate limiting"), "Show session");
  await window.timeline.getByRole("tab", { name: "Window" }).click();
  await window.timeline.getByText("orders.yaml").first().waitFor();
  await window.moveMouseAway();
  await window.page.waitForTimeout(500);
  await shoot("guide/images/overview");
  const box = await (await window.tooltipOf(window.ring)).boundingBox();
  await shoot("guide/images/ring", {
    clip: { x: 0, y: box.y - 8, width: box.x + box.width + 16, height: 908 - box.y },
  });

  await window.moveMouseAway();
  await window.runInNewTerminal("");
  for (const command of ["View: Toggle Primary Side Bar Visibility", "View: Toggle Maximized Panel"])
    await window.run(command);
  await window.page.setViewportSize({ width: 1280, height: 640 });
  await window.page.keyboard.type("context-ring top\n");
  await window.run("Terminal: Split Terminal");
  const beside = window.terminal.last();
  await beside.filter({ hasText: /^\$\s+$/ }).waitFor();
  for (const [command, last] of Object.entries({
    "usage --since 7d --by project": "5-hour limit",
    "sessions --project docs-site": "Translate the help",
    "search 'load test'": "passes",
    "status --format '{needUser} need you, {today} today'": /\d today/,
  })) {
    await window.page.keyboard.type(`context-ring ${command}\n`);
    await beside
      .filter({ hasText: last })
      .filter({ hasText: /\$\s+$/ })
      .waitFor();
  }
  await window.terminal.filter({ hasText: "Working" }).waitFor();
  await window.moveMouseAway();
  // Only the README shows it, so it stays out of the .vsix.
  await shoot("images/cli", { clip: await window.page.locator(".part.panel").boundingBox() });
} finally {
  await browser.close();
  await server.stop();
  await endStandIns();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
