// One session for every agent, and the comparison of our breakdown with the mock's count.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

const LEAST_SHARE = 0.05;
const MOST_ERROR = 0.1;

export const MCP_SERVER = { command: "node", args: [path.resolve("test/agents/mcp-server.mjs"), "tracker"] };

const read = (...files) => files.map((file) => fs.readFileSync(file, "utf8")).join("\n");
const JAPANESE = "設定ファイルを読み込んでから、接続を三回まで試します。失敗した場合はエラーを記録してください。\n";

/** Prose, code, JSON and Japanese, which differ most in characters to a token. */
const FILES = {
  "root.ts": read("src/engine/root.ts", "src/engine/scheduler.ts"),
  "lock.json": read("package-lock.json").slice(0, 12_000),
  "notes.txt": JAPANESE.repeat(40),
  "store.ts": read("src/index/store.ts", "src/system/lock.ts", "src/index/rescanner.ts"),
};

/**
 * `agent.say(prompt, answers)` makes one turn, `agent.compact(answer)` compacts, and `agent.read(file)` is a tool call.
 * `countsOutput` is for an agent whose figure includes its last reply. Returns the last breakdown.
 */
export async function expectTrueBreakdown(test, rig, { memoryFile, countsOutput, start }) {
  const memory = read("docs/contributing/architecture.md", "docs/guide/agents.md");
  for (const [name, text] of Object.entries({ ...FILES, [memoryFile]: memory }))
    fs.writeFileSync(path.join(rig.project, name), text);
  const agent = await start();
  const reads = (...names) => ({
    text: "Reading.",
    calls: names.map((name) => agent.read(path.join(rig.project, name))),
  });

  async function compare(moment) {
    const { byKind, output } = rig.api.last();
    const truth = { ...byKind, reply: (byKind.reply ?? 0) + (countsOutput ? output : 0) };
    const tokens = Object.values(truth).reduce((a, b) => a + b);
    const breakdown = await rig.cli("inspect", (await rig.lists({ tokens })).id);
    const ours = (matches) => breakdown.parts.filter(matches).reduce((sum, part) => sum + part.tokens, 0);
    assert.equal(ours(Boolean), tokens);
    const errors = Object.entries(truth)
      .filter(([, counted]) => counted > LEAST_SHARE * tokens)
      .map(([kind, counted]) => [kind, ours((part) => part.kind === kind) / counted - 1]);
    const report = `${moment}, ${tokens} tokens: ${errors.map(([kind, error]) => `${kind} ${(100 * error).toFixed(1)}%`).join(", ")}`;
    test.diagnostic(report);
    assert(errors.length > 1 && errors.every(([, error]) => Math.abs(error) <= MOST_ERROR), report);
    return breakdown;
  }

  await agent.say("Hello", [{ text: "Hello." }]);
  await compare("At the first reply");
  await agent.say(
    `Review the code against this:\n${read("docs/guide/settings.md", "docs/guide/ring.md", "docs/guide/navigation.md", "docs/guide/attention.md")}`,
    [
      reads("root.ts", "lock.json", "notes.txt"),
      { text: read("docs/contributing/platforms.md", "docs/guide/status-line.md") },
    ],
  );
  await agent.say("And the store", [reads("store.ts"), { text: read("docs/guide/usage.md") }]);
  await compare("After large reads");
  await agent.compact({ text: `<summary>${read("docs/guide/json.md", "docs/contributing/testing.md")}</summary>` });
  await agent.say("Go on", [{ text: "Going on." }]);
  await compare("After a compaction");
  await agent.say("Read them again", [reads("lock.json", "root.ts"), { text: "They are as they were." }]);
  return compare("After more reads");
}
