import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { acquireLock, inspectLock, LockLostError, STALE_MS } from "../../../src/system/lock";
import { replaceFile } from "../../../src/system/replace-file";
import { failure, pauseAt } from "../../support/pause";
import { scratchFolder, stepClock } from "../../support/world";

const named = (name) => (target) => path.basename(String(target)) === name;

function age(target, ms = 2 * STALE_MS) {
  const then = new Date(Date.now() - ms);
  fs.mkdirSync(target, { recursive: true });
  fs.utimesSync(target, then, then);
}

function withStaleLock(ms?) {
  const folder = scratchFolder();
  age(path.join(folder, "lock"), ms);
  return folder;
}

it("has one holder at a time, and refuses the next at once", async () => {
  const folder = scratchFolder();
  const first = await acquireLock(folder);
  expect(await acquireLock(folder)).toBeUndefined();
  expect(await inspectLock(folder)).toEqual({ pids: [process.pid], isStale: false });
  await first.publish("index", "whole");
  await first.release();
  expect(fs.readdirSync(folder, { recursive: true }).sort()).toEqual(["desks", "index"]);
  await (await acquireLock(folder)).release();
});

describe("a stale lock", () => {
  it.each([2 * STALE_MS, -2 * STALE_MS])(
    "%i ms old is taken over, even past a guard that was left behind",
    async (ms) => {
      const folder = withStaleLock(ms);
      age(path.join(folder, "takeover"), ms);
      await (await acquireLock(folder)).release();
      expect(await inspectLock(folder)).toBeUndefined();
    },
  );

  it("is not taken by a second process while the first is about to remove it", async () => {
    const folder = withStaleLock();
    const removal = pauseAt(promises, "rm", named("lock"));
    const slow = acquireLock(folder);
    await removal.reached;
    expect(await acquireLock(folder)).toBeUndefined();
    removal.resume();
    await (await slow).release();
  });

  it("is looked at again behind the guard, so its replacement is not removed", async () => {
    const folder = withStaleLock();
    const guard = pauseAt(promises, "mkdir", named("takeover"));
    const slow = acquireLock(folder);
    await guard.reached;
    const quick = await acquireLock(folder);
    const { ino, mtimeMs } = fs.statSync(path.join(folder, "lock"));
    guard.resume();
    expect(await slow).toBeUndefined();
    expect(fs.statSync(path.join(folder, "lock"))).toMatchObject({ ino, mtimeMs });
    await quick.publish("index", "quick");
    await quick.release();
  });

  it("admits no second writer even when the taker sleeps past its guard", async () => {
    const folder = withStaleLock();
    const removal = pauseAt(promises, "rm", named("lock"));
    const slow = acquireLock(folder);
    await removal.reached;
    age(path.join(folder, "takeover"));
    const second = await acquireLock(folder);
    removal.resume();
    expect(await slow).toBeUndefined();
    const third = await acquireLock(folder);
    await third.publish("index", "third");
    await expect(second.publish("index", "second")).rejects.toThrow(LockLostError);
    await Promise.all([second.release(), third.release()]);
  });
});

describe("a holder that lost the lock", () => {
  it.each(["writeFile", "rename"])("publishes nothing, though it was paused just before its %s", async (step) => {
    const folder = scratchFolder();
    const sleeper = await acquireLock(folder);
    const pause = pauseAt(promises, step, () => true);
    const publishing = sleeper.publish("index", "old");
    await pause.reached;
    stepClock(2 * STALE_MS);
    const successor = await acquireLock(folder);
    await successor.publish("index", "new");
    pause.resume();
    await expect(publishing).rejects.toThrow(LockLostError);
    expect(fs.readFileSync(path.join(folder, "index"), "utf8")).toBe("new");

    await sleeper.release();
    expect(await acquireLock(folder)).toBeUndefined();
    await successor.release();
  });
});

it("publishes bytes as they are", async () => {
  const folder = scratchFolder();
  const lock = await acquireLock(folder);
  await lock.publish("index", [Buffer.from([0]), Buffer.from([0xff])]);
  await lock.release();
  expect([...fs.readFileSync(path.join(folder, "index"))]).toEqual([0, 0xff]);
});

describe("on Windows, a rename that is refused", () => {
  function refuseRenames() {
    const { platform } = process;
    Object.defineProperty(process, "platform", { value: "win32" });
    onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
    return vi.spyOn(promises, "rename").mockRejectedValueOnce(failure("EPERM")).mockRejectedValueOnce(failure("EBUSY"));
  }

  it("is tried again", async () => {
    const folder = scratchFolder();
    const lock = await acquireLock(folder);
    refuseRenames();
    await lock.publish("index", "whole");
    await lock.release();
    expect(fs.readFileSync(path.join(folder, "index"), "utf8")).toBe("whole");
  });

  it("fails in the end, with the cause", async () => {
    refuseRenames();
    await expect(replaceFile("draft", "index", [1])).rejects.toThrow(/another program keeps index open/);
  });
});
