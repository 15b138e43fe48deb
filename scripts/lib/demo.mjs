// A made-up morning after: sessions of every agent, in a scratch folder, with real processes behind the live ones.
import fs from "node:fs";
import path from "node:path";
import { CodexThread } from "../../test/builders/codex.mjs";
import { CopilotSession } from "../../test/builders/copilot.mjs";
import { write } from "../../test/builders/files.mjs";
import { GeminiChat } from "../../test/builders/gemini.mjs";
import { writeDatabase } from "../../test/builders/opencode.mjs";
import { PiSession, writePiModels } from "../../test/builders/pi.mjs";
import { QwenSession } from "../../test/builders/qwen.mjs";
import { addLine, DemoSession } from "./demo-claude.mjs";
import { findProgram } from "./programs.mjs";

const [MINUTE, HOUR] = [60_000, 3_600_000];

export async function createDemo(scratch) {
  const homes = Object.fromEntries(
    ["claude", "codex", "gemini", "opencode", "copilot", "pi", "qwen"].map((agent) => [
      agent,
      path.join(scratch, `.${agent}`),
    ]),
  );
  const [api, shop, docs] = ["acme-api", "storefront", "docs-site"].map((name) => path.join(scratch, name));
  for (const folder of [api, shop, docs]) write(path.join(folder, "README.md"), `# ${path.basename(folder)}\n`);
  write(path.join(docs, "guide.md"), "# Quick start\n\nFive steps follow.\n\n## Routes\n");
  fs.mkdirSync(path.join(homes.claude, "sessions"), { recursive: true });

  // What ended before the first run counts as seen.
  for (const marks of ["seen", "endings"])
    write(path.join(scratch, "state", marks, `first-run.${Date.now() - 12 * HOUR}`), "");

  const claude = (title, cwd, agoMs, steps, options) =>
    new DemoSession(homes.claude, { cwd, clock: Date.now() - agoMs, ...options }).begin(title).work(steps);
  const [APPROVAL, JOB] = [{ status: "waiting", waitingFor: "permission prompt" }, { entrypoint: "sdk-cli" }];

  // What was left running last night.
  const askToReset = (session) => session.call("Bash", { command: "npm run db:reset" });
  const login = claude("Fix the flaky login test in the nightly pipeline", api, 7 * HOUR, 39);
  await askToReset(login).run(APPROVAL);
  const migration = claude("Migrate the orders table to UUID keys", api, 6 * HOUR, 18);
  await migration.call("Bash", { command: "make backfill" }).run({ status: "busy" });
  await migration.process.end();
  const limitError = { message: "You've hit your usage limit", codex_error_info: "usage_limit_exceeded" };
  const primary = { used_percent: 100, window_minutes: 300, resets_at: Math.round((Date.now() + 2 * HOUR) / 1000) };
  new CodexThread(homes.codex, { cwd: shop, clock: Date.now() - 2 * HOUR, source: "exec", originator: "codex_exec" })
    .prompt("Split the checkout into payment and delivery")
    .count(118_000, { limits: { primary } })
    .event("task_complete", { error: limitError })
    .leaveLock();
  const failure = { text: "Credit balance is too low", model: "<synthetic>", isApiErrorMessage: true };
  claude("Translate the checkout pages into German", shop, 4 * HOUR, 5, JOB).reply(0, failure);
  await claude("Raise the connection pool limits", api, 5 * HOUR, 30, { model: "claude-opus-5-6" })
    .say("## Summary\nI raised the pool to 40, and the load test passes.\n\nShall I run it against production now?")
    .run();
  for (const [index, part] of ["cart", "search", "account"].entries()) {
    const job = claude(`Audit the dependencies of ${part}`, shop, (8 + index) * HOUR, 8, JOB);
    job.at(job.clock + 20 * MINUTE).say("Two tests now fail.");
  }

  // What has been started this morning.
  const limiter = claude("Add rate limiting to the public API", api, MINUTE, 76);
  await limiter.at(undefined).call("Bash", { command: "npm test -- limiter" }).run({ status: "busy" });
  const scout = limiter.subagent("a1", { description: "Survey the routes" }).prompt("Survey the routes");
  const scoutStep = (beat) => scout.reply(11_000 + 900 * (beat % 100), { tool: ["Grep", { pattern: "router" }] });
  scoutStep(0);
  await claude("Version the public routes", docs, 14 * MINUTE, 6)
    .call("Edit", addLine(docs, "guide.md", "Every route begins with /v2.", "## Routes"))
    .toolResult()
    .call("AskUserQuestion", { questions: [{ question: "Keep the v1 routes?" }] })
    .run({ status: "waiting", waitingFor: "input needed" });
  const guide = new GeminiChat(homes.gemini, { cwd: docs, clock: Date.now() - 3 * MINUTE })
    .turn(140_000, "Rewrite the quick start for the new CLI")
    .prompt("Shorter, please")
    .reply(160_000, {
      toolCalls: [
        {
          id: "edit",
          name: "replace",
          status: "success",
          args: addLine(docs, "guide.md", "Install it, and sign in.", "# Quick start"),
        },
      ],
    })
    .reply(188_000, { content: "The quick start is now five steps." });
  const contrast = new CopilotSession(homes.copilot, { cwd: shop }).prompt("Fix the contrast of the sale badges");
  contrast.call(64_000, "task").subagent("Find the badge styles").prompt("Find the badge styles").call(12_000);
  if (findProgram("flock")) await contrast.listAsOpen().run();

  // A second host, reached through a command that only gives the shell another home.
  const devbox = path.join(scratch, "devbox");
  for (const marks of ["seen", "endings"])
    write(path.join(devbox, "state", marks, `first-run.${Date.now() - 12 * HOUR}`), "");
  await new DemoSession(path.join(devbox, ".claude"), {
    cwd: path.join(devbox, "ranking"),
    clock: Date.now() - 9 * MINUTE,
  })
    .begin("Retrain the ranking model on December's clicks")
    .work(22)
    .call("Bash", { command: "make train GPUS=4" })
    .run(APPROVAL);
  const command = ["env", "-i", `HOME=${devbox}`, `CONTEXT_RING_STATE_DIR=${devbox}/state`, "PATH=/usr/bin:/bin"];

  // The history.
  claude("Explain the billing webhooks", api, 20 * HOUR, 12).say();
  claude("Upgrade to Node 22", api, 30 * HOUR, 26).say();
  claude("Sketch the first schema", api, 400 * HOUR, 4).say();
  writePiModels(homes.pi);
  new PiSession(homes.pi, { cwd: api, clock: Date.now() - 26 * HOUR }).turn(47_000, "Port the release script");
  new QwenSession(homes.qwen, { cwd: docs, clock: Date.now() - 22 * HOUR })
    .prompt("Translate the help pages")
    .reply(88_000, [{ text: "All 12 pages are translated." }]);
  const limit = { context: 400_000, input: 272_000, output: 128_000 };
  write(path.join(docs, "opencode.json"), { provider: { acme: { models: { "gpt-5": { limit } } } } });
  await writeDatabase(homes.opencode, (database) => {
    const title = "Add search to the docs";
    const search = database.session({ cwd: docs, title, model: "gpt-5", clock: Date.now() - 25 * HOUR }).prompt(title);
    for (let step = 1; step <= 24; step++) search.step(14_000 + 4300 * step);
    search.reply(124_000, { cost: 1.42 });
  });

  let beat = 0;
  return {
    workspace: api,
    settings: {
      ...Object.fromEntries(Object.entries(homes).map(([agent, home]) => [`contextRing.${agent}.dirs`, [home]])),
      "contextRing.hosts": { devbox: { command, node: process.execPath } },
    },
    /** Moves the live sessions on a little. */
    advance() {
      beat++;
      if (beat === 1) limiter.toolResult();
      limiter.work();
      if (beat % 2 === 0) scoutStep(beat);
      if (beat % 20 === 0) guide.at(undefined).turn(188_000 + 500 * beat, "And the next page");
      if (beat % 30 === 10) login.at(undefined).toolResult().status("busy");
      if (beat % 30 === 25) askToReset(login).status("waiting", APPROVAL);
    },
  };
}
