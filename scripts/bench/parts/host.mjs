// The extension host of a real editor.
import fs from "node:fs";
import path from "node:path";
import { write } from "../../../test/builders/files.mjs";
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

export async function measure({ scratch, corpus }) {
  const { activationMs, tasksMs } = await measureHost(scratch, corpus(10_000, 700e6));
  report("Activation", activationMs, " ms", 30);
  const spread = `p99 ${percentile(tasksMs, 0.99)} ms; ${tasksMs.filter((ms) => ms > 16).length} of ${tasksMs.length} over`;
  report("Longest host task, 10,000 sessions", Math.max(...tasksMs), " ms", 16, spread);
}
