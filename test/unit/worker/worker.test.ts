import { EventEmitter } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Projects } from "../../../src/engine/projects";
import { ShownNotices } from "../../../src/features/attention/shown-notices";
import { isWithin } from "../../../src/system/paths";
import { WorkerClient } from "../../../src/ui/worker-client";
import { Outbox } from "../../../src/worker/outbox";
import { Workspace } from "../../../src/worker/workspace";
import { write } from "../../builders/files.mjs";
import { scratchFolder, World } from "../../support/world";

describe("the client", () => {
  function withFakeThreads() {
    vi.useFakeTimers();
    const threads = [];
    const onCrash = vi.fn();
    const spawn = () =>
      threads[threads.push(Object.assign(new EventEmitter(), { postMessage: vi.fn(), terminate: vi.fn() })) - 1];
    const client = new WorkerClient(spawn, { onUpdate: () => {}, onCrash });
    client.start();
    return { client, threads, onCrash };
  }

  it("brings the real worker back after it dies, with its sessions", async () => {
    const world = new World();
    await world.claude().turn(100_000).run();
    const events = [];
    let thread;
    const settings = { "claude.dirs": [world.claudeDir], "rescan.automatic": false };
    const workerData = { configuration: { settings, discover: false, agentVariables: {} }, workspaceFolders: [] };
    const spawn = () => {
      thread = new Worker(path.resolve("dist/worker.js"), { workerData, env: world.environment });
      return thread;
    };
    const client = new WorkerClient(spawn, {
      // A session is posted again once its cost is known.
      onUpdate: ({ changed }) =>
        events.push(...changed.flatMap(({ context, computedCost }) => (computedCost ? context.percent : []))),
      onCrash: () => events.push("crash"),
    });
    onTestFinished(() => client.stop());
    client.start();
    await expect.poll(() => events).toEqual([50]);
    await thread.terminate();
    await expect.poll(() => events).toEqual([50, "crash", 50]);
  });

  it("backs off, gives the cause, and fails the calls that were under way", async () => {
    const { client, threads, onCrash } = withFakeThreads();
    const call = client.calls.doctor();
    await vi.advanceTimersByTimeAsync(0);
    for (let crash = 0; crash < 8; crash++) {
      threads.at(-1).emit("error", new Error("out of memory"));
      threads.at(-1).emit("exit", 1);
      expect(() => client.calls).toThrow(/restarting/);
      vi.advanceTimersToNextTimer();
    }
    await expect(call).rejects.toThrow(/being restarted/);
    expect(onCrash.mock.calls.map(([, delay]) => delay / 1000)).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
    expect(onCrash.mock.calls[0][0]).toContain("out of memory");
  });

  it("replaces a worker that stops answering", async () => {
    const { threads, onCrash } = withFakeThreads();
    await vi.advanceTimersByTimeAsync(80_000);
    expect(threads[0].terminate).toHaveBeenCalled();
    expect(onCrash).toHaveBeenCalledWith("it stopped answering", 1000);
    expect(threads).toHaveLength(2);
  });
});

it("the outbox sends small batches, a live session ahead of any backlog, and the end of start-up last", async () => {
  const updates = [];
  const added = (key, live) => ({ event: "added", session: { key, live } });
  const send = async (update) => {
    if (updates.push(update) === 1) outbox.addChanges([added("live", true)]);
  };
  const outbox = new Outbox(async (session) => session, send, expect.unreachable);
  outbox.addChanges(Array.from({ length: 120 }, (_, index) => added(`old ${index}`, false)));
  outbox.setStatus({ isStarting: false, problems: [] });
  await outbox.flushed();
  expect(updates.map(({ changed, status }) => [changed.length, status.isStarting])).toEqual([
    [50, true],
    [1, true],
    [50, true],
    [20, false],
  ]);
});

it("a notice is claimed by exactly one window", async () => {
  const state = scratchFolder();
  const claims = await Promise.all([1, 2, 3].map(() => new ShownNotices(state).markShown("episode")));
  expect(claims.filter(Boolean)).toHaveLength(1);
  expect(await new ShownNotices(state).markShown("another")).toBe(true);
});

describe("the workspace", () => {
  it("holds its subfolders, its worktrees and links to them, but not a folder that merely starts alike", async () => {
    const root = scratchFolder();
    const [app, worktree, link] = ["app", "feature", "link"].map((name) => path.join(root, name));
    write(path.join(app, ".git", "HEAD"), "");
    write(path.join(app, "src", "a.ts"), "");
    write(path.join(worktree, ".git"), `gitdir: ${app}/.git/worktrees/feature\n`);
    fs.symlinkSync(app, link);
    const folders = [app, `${app}/src/`, `${app}/deleted`, worktree, `${link}/src`, `${app}-two`, root];
    for (const opened of [app, link, worktree]) {
      const placed = await Promise.all(
        folders.map((cwd) => new Workspace([opened], new Projects(new World().engine())).place({ cwd, host: null })),
      );
      expect(placed.map(({ inWorkspace }) => inWorkspace)).toEqual([true, true, true, true, true, false, false]);
      expect([placed[1].project, placed[3].project]).toEqual([app, app]);
    }
  });

  it("ignores letter case on Windows, and tells drives apart", () => {
    expect(isWithin("a:\\myproject\\src", "A:\\MyProject", path.win32)).toBe(true);
    expect(isWithin("B:\\MyProject", "A:\\MyProject", path.win32)).toBe(false);
  });
});
