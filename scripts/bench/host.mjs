// The extension host of a real editor.
import fs from "node:fs";
import path from "node:path";
import { connectTo } from "../../test/editor/workbench.mjs";
import { installCodeServer, scratchEnvironment, startCodeServer } from "../lib/code-server.mjs";
import { median, truthOf } from "./measure.mjs";

/** The editor's own figure: loading the code, and the call to `activate`. */
async function activationMs(browser, folder) {
  const window = await browser.openWindow(folder);
  await window.run("Developer: Show Running Extensions");
  const text = await window.page
    .locator(".runtime-extensions-editor .monaco-list-row", { hasText: "Context Ring" })
    .textContent();
  await window.page.close();
  return Number(/Activation: (\d+)ms/.exec(text)[1]);
}

export async function measureHost(scratch, corpus) {
  const home = fs.mkdtempSync(path.join(scratch, "editor-"));
  const results = path.join(home, "tasks.json");
  const env = {
    ...scratchEnvironment(home),
    BENCH: JSON.stringify({ corpus, results, sessions: Object.keys(truthOf(corpus)).length }),
  };
  const server = await startCodeServer({ prefix: installCodeServer(), runDir: home, env });
  const browser = await connectTo(server);
  try {
    const activations = [];
    for (let round = 0; round < 3; round++) activations.push(await activationMs(browser, home));
    await browser.runInHost(home, path.resolve("scripts/bench/host-tasks.cjs"));
    return { activationMs: median(activations), ...JSON.parse(fs.readFileSync(results, "utf8")) };
  } finally {
    await browser.close();
    await server.stop();
  }
}
