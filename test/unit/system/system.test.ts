// macOS and Windows are tested on their helpers' documented output, not on those systems.
import { describe, expect, it, vi } from "vitest";
import { thisSystem } from "../../../src/system";
import { Ancestry } from "../../../src/system/ancestry";
import { macos } from "../../../src/system/macos";
import { windows } from "../../../src/system/windows";
import { standIn, startTicks } from "../../builders/processes.mjs";
import { onLinux } from "../../support/world";

describe("macOS", () => {
  it("identifies processes in one call, whatever the padding of the date", async () => {
    const run = vi.fn(
      async () =>
        "  412     1   1:02.50 Fri Dec  4 09:05:01 2026    \n98765   412 1-02:00:00 Sat Dec 12 23:59:59 2026\n",
    );
    const [first, second] = await macos(run).identify([412, 98_765]);
    expect(run.mock.calls).toEqual([["ps", expect.arrayContaining(["412,98765"])]]);
    expect(first).toMatchObject({ pid: 412, cpuMs: 62_500, startedAt: Date.parse("2026-12-04T09:05:01Z") });
    expect(second).toMatchObject({ parentPid: 412, cpuMs: 26 * 3_600_000 });
    expect(["Fri Dec 4 09:05:01 2026", "Fri Dec  4 09:05:02 2026", "142730"].map(first.startedAs)).toEqual([
      true,
      false,
      undefined,
    ]);
  });

  it("takes only a writer for a lock's holder", async () => {
    const holders = await macos(async () => "p7\nf9\nau\nn/a.lock\np8\nf3\nar\nn/b.lock\n").lockHolders([
      "/a.lock",
      "/b.lock",
    ]);
    expect([...holders.values()]).toEqual([{ pid: 7 }, "free"]);
  });
});

describe("Windows", () => {
  it("matches a FILETIME or .NET ticks, and proves nothing by ticks that differ", async () => {
    const [process] = await windows(async () => "412 4 134408487010000000 25000000\r\n").identify([412]);
    expect(process).toMatchObject({ cpuMs: 2500, startedAt: Date.parse("2026-12-04T09:05:01Z") });
    const tokens = ["134408487010000009", "134408487110000000", "639319719010000000", "639319719110000000"];
    expect(tokens.map(process.startedAs)).toEqual([true, false, true, undefined]);
  });

  it("cannot see who holds a lock", async () => {
    expect([...(await windows().lockHolders(["a.lock"])).values()]).toEqual(["hidden"]);
  });
});

it.runIf(onLinux)("Linux identifies a real process and finds its ancestors", async () => {
  const { pid } = await standIn();
  const system = thisSystem();
  const [identity] = await system.identify([pid]);
  expect(identity.startedAs(startTicks(pid))).toBe(true);
  expect(new Ancestry(await system.processes()).lineOf(pid).slice(0, 3)).toEqual([pid, process.pid, process.ppid]);
});

it.runIf(onLinux)("Linux does not take a zombie for running", async () => {
  const parent = await standIn("sleep 1 &");
  const system = thisSystem();
  const [child] = new Ancestry(await system.processes()).descendantsOf([parent.pid]);
  await expect.poll(() => system.isRunning(child.pid)).toBe(false);
  expect(process.kill(child.pid, 0)).toBe(true);
});

it("ancestry ends where reused pids make a loop", () => {
  expect(
    new Ancestry([
      { pid: 1, parentPid: 2 },
      { pid: 2, parentPid: 1 },
    ]).lineOf(1),
  ).toEqual([1, 2]);
});
