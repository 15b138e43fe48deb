import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fsPromises from "node:fs/promises";
import { describe, expect, it, vi } from "vitest";
import { pageCalls } from "../../../src/features/page/calls";
import { searchCalls } from "../../../src/features/search/calls";
import { listForSearch } from "../../../src/features/search/listing";
import { Search } from "../../../src/features/search/search";
import { write } from "../../builders/files.mjs";
import { failAt, fileHandlePrototype, pauseAt } from "../../support/pause";
import { World } from "../../support/world";
import { AGENT_IDS, conversation, START } from "./seven-agents";

const queryFor = (text, rest = {}) => ({ text, tools: false, limit: 50, ...rest });

/** As the editor searches, having listed every session. The CLI, which lists as few as it can, must agree. */
async function search(world, text, rest?) {
  const [whole, sparing] = [world.engine(), world.engine()];
  const ruledOut = await listForSearch(sparing, text, rest?.tools);
  const asCli = await new Search(sparing, queryFor(text, rest), { ruledOut, mayBlock: true }).run();
  await whole.list("unsaved");
  const result = await new Search(whole, queryFor(text, rest)).run();
  expect(asCli).toEqual(result);
  return { ...result, snippets: result.hits.map(({ snippet }) => snippet) };
}

describe.each(AGENT_IDS)("%s", (agent) => {
  it("has its prompts and replies found, the last first, and its tool calls and results on request", async () => {
    const { world, key, prompt, read, say } = conversation(agent);
    prompt('Is "C:\\Écluse" の設定 right?');
    read(10_000, "écluse.ts", "const ÉCLUSE = 1;");
    say(10_200, "The écluse is fine.");
    const { transcript } = await world.only();
    const { hits, truncated, problems } = await search(world, "ÉCLUSE");
    expect({ hits, truncated, problems }).toMatchObject({
      hits: [
        { key, role: "assistant", snippet: "The écluse is fine.", match: [4, 10], transcript, isEarlier: false },
        { key, role: "user", at: expect.stringMatching(/^2026-03-04T12:00:00/) },
      ],
      truncated: false,
      problems: [],
    });
    expect(hits[0].line).toBeGreaterThan(hits[1].line);
    expect((await search(world, '"c:\\écluse" の設')).hits).toMatchObject([{ role: "user" }]);
    const withTools = await search(world, "écluse", { tools: true });
    expect(withTools.hits.map(({ role }) => role)).toEqual(["assistant", "tool", "tool", "user"]);
    for (const onlyOnDisk of ["type", "2026", "role"])
      expect((await search(world, onlyOnDisk, { tools: true })).hits).toEqual([]);
  });
});

describe("what matches", () => {
  it("is the text behind escapes, and not the escapes", async () => {
    const world = new World();
    const log = world.claude().turn(9000, "Café\nnoir 日本語");
    const escape16 = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    write(log.file, fs.readFileSync(log.file, "utf8").replace(/[^\0-~]/g, escape16));
    const counts = [];
    for (const text of ["CAFÉ", "本語", "u00e9", "nnoir"]) counts.push((await search(world, text)).hits.length);
    expect(counts).toEqual([1, 1, 0, 0]);
  });

  it.each([
    ["\x1b[31merror\x1b[0m: it broke", "error: it broke", "31m"],
    ["un\x1b[01;31m\x1b[Kdefined\x1b[m\x1b[K", "undefined", "kdefined"],
  ])("is the visible text of %j, and not a terminal's codes", async (result, visible, code) => {
    const world = new World();
    world
      .claude()
      .prompt("Go")
      .reply(9000, { tool: ["Bash", { command: "make" }] })
      .toolResult(result);
    expect((await search(world, visible, { tools: true })).snippets).toEqual([visible]);
    expect((await search(world, code, { tools: true })).snippets).toEqual([]);
  });

  it("is never what the agent put there itself", async () => {
    const world = new World();
    const log = world.claude().turn(9000).prompt("<system-reminder>heron</system-reminder>");
    log.prompt("heron", { isMeta: true }).prompt("heron", { isCompactSummary: true });
    log.append(log.row({ type: "attachment", attachment: { type: "instructions", files: [{ content: "heron" }] } }));
    expect((await search(world, "heron", { tools: true })).hits).toEqual([]);
  });

  it("is a command as it was typed, though it is recorded in parts", async () => {
    const world = new World();
    world.pi().turn(9000, '<skill name="lint" location="/s">\nRules\n</skill>\n\nthe parser');
    expect((await search(world, "/skill:lint the")).snippets).toEqual(["/skill:lint the parser"]);
  });

  it("is found in a compressed rollout, and at any place in a large file", async () => {
    const world = new World();
    execFileSync("zstd", ["-q", "--rm", world.codex({ clock: START }).turn(9000, "A packed heron").file]);
    // A chunk of 2 MB ends within the first word, and the second is in a line that is longer than a chunk.
    const log = world.claude({ clock: START - 1000 }).turn(9000);
    const head = JSON.stringify(log.userRow("@")).indexOf("@");
    log.prompt(`${" ".repeat(2 ** 21 - fs.statSync(log.file).size - head - 2)}heron`);
    world.claude({ clock: START - 2000 }).turn(9000, `${"x".repeat(3 * 2 ** 20)} heron`);
    expect((await search(world, "heron")).snippets).toEqual(["A packed heron", "…heron", `…${"x".repeat(29)} heron`]);
    expect((await search(world, "egret")).hits).toEqual([]);
  });
});

