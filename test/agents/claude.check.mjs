import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { write } from "../builders/files.mjs";
import { startMockApi } from "./mock-api.mjs";
import { Rig } from "./rig.mjs";

const KEY = "sk-ant-made-up-key-for-a-mock-0000";
/** Prints the agent's own figures, so that the screen shows both them and that the user's command still runs. */
const STATUS_LINE = `node -e 'const w = JSON.parse(require("fs").readFileSync(0)).context_window; console.log("agent says", w.total_input_tokens, w.used_percentage + "%")'`;

describe("the real Claude Code", () => {
  const rig = new Rig("claude");
  const program = path.join(rig.modules, `@anthropic-ai/claude-code-linux-${process.arch}`, "claude");
  const settingsFile = path.join(rig.dir, "settings.json");
  let api;
  let variables;

  async function expectSameFigure(tokens) {
    const [, percent] = await rig.shows(new RegExp(`agent says ${tokens} (\\d+)%`));
    return rig.lists({ tokens, percent: Number(percent), liveness: "alive", activity: "idle" });
  }

  before(async () => {
    api = await startMockApi();
    variables = { ANTHROPIC_BASE_URL: api.url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    write(settingsFile, {
      statusLine: { type: "command", command: STATUS_LINE },
    });
    write(path.join(rig.home, ".claude.json"), {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [rig.project]: { hasTrustDialogAccepted: true } },
    });
    rig.launch([program, "--permission-mode", "default"], variables);
  });

  after(() => {
    rig.close();
    api.close();
  });

  it("is listed before its first prompt, with no figure", async () => {
    await rig.shows(/agent says/);
    await rig.lists({ liveness: "alive", transcript: null, tokens: null, cwd: rig.project });
  });

  it("shows the tokens and percent that we derive from the transcript alone", async () => {
    await rig.say("Hello [in=55003]");
    assert.equal((await expectSameFigure(55_003)).context.windowSource, "model");
  });

  it("is working while a reply is outstanding", async () => {
    await rig.say("Think [in=90000] [hold]");
    await rig.lists({ activity: "working", tokens: 55_003 });
    api.release();
    await expectSameFigure(90_000);
  });

  it("is waiting at a permission prompt", async () => {
    await rig.say("Make a file [in=95000] [tool]");
    await rig.lists({ activity: "waiting", activityDetail: "permission prompt" });
    await rig.shows(/Yes/);
    await rig.press("Enter");
    await expectSameFigure(95_000);
  });

  it("states its window in /context", async () => {
    await rig.say("/context");
    await rig.lists({ windowSource: "agent" });
    await rig.press("Escape");
  });

  it("measures against the model that /model chooses, before and after its first reply", async () => {
    for (const [model, tokens] of [
      ["claude-sonnet-4-6", 96_000],
      ["sonnet", 97_000],
      ["claude-sonnet-4-6", 98_000],
      ["opus", 99_000],
    ]) {
      const [before] = await rig.shows(/agent says \d+ \d+%/);
      await rig.say(`/model ${model}`);
      await rig.shows(/Yes/);
      await rig.press("Enter");
      await rig.shows(new RegExp(`(?!${before})agent says`));
      await expectSameFigure(tokens - 1000);
      await rig.say(`Go on [in=${tokens}]`);
      await expectSameFigure(tokens);
    }
  });

  it("uses the window that /autocompact sets", async () => {
    await rig.say("/autocompact 500k");
    await rig.say("Go on [in=100000]");
    assert.equal((await expectSameFigure(100_000)).context.window, 500_000);
  });

  it("delivers reports through the bridge, and still shows the user's status line", async () => {
    const original = fs.readFileSync(settingsFile, "utf8");
    await rig.cli("statusline", "install");
    await rig.say("Again [in=120000]");
    const session = await expectSameFigure(120_000);
    assert.equal(session.context.windowSource, "agent");
    assert(session.cost.usd > 0);
    const findings = (await rig.cli("doctor")).sections.flatMap((section) => section.findings);
    assert(findings.some(({ text }) => text.startsWith("The last status line report arrived")));
    assert.deepEqual(
      findings.filter(({ level }) => level === "problem"),
      [],
    );
    await rig.cli("statusline", "uninstall");
    assert.equal(fs.readFileSync(settingsFile, "utf8"), original);
  });

  it("has an estimate after /compact", async () => {
    await rig.say("/compact");
    assert((await rig.lists({ estimate: true })).context.tokens < 120_000);
  });

  it("is dead after a kill", async () => {
    const { id, pids } = await rig.lists({ liveness: "alive" });
    process.kill(pids[0], "SIGKILL");
    await rig.lists({ id, liveness: "dead", activity: null });
  });

  it("is a job under -p", async () => {
    const job = spawn(program, ["-p", "Run [in=30000] [hold]"], {
      cwd: rig.project,
      env: { ...rig.env, ...variables },
      stdio: "ignore",
    });
    const { id } = await rig.lists({ liveness: "alive", activity: "working", surface: "job" });
    const releasing = setInterval(api.release, 200);
    await once(job, "exit");
    clearInterval(releasing);
    await rig.lists({ id, liveness: "dead", tokens: 30_000 });
  });
});
