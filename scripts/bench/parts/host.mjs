// The extension host of a real editor.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { write } from "../../../test/builders/files.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { connectTo } from "../../../test/editor/workbench.mjs";
import { installCodeServer, scratchEnvironment, startCodeServer } from "../../lib/code-server.mjs";
import { percentile, report, truthOf } from "../measure.mjs";

/** So that activation is timed in a quiet host, and not among the built-in extensions that start with the window. */
function deferActivation(home) {
  const extensions = path.join(home, "extensions");
  const file = path.join(
    extensions,
    fs.readdirSync(extensions).find((name) => name.startsWith("context-ring")),
    "package.json",
  );
  write(file, { ...JSON.parse(fs.readFileSync(file, "utf8")), activationEvents: [] });
}

async function measureHost(scratch, corpus) {
  const home = fs.mkdtempSync(path.join(scratch, "editor-"));
  const results = path.join(home, "tasks.json");
  const env = {
    ...scratchEnvironment(home),
    BENCH: JSON.stringify({ corpus, results, sessions: Object.keys(truthOf(corpus)).length }),
  };
  const server = await startCodeServer({ prefix: installCodeServer(), runDir: home, env });
  const browser = await connectTo(server);
  try {
    deferActivation(home);
    await browser.runInHost(home, path.resolve("scripts/bench/host-tasks.cjs"));
    return JSON.parse(fs.readFileSync(results, "utf8"));
  } finally {
    await browser.close();
    await server.stop();
  }
}

/** From the pointer's write to the change in the status bar, as the page sees it. */
async function measureWaits(scratch) {
  const home = fs.mkdtempSync(path.join(scratch, "editor-"));
  const cwd = path.dirname(write(path.join(home, "app", "README.md"), ""));
  const session = await new ClaudeSession(path.join(home, ".claude"), { cwd }).turn(9000).run({ status: "busy" });
  const server = await startCodeServer({ prefix: installCodeServer(), runDir: home, env: scratchEnvironment(home) });
  const browser = await connectTo(server);
  try {
    const { page, ring } = await browser.openWindow(cwd);
    await delay(15_000);
    await ring.evaluate((item) => {
      const isWaiting = () => item.querySelector("[aria-label*=wait]") ?? item.matches("[aria-label*=wait]");
      const onChange = () => Object.assign(window, { shownAt: isWaiting() ? (window.shownAt ?? Date.now()) : null });
      new MutationObserver(onChange).observe(item, { subtree: true, childList: true, attributes: true });
    });
    const samples = [];
    for (let round = 0; round < 30; round++) {
      session.reply(10_000 + round, { tool: ["Bash", { command: "npm test" }] });
      const askedAt = Date.now();
      session.status("waiting", { waitingFor: "permission prompt" });
      await delay(700);
      samples.push((await (await page.waitForFunction(() => window.shownAt)).jsonValue()) - askedAt);
      session.toolResult().status("busy");
      await page.waitForFunction(() => !window.shownAt);
      await delay(700);
    }
    return samples;
  } finally {
    await browser.close();
    await server.stop();
    await endStandIns();
  }
}

export async function measure({ scratch, corpus }) {
  report("A wait, until the ring shows it, p95", percentile(await measureWaits(scratch), 0.95), " ms", 200);
  const { activationMs, tasksMs } = await measureHost(scratch, corpus(10_000, 700e6));
  report("Activation", activationMs, " ms", 30);
  const spread = `p99 ${percentile(tasksMs, 0.99)} ms; ${tasksMs.filter((ms) => ms > 16).length} of ${tasksMs.length} over`;
  report("Longest host task, 10,000 sessions", Math.max(...tasksMs), " ms", 16, spread);
}