describe("whose hit it is", () => {
  it("is found by one read of a file, however many subagents are recorded in it, as are their starts", async () => {
    const world = new World();
    const session = world.copilot().prompt("A heron");
    for (let nth = 0; nth < 30; nth++)
      session.call(9000, "task", {}).subagent("Look").prompt(`Heron ${nth}`).reply(500);
    const engine = world.engine();
    const [{ key, subagents }] = await engine.list("fresh");
    const read = vi.spyOn(engine.roots.find(({ folder }) => folder.agent.id === "copilot").transcripts.source, "read");
    const { hits } = await new Search(engine, { text: "heron", tools: false, limit: 50 }, { mayBlock: true }).run();
    expect(hits.map((hit) => hit.key).sort()).toEqual([key, ...subagents.map((each) => each.key)].sort());
    expect([hits.length, read.mock.calls.length]).toEqual([31, 1]);

    const pages = pageCalls({ engine });
    await pages.readPage({ key });
    expect((await pages.pageRows({ key }, 0, 99)).flatMap((row) => row.subagentIds)).toHaveLength(30);
    expect(read).toHaveBeenCalledTimes(3);
    pages.closePage({ key });
  });

  it("is a subagent's, whether that has a file of its own or not", async () => {
    const world = new World();
    const claude = world.claude({ clock: START + 1000 }).turn(9000);
    claude.subagent("a1").turn(5000, "Find the heron");
    const copilot = world.copilot({ clock: START }).prompt("Delegate").call(9000, "task");
    const { id } = copilot.subagent("Look").turn(5000, "Find that heron");
    const codex = world.codex({ clock: START - 1000 }).turn(9000);
    const source = { subagent: { thread_spawn: { parent_thread_id: codex.id } } };
    const child = world.codex({ clock: START - 1000, source }).turn(5000, "Find a heron");
    const gemini = world.gemini({ clock: START - 2000 }).turn(9000);
    const helper = world.gemini({ clock: START - 2000, parentId: gemini.id }).turn(5000, "Find one heron");
    expect((await search(world, "heron")).hits).toMatchObject([
      { key: `claude:${claude.id}/a1` },
      { key: `copilot:${copilot.id}/${id}`, transcript: copilot.file, isEarlier: false },
      { key: `codex:${codex.id}/${child.id}` },
      { key: `gemini:${gemini.id}/${helper.id}` },
    ]);
  });

  it("is the new id's, for a conversation that moved", async () => {
    const world = new World();
    const [old, moved] = [world.claude({ clock: START }).turn(9000, "A heron"), world.claude({ clock: START + 1 })];
    moved.raw(fs.readFileSync(old.file, "utf8")).turn(9500);
    old.append({ type: "continued-in", continuedInSessionId: moved.id });
    expect((await search(world, "heron")).hits).toMatchObject([{ key: `claude:${moved.id}` }]);
  });

  it("says so if it is in a transcript that the session has left", async () => {
    const world = new World();
    const first = world.codex({ clock: START }).turn(9000, "A heron");
    world.codex({ id: first.id, rolloutId: crypto.randomUUID(), day: "2026/03/05", clock: START + 1000 }).turn(9000);
    expect((await search(world, "heron")).hits).toMatchObject([{ transcript: first.file, isEarlier: true }]);
  });

  it("is found on a branch that Pi has left", async () => {
    const world = new World();
    world.pi().turn(9000, "A heron").goTo(null).turn(9000, "Start again");
    expect((await search(world, "heron")).hits).toMatchObject([{ line: 2 }]);
  });
});

