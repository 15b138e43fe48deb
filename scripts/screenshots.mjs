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
  options: { theme: option("Default Dark Modern"), sidebar: option("300"), out: option("docs/guide/images") },
});

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "demo-"));
const demo = await createDemo(scratch);
const settings = { ...demo.settings, "workbench.colorTheme": values.theme };
const server = await startCodeServer({
  prefix: installCodeServer(),
  runDir: scratch,
  env: scratchEnvironment(scratch),
  settings,
});
// At a higher scale, the images would take the .vsix past its size limit.
const browser = await connectTo(server, { viewport: { width: 1280, height: 900 } });
try {
  const window = await browser.openWindow(demo.workspace);
  const shoot = (name, options) => window.page.screenshot({ path: path.join(values.out, `${name}.png`), ...options });
  await window.openView();
  await window.widenSidebar(Number(values.sidebar));
  await window.row(/WORKING/).waitFor();
  await window.chooseFromMenu(window.row("Add rate limiting"), "Show session");
  await window.timeline.getByRole("tab", { name: "Window" }).click();
  await window.timeline.getByText("orders.yaml").first().waitFor();
  await window.moveMouseAway();
  await window.page.waitForTimeout(500);
  await shoot("overview");
  const box = await (await window.tooltipOf(window.ring)).boundingBox();
  await shoot("ring", { clip: { x: 0, y: box.y - 8, width: box.x + box.width + 16, height: 908 - box.y } });
} finally {
  await browser.close();
  await server.stop();
  await endStandIns();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
