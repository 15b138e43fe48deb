// Made-up sessions of every agent, in a scratch folder, with real processes behind the live ones.
import fs from "node:fs";
import path from "node:path";
import { CodexThread } from "../../test/builders/codex.mjs";
import { CopilotSession } from "../../test/builders/copilot.mjs";
import { write } from "../../test/builders/files.mjs";
import { GeminiChat } from "../../test/builders/gemini.mjs";
import { writeDatabase } from "../../test/builders/opencode.mjs";
import { PiSession, writePiModels } from "../../test/builders/pi.mjs";
import { QwenSession } from "../../test/builders/qwen.mjs";
import { DemoSession } from "./demo-claude.mjs";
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
  fs.mkdirSync(path.join(homes.claude, "sessions"), { recursive: true });

  // What finished before the first run counts as seen.
  write(path.join(scratch, "state", "seen", `first-run.${Date.now() - HOUR}`), "");

  const claude = (title, cwd, agoMs, steps, options) =>
    new DemoSession(homes.claude, { cwd, clock: Date.now() - agoMs, ...options }).begin(title).work(steps);
  const APPROVAL = { status: "waiting", waitingFor: "permission prompt" };

  const limiter = claude("Add rate limiting to the API", api, MINUTE, 76);
  await limiter.at(undefined).call("Bash", { command: "npm test -- limiter" }).run({ status: "busy" });
  const scout = limiter.subagent("a1", { description: "Survey the routes" }).prompt("Survey the routes");
  const scoutStep = (beat) => scout.reply(11_000 + 900 * (beat % 100), { tool: ["Grep", { pattern: "router" }] });
  scoutStep(0);
  const askToReset = (session) => session.call("Bash", { command: "npm run db:reset -- --force" });
  const login = await askToReset(claude("Fix the flaky login test in the nightly pipeline", api, 6 * MINUTE, 39)).run(
    APPROVAL,
  );
  await claude("Version the public routes", api, 4 * MINUTE, 6)
    .call("AskUserQuestion", { questions: [{ question: "Keep the v1 routes, or redirect them?" }] })
    .run({ status: "waiting", waitingFor: "input needed" });
  await claude("Split the search indexer", docs, 2 * MINUTE, 12)
    .call("ExitPlanMode", { plan: "Move the crawler into its own package" })
    .run(APPROVAL);
  await claude("Choose a logging library", docs, MINUTE, 3).run({ status: "waiting", waitingFor: "dialog open" });
  const stopped = (title, cwd, text, fields) =>
    claude(title, cwd, 9 * MINUTE, 5)
      .reply(0, { text, model: "<synthetic>", isApiErrorMessage: true, ...fields })
      .run();
  await stopped("Translate the checkout pages", shop, "API Error: 529 Overloaded");
  const quotaLimits = { resetsAt: Math.round((Date.now() + 2 * HOUR) / 1000) };
  await stopped("Profile the image pipeline", docs, "You've hit your session limit", {
    apiError: "usage_limit_reached",
    quotaLimits,
  });
  await claude("Migrate the cart to signals", shop, 3 * MINUTE, 30, { model: "claude-opus-5-6" })
    .say("The cart now uses signals, and all 214 tests pass.")
    .run();
  await claude("Nightly dependency audit", shop, 42 * MINUTE, 8, { entrypoint: "sdk-cli" }).run({ status: "busy" });
  claude("Explain the billing webhooks", api, 5 * HOUR, 12).say();
  claude("Upgrade to Node 22", api, 30 * HOUR, 26).say();
  claude("Tune the image cache", shop, 50 * HOUR, 6).say();
  claude("Sketch the first schema", api, 400 * HOUR, 4).say();

  const checkout = new CodexThread(homes.codex, { cwd: shop }).name("Checkout refactor");
  let codexTokens = 30_000;
  const codexStep = () => {
    codexTokens = codexTokens > 230_000 ? 30_000 : codexTokens + 4200;
    checkout.call("exec_command", { cmd: "pnpm vitest run checkout" }).output().count(codexTokens);
  };
  checkout.prompt("Refactor the checkout");
  for (let count = 0; count < 20; count++) codexStep();
  if (findProgram("flock")) await checkout.run();
  const guide = new GeminiChat(homes.gemini, { cwd: docs })
    .turn(140_000, "Rewrite the quick start")
    .prompt("Shorter, please")
    .reply(188_000, { content: "The quick start is now five steps." });
  const contrast = new CopilotSession(homes.copilot, { cwd: shop }).prompt("Fix the contrast of the sale badges");
  contrast.call(64_000, "task").subagent("Find the badge styles").prompt("Find the badge styles").call(12_000);
  if (findProgram("flock")) await contrast.listAsOpen().run();
  writePiModels(homes.pi);
  const release = new PiSession(homes.pi, { cwd: api })
    .prompt("Port the release script to TypeScript")
    .reply(47_000, { content: [{ type: "text", text: "It is ported, and a dry run gives the same tag." }] });
  await new QwenSession(homes.qwen, { cwd: docs })
    .prompt("Translate the help pages")
    .reply(88_000, [{ text: "All 12 pages are translated." }])
    .run();
  const limit = { context: 400_000, input: 272_000, output: 128_000 };
  write(path.join(docs, "opencode.json"), { provider: { acme: { models: { "gpt-5": { limit } } } } });
  await writeDatabase(homes.opencode, (database) => {
    const title = "Add search to the docs";
    const search = database
      .session({ cwd: docs, title, model: "gpt-5", clock: Date.now() - 25 * MINUTE })
      .prompt(title);
    for (let step = 1; step <= 24; step++) search.step(14_000 + 4300 * step);
    search.reply(124_000, { cost: 1.42 });
  });

  let beat = 0;
  return {
    workspace: api,
    settings: Object.fromEntries(Object.entries(homes).map(([agent, home]) => [`contextRing.${agent}.dirs`, [home]])),
    /** Moves every live session on a little. */
    advance() {
      beat++;
      if (beat === 1) limiter.toolResult();
      limiter.work();
      if (beat % 2 === 0) scoutStep(beat);
      if (beat % 3 === 0) codexStep();
      if (beat % 20 === 0) guide.turn(188_000 + 500 * beat, "And the next page");
      if (beat % 20 === 10) release.turn(47_000 + 100 * (beat % 1000), "And the next script");
      if (beat % 30 === 10) login.at(undefined).toolResult().status("busy");
      if (beat % 30 === 25) askToReset(login).status("waiting", APPROVAL);
    },
  };
}