describe("a copied message is one hit", () => {
  it.each(["opencode", "copilot", "pi", "qwen"])(
    "in a fork of %s, and the same words said again are another",
    async (agent) => {
      const { world, log } = conversation(agent);
      const fork = log.turn(9000, "A heron").fork({ clock: START + 60_000 });
      expect((await search(world, "heron")).hits).toHaveLength(1);
      fork.at(START + 120_000).turn(9500, "A heron");
      expect((await search(world, "heron")).hits).toHaveLength(2);
    },
  );

  it("in a fork of Claude Code, and where a compaction appends it again", async () => {
    const world = new World();
    const log = world.claude({ clock: START }).turn(9000, "A heron");
    const history = fs.readFileSync(log.file, "utf8");
    world
      .claude({ clock: START + 2000 })
      .raw(history)
      .turn(9500);
    log
      .at(START + 1000)
      .compact()
      .raw(history);
    expect((await search(world, "heron")).hits).toHaveLength(1);
  });

  it("in a fork of Codex, which stamps its copies anew: the original's", async () => {
    const world = new World();
    const original = world.codex({ clock: START }).turn(9000, "A heron");
    const fork = world.codex({ clock: START + 60_000 }).record("session_meta", { id: original.id });
    fork
      .event("user_message", { message: "A heron" })
      .at(START + 70_000)
      .turn(9500);
    expect((await search(world, "heron")).hits).toMatchObject([{ key: `codex:${original.id}` }]);
  });
});

