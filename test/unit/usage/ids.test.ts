// The ledger keeps these ids. If one is made another way, its decoder must give the old one as `formerId`.
import { expect, it } from "vitest";
import { agents } from "../../../src/agents";
import { Transcripts } from "../../../src/transcripts/transcripts";
import { CopilotSession } from "../../builders/copilot.mjs";
import { PiSession } from "../../builders/pi.mjs";
import { QwenSession } from "../../builders/qwen.mjs";
import { NEVER_STOPPED, scratchFolder, World } from "../../support/world";
import { withOpenCode } from "../opencode/setting";
import { billed, NOON, rowsIn } from "./spending";

async function idsIn(agent, home, unit) {
  const ids = [];
  const transcripts = new Transcripts(
    agents.find(({ id }) => id === agent),
    home,
  );
  const collect = (event) => event.type === "spend" && ids.push(event.id);
  await transcripts.follow(unit, { ...NEVER_STOPPED, needs: "figures" }, () => collect);
  return ids;
}

it("Claude Code's are its message id where the API made it, with a number for each further request", async () => {
  const world = new World();
  const [api, cloud] = ["msg_01AbCdEfGhIjKlMnOpQrStUv", "msg_vrtx_01AbCdEfGhIjKlMnOpQrStUv"];
  const iterations = ["message", "advisor_message"].map((type) => ({ type, input_tokens: 10 }));
  const session = world.claude().prompt("Go", { uuid: "prompt" });
  session.reply(0, { id: api, ...billed({ input_tokens: 10, iterations }) });
  const timestamp = "2026-01-01T00:00:00.000Z";
  session.reply(10, { id: cloud }).reply(10, { id: "1", requestId: "a", uuid: "row", timestamp });
  const behindGateway = `1 row ${Date.parse(timestamp)}`;
  expect(await idsIn("claude", world.claudeDir, session.file)).toEqual([api, `${api} 1`, cloud, behindGateway]);
});

it("Codex's usage record has its thread, time and counts", async () => {
  const world = new World();
  const usage = { input_tokens: 900, cached_input_tokens: 400, output_tokens: 100, total_tokens: 1000 };
  const thread = world.codex({ clock: NOON }).prompt("Go");
  thread.record("token_usage_record", { usage, thread_token_usage: { total_tokens: 5000 } });
  const at = Date.parse(rowsIn(thread).at(-1).timestamp);
  expect(await idsIn("codex", world.codexDir, thread.file)).toEqual([`${thread.id} ${at} 5000 900 400 100`]);
});

it("OpenCode's have the reply's times and counts", async () => {
  const { database, dir } = withOpenCode();
  const session = database.session({ clock: NOON }).turn(2000);
  const { created, completed } = session.messages.at(-1).data.time;
  expect(await idsIn("opencode", dir, session.unit)).toEqual([`${created}:${completed}:900:100`]);
});

it("Copilot CLI's are the usage record's, or in older versions the call's number", async () => {
  const home = scratchFolder();
  const session = new CopilotSession(home).turn(1000);
  const { id } = rowsIn(session).find(({ type }) => type === "session.usage_record");
  expect(await idsIn("copilot", home, session.file)).toEqual([id]);
  const older = new CopilotSession(home, { version: "1.0.80" }).turn(1000).turn(2000);
  expect(await idsIn("copilot", home, older.file)).toEqual([1, 2].map((nth) => `${older.id} ${older.model} ${nth}`));
});

it("Pi's are the entry's id and time", async () => {
  const session = new PiSession(scratchFolder()).turn(1000);
  const { id, timestamp } = session.entries.at(-1);
  expect(await idsIn("pi", session.home, session.file)).toEqual([`${id} ${timestamp}`]);
});

it("Qwen Code's are those of its telemetry rows", async () => {
  const session = new QwenSession(scratchFolder()).turn(1000);
  const { uuid } = session.rows.find(({ subtype }) => subtype === "ui_telemetry");
  expect(await idsIn("qwen", session.home, session.file)).toEqual([uuid]);
});
