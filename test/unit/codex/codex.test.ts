import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { DAY, HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { standIn } from "../../builders/processes.mjs";
import { onLinux, World } from "../../support/world";

/** A Zstandard frame of one uncompressed block. */
function zstdFrame(bytes) {
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32LE(bytes.length, 5);
  header.writeUIntLE((bytes.length << 3) | 1, 9, 3);
  return Buffer.concat([header, bytes]);
}

function archive(world, thread) {
  const archived = write(path.join(world.codexDir, "archived_sessions", path.basename(thread.file)), "");
  fs.renameSync(thread.file, archived);
  return archived;
}

describe("the figure", () => {
  it.each([
    [5100, 0],
    [13_300, 1],
    [100_500, 36],
    [230_100, 89],
    [300_000, 100],
  ])(
    "of %i tokens is %i percent, with the baseline left out and never from the running total",
    async (tokens, percent) => {
      const world = new World();
      world.codex().turn(200_000).turn(200_000).turn(tokens);
      expect((await world.only()).context).toMatchObject({
        tokens,
        percent,
        window: 258_400,
        compactsAt: 244_800,
        windowSource: "agent",
      });
    },
  );

  it("counts a repeated token_count once", async () => {
    const world = new World();
    world.codex().count().turn(40_000).count().count();
    expect(await world.only()).toMatchObject({ turns: 1, totals: { input: 39_900, output: 100 } });
  });

  it("is Codex's own estimate after a compaction, and nothing until that comes", async () => {
    const world = new World();
    const thread = world.codex().turn(150_000).record("compacted", {});
    expect((await world.only()).context.tokens).toBeNull();
    thread.count(7227, { input: 0, total: 150_000 });
    expect(await world.only()).toMatchObject({ turns: 1, compactions: 1, context: { tokens: 7227, estimate: true } });
  });

  it("is full after an overflow, whatever count came with it", async () => {
    const world = new World();
    const thread = world.codex().turn(60_100).prompt("More").count(198_300, { input: 0, total: 258_400 });
    expect((await world.only()).context.tokens).toBe(60_100);
    thread.event("task_complete", { error: { codex_error_info: "context_window_exceeded" } });
    expect((await world.only()).context).toMatchObject({ percent: 100, estimate: true });
    thread.record("compacted", {}).count(7227, { input: 0, total: 258_400 });
    expect((await world.only()).context).toMatchObject({ tokens: 7227, estimate: true });
  });

  it("says so when replies stop bringing usage", async () => {
    const world = new World();
    const thread = world.codex().turn(40_000);
    for (const _ of [1, 2])
      thread
        .prompt("More")
        .answer()
        .event("token_count", { info: { renamed: {} } })
        .event("task_complete");
    expect((await world.list()).problems).toMatchObject([{ message: expect.stringContaining("Format drift") }]);
  });

  it("compacts at the limit in config.toml, and has the plan limits that have not reset", async () => {
    const world = new World();
    const limit = (window_minutes, inMs) => ({
      used_percent: 40,
      window_minutes,
      resets_at: Math.round((Date.now() + inMs) / 1000),
    });
    world
      .codex()
      .prompt("Go")
      .count(50_000, { limits: { primary: limit(300, -HOUR), secondary: limit(10_080, DAY) } })
      .count();
    write(path.join(world.codexDir, "config.toml"), "model_auto_compact_token_limit = 120_000\r\n");
    expect(await world.only()).toMatchObject({
      forecast: { tokensLeft: 70_000 },
      limits: [{ name: "7-day", usedPercent: 40 }],
    });
  });
});

describe("a thread", () => {
  it("takes its last name, else its first prompt", async () => {
    const world = new World();
    const thread = world.codex().turn(9000, "Refactor the cart");
    expect(await world.only()).toMatchObject({
      title: "Refactor the cart",
      cwd: "/projects/shop",
      model: "gpt-5.5",
      branch: "main",
    });
    thread.name("First").name("Second");
    expect((await world.only()).title).toBe("Second");
  });

  it("is one row across a revert, with its base's figure until the next reply", async () => {
    const world = new World();
    const first = world.codex().turn(40_100, "Begin");
    const history_base = { thread_id: first.id, end_ordinal_exclusive: first.ordinal };
    first.turn(140_100);
    const reverted = world.codex({
      id: first.id,
      rolloutId: "r2",
      ordinal: history_base.end_ordinal_exclusive,
      history_base,
      day: "2026/03/03",
    });
    expect(await world.only()).toMatchObject({
      transcript: reverted.file,
      title: "Begin",
      context: { tokens: 40_100, percent: 11 },
    });
    reverted.turn(50_100, "Edited");
    expect(await world.only()).toMatchObject({ title: "Begin", turns: 3, context: { tokens: 50_100 } });
  });

  it.runIf(onLinux)("keeps its figure when a revert's file has only been probed", async () => {
    const world = new World();
    const first = await world
      .codex({ clock: Date.now() - HOUR })
      .turn(100_500)
      .run();
    await world.list();
    world.codex({ id: first.id, rolloutId: "r2", clock: Date.now() - HOUR / 2 }).turn(20_000);
    expect(await world.only({}, "cached")).toMatchObject({
      cwd: "/projects/shop",
      context: { percent: 36 },
      stale: { behindMs: expect.any(Number) },
    });
  });

  it("that is a fork takes its figure from a base that is read after it", async () => {
    const world = new World();
    const base = world.codex().turn(90_500);
    const fork = world.codex({ history_base: { thread_id: base.id, end_ordinal_exclusive: base.ordinal } });
    fs.renameSync(base.file, `${base.file}.away`);
    // With a lock folder the fork has ended, and the periodic check passes over it.
    fs.rmSync(fork.leaveLock());
    const watch = await world.watch();
    expect(watch.session(fork).context.tokens).toBeNull();
    fs.renameSync(`${base.file}.away`, base.file);
    await watch.engine.roots.find(({ folder }) => folder.agent.id === "codex").index.follow([base.file]);
    await watch.recheck();
    expect(watch.session(fork).context.tokens).toBe(90_500);
  });

  it("that is a fork of a fork follows the chain into the archive, and counts none of its turns", async () => {
    const world = new World();
    const forkOf = (base) =>
      world.codex({ ordinal: base.ordinal, history_base: { thread_id: base.id, end_ordinal_exclusive: base.ordinal } });
    const root = world.codex().turn(90_500);
    const leaf = forkOf(forkOf(root));
    const archived = archive(world, root);
    const leafNow = async () => (await world.list()).sessions.find(({ id }) => id === leaf.id);
    expect(await leafNow()).toMatchObject({ turns: 0, context: { tokens: 90_500, percent: 32 } });
    fs.rmSync(archived);
    expect((await leafNow()).context).toMatchObject({ tokens: null, caveats: [expect.stringContaining("missing")] });
  });

  it("that copies its parent's history keeps its own identity, and the copy is no activity", async () => {
    const world = new World();
    const forkedAt = Date.parse("2026-03-04T12:00:00Z");
    const fork = world.codex({ cli_version: "0.128.0", forked_from_id: "parent", clock: forkedAt });
    fork
      .record("session_meta", { id: "parent", cwd: "/elsewhere" })
      .event("task_started", { started_at: forkedAt / 1000 - 600 })
      .count(100_500);
    expect(await world.only()).toMatchObject({
      id: fork.id,
      cwd: "/projects/shop",
      turns: 0,
      lastTurnAt: null,
      context: { tokens: 100_500 },
    });
    fork.at(forkedAt + 3000).turn(110_000);
    expect(await world.only()).toMatchObject({ turns: 1, totals: { input: 109_900 } });
  });

  it("stays listed in an old date folder, when archived, and when compressed", async () => {
    const world = new World();
    const thread = world.codex({ day: "2024/01/01" }).turn(9000);
    await world.list();
    thread.turn(58_000);
    const archived = archive(world, thread);
    expect(await world.only()).toMatchObject({ transcript: archived, liveness: "dead", context: { percent: 19 } });
    write(`${archived}.zst`, zstdFrame(fs.readFileSync(archived)));
    expect(await world.only()).toMatchObject({ transcript: archived, turns: 2 });
    fs.rmSync(archived);
    expect(await world.only()).toMatchObject({ transcript: `${archived}.zst`, turns: 2, context: { percent: 19 } });
  });

  it("whose compressed file is damaged is listed with the reason", async () => {
    const world = new World();
    const thread = world.codex();
    fs.renameSync(thread.file, `${thread.file}.zst`);
    expect(await world.list()).toMatchObject({
      sessions: [{ id: thread.id, context: { tokens: null, caveats: [expect.stringContaining("cannot be read")] } }],
      problems: [{ path: `${thread.file}.zst` }],
    });
  });

  it("has its subagents, and theirs, as children", async () => {
    const world = new World();
    const parent = world.codex().turn(30_100);
    const spawn = ({ id }, meta) =>
      world.codex({ parent_thread_id: id, source: { subagent: { thread_spawn: {} } }, ...meta });
    const child = spawn(parent, {
      agent_nickname: "Aquinas",
      agent_path: "/lead/scout",
      subagent_history_start_ordinal: 3,
    });
    child.record("session_meta", { id: parent.id }).count(30_100).turn(21_100);
    spawn(child).turn(15_000);
    expect(await world.only()).toMatchObject({
      context: { tokens: 30_100 },
      subagents: [
        {
          title: "Aquinas: scout",
          turns: 1,
          context: { tokens: 21_100 },
          subagents: [{ context: { tokens: 15_000 } }],
        },
      ],
    });
  });
});

describe.runIf(onLinux)("liveness", () => {
  it("follows the lock's holder, and the activity follows the records", async () => {
    const world = new World();
    const thread = await world.codex().turn(9000).run();
    const doing = async () => {
      const { liveness, activity, activityDetail } = await world.only();
      return [liveness, activity, activityDetail];
    };
    expect(await doing()).toEqual(["alive", "idle", null]);
    thread.prompt("Go").call("exec_command");
    expect(await doing()).toEqual(["alive", "working", "running or awaiting approval"]);
    thread.output().call("request_user_input");
    expect(await doing()).toEqual(["alive", "waiting", "question"]);
    thread.output().call("request_user_input_async").output();
    expect(await doing()).toEqual(["alive", "working", null]);
    await thread.process.end();
    expect(await doing()).toEqual(["dead", null, null]);
  });

  it.each(["while it is watched", "beforehand"])("is idle when reopened after a crash mid-turn %s", async (when) => {
    const world = new World();
    const thread = await world
      .codex({ clock: Date.now() - 20 * HOUR })
      .turn(9000)
      .prompt("Go")
      .run();
    if (when === "beforehand") await thread.process.end();
    const watch = await world.watch();
    await thread.process.end();
    await thread.run();
    await watch.recheck();
    expect(watch.session(thread)).toMatchObject({ liveness: "alive", activity: "idle", stalled: null });
    thread.at(undefined).prompt("Again");
    await watch.recheck();
    expect(watch.session(thread).activity).toBe("working");
  });

  it("does not keep a subagent as a main session because its lock came before its rollout", async () => {
    const world = new World();
    const parent = await world.codex().turn(9000).run();
    const watch = await world.watch();
    const child = await world.codex({ parent_thread_id: parent.id }).turn(5000).run();
    fs.renameSync(child.file, `${child.file}.away`);
    await watch.recheck();
    fs.renameSync(`${child.file}.away`, child.file);
    await watch.rescan("force");
    expect(watch.engine.table.all()).toMatchObject([{ id: parent.id, subagents: [{ id: child.id }] }]);
  });

  it("never opens the lock or a database", async () => {
    const world = new World();
    await world.codex().turn(9000).run();
    write(path.join(world.codexDir, "state_5.sqlite"), "");
    const spies = ["open", "readFile"].map((method) => vi.spyOn(promises, method));
    expect((await world.only()).liveness).toBe("alive");
    const opened = spies.flatMap((spy) => spy.mock.calls.map(([file]) => String(file)));
    expect(opened.filter((file) => /\.(lock|sqlite)/.test(file))).toEqual([]);
  });

  it("of an older version follows who has the rollout open for writing", async () => {
    const world = new World();
    const thread = world.codex({ cli_version: "0.128.0" }).turn(9000);
    await standIn('exec 3<"$1"', thread.file);
    expect((await world.only()).liveness).toBe("dead");
    const writer = await standIn('exec 3>>"$1"', thread.file);
    expect(await world.only()).toMatchObject({ liveness: "alive", pids: [writer.pid] });
  });

  it("is unknown with no lock folder, or on a disk that another machine may lock", async () => {
    const world = new World();
    const thread = world.codex().turn(9000);
    expect((await world.only()).liveness).toBe("unknown");
    thread.leaveLock();
    expect((await world.only()).liveness).toBe("dead");
    vi.spyOn(promises, "statfs").mockResolvedValue({ type: 0x6969 });
    expect((await world.only()).liveness).toBe("unknown");
  });
});