describe("the list", () => {
  function herons(count) {
    const world = new World();
    const logs = Array.from({ length: count }, (_, nth) =>
      world
        .claude({ clock: START + nth })
        .turn(9000, `heron ${nth}a`)
        .turn(9100, `heron ${nth}b`),
    );
    return { world, logs };
  }

  it("has the newest first by the records' times, and says when it is cut", async () => {
    const { world, logs } = herons(2);
    fs.utimesSync(logs[1].file, 1, 1);
    const snippets = ["heron 1b", "heron 1a", "heron 0b", "heron 0a"];
    expect(await search(world, "heron", { limit: 4 })).toMatchObject({ snippets, truncated: false });
    for (const limit of [1, 2, 3])
      expect(await search(world, "heron", { limit })).toMatchObject({
        snippets: snippets.slice(0, limit),
        truncated: true,
      });
  });

  it("is the same where many sessions match, and can keep to some", async () => {
    const { world, logs } = herons(40);
    expect((await search(world, "heron", { limit: 100 })).hits).toHaveLength(80);
    expect((await search(world, "heron", { keys: [`claude:${logs[7].id}`] })).snippets).toEqual([
      "heron 7b",
      "heron 7a",
    ]);
  });

  it("needs only the sessions that may match to be read", async () => {
    const { world, logs } = herons(40);
    logs[7].turn(9200, "An egret");
    const engine = world.engine();
    await listForSearch(engine, "egret");
    expect([engine.table.all().map(({ id }) => id), engine.unread]).toEqual([[logs[7].id], 39]);
  });

  it("names a file that cannot be read, and no problem that costs no hit", async () => {
    const { world, logs } = herons(2);
    const engine = world.engine({ follow: "no" });
    await engine.list("fresh");
    engine.report("watching", [{ path: world.claudeDir, message: "Late", fix: "", affectsFigures: false }]);
    expect(engine.problems()).toHaveLength(2);
    failAt(fsPromises, "open", (file) => file === logs[1].file, "EACCES");
    expect(await new Search(engine, queryFor("heron")).run()).toMatchObject({
      hits: [{ snippet: "heron 0b" }, { snippet: "heron 0a" }],
      problems: [{ path: logs[1].file, message: expect.stringContaining("EACCES") }],
    });
  });

  it("takes a file that was deleted meanwhile for no problem", async () => {
    const { world, logs } = herons(1);
    const engine = world.engine();
    await engine.list("fresh");
    fs.rmSync(logs[0].file);
    expect(await new Search(engine, queryFor("heron")).run()).toMatchObject({ hits: [], problems: [] });
  });

  describe("in the worker", () => {
    /** A search that has found the newest session's hits, and is held in its read of the next. */
    async function underWay() {
      const { world, logs } = herons(3);
      const live = await world.claude().turn(20_000).run();
      const watch = await world.watch();
      const calls = searchCalls({ engine: watch.engine });
      const opening = pauseAt(fsPromises, "open", (file) => file === logs[1].file);
      calls.startSearch(1, queryFor("heron"));
      await opening.reached;
      return { logs, live, watch, calls, opening };
    }

    it("gives hits as it finds them, and holds up no live update", async () => {
      const { live, watch, calls, opening } = await underWay();
      expect(await calls.searchProgress(1)).toMatchObject({ hits: { length: 2 }, isDone: false });
      live.turn(30_000);
      await watch.recheck();
      expect(watch.session(live).context.tokens).toBe(30_000);
      opening.resume();
      await expect.poll(() => calls.searchProgress(1)).toMatchObject({ hits: { length: 6 }, isDone: true });
    });

    it("is ended by the next search, and reads no further", async () => {
      const { logs, calls, opening } = await underWay();
      await calls.searchProgress(1);
      const waiting = calls.searchProgress(1);
      const keys = [`claude:${logs[2].id}`];
      const stop = vi.spyOn(Search.prototype, "stop");
      calls.startSearch(2, queryFor("heron 2a", { keys }));
      expect(await waiting).toBeUndefined();
      opening.resume();
      await expect.poll(() => calls.searchProgress(2)).toMatchObject({ hits: { length: 1 }, isDone: true });
      await expect
        .poll(() => stop.mock.contexts[0].result)
        .toMatchObject({ hits: { length: 2 }, isDone: true, problems: [] });
      expect(vi.mocked(fsPromises.open).mock.calls.map(([file]) => file)).not.toContain(logs[0].file);
    });

    it("reads a large file in slices, and starts again if it is replaced between two", async () => {
      const world = new World();
      const log = world.claude();
      const fill = (word) => {
        for (let nth = 0; nth < 5; nth++) log.turn(9000, `${word} ${nth} ${"x".repeat(2 ** 20)}`);
      };
      fill("old heron");
      const engine = world.engine();
      await engine.list("fresh");
      const starts = async () => {
        const { hits } = await new Search(engine, queryFor("heron")).run();
        return hits.map(({ snippet }) => snippet.slice(0, 11));
      };
      expect(await starts()).toEqual([4, 3, 2, 1, 0].map((nth) => `old heron ${nth}`));

      const secondSlice = pauseAt(engine.roots[0].index.transcripts, "range", (_unit, _bytes, { from }) => from);
      const found = starts();
      await secondSlice.reached;
      write(log.file, "");
      fill("new heron");
      secondSlice.resume();
      expect(await found).toEqual([4, 3, 2, 1, 0].map((nth) => `new heron ${nth}`));
    });

    it("stops within a large file", async () => {
      const world = new World();
      const log = world.claude();
      for (let nth = 0; nth < 8; nth++) log.turn(9000, "x".repeat(2 ** 20));
      const engine = world.engine();
      await engine.list("fresh");
      const prototype = await fileHandlePrototype(fsPromises);
      const reading = pauseAt(prototype, "read", () => true);
      const running = new Search(engine, queryFor("heron"));
      const done = running.run();
      await reading.reached;
      running.stop();
      reading.resume();
      expect((await done).problems).toEqual([]);
      expect(prototype.read).toHaveBeenCalledTimes(1);
    });
  });
});
