// macOS and Windows are tested on their helpers' documented output, not on those systems.
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { HOUR } from "../../../src/model/time";
import { thisSystem } from "../../../src/system";
import { Ancestry } from "../../../src/system/ancestry";
import { macos } from "../../../src/system/macos";
import { localPath, plainPath } from "../../../src/system/paths";
import { windows } from "../../../src/system/windows";
import { standIn, startTicks } from "../../builders/processes.mjs";
import { failure, fileHandlePrototype } from "../../support/pause";
import { onLinux, World } from "../../support/world";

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
});

describe("Windows", () => {
  it("matches a FILETIME or .NET ticks, and proves nothing by ticks that differ", async () => {
    const [process] = await windows(async () => "412 4 134408487010000000 25000000\r\n").identify([412]);
    expect(process).toMatchObject({ cpuMs: 2500, startedAt: Date.parse("2026-12-04T09:05:01Z") });
    const tokens = ["134408487010000009", "134408487110000000", "639319719010000000", "639319719110000000"];
    expect(tokens.map(process.startedAs)).toEqual([true, false, true, undefined]);
  });

  it("runs the system's own PowerShell, and takes an empty process list for a failure", async () => {
    const run = vi.fn(async () => "");
    await expect(windows(run).processes()).rejects.toThrow(/no processes/);
    expect(run.mock.calls[0][0]).toMatch(/^[A-Z]:\\.*\\System32\\WindowsPowerShell\\v1\.0\\powershell\.exe$/i);
  });

  it("shares pids only with a domain that names this host", async () => {
    const domains = [`win32:${os.hostname().toUpperCase()}`, "win32:other-pc", "linux:id:pid:[1]"];
    expect(await Promise.all(domains.map(windows().sharesPids))).toEqual([true, false, false]);
  });

  it("keeps a quiet Codex session live while reading its lock is refused", async () => {
    const world = Object.assign(new World(), { system: windows() });
    world
      .codex({ clock: Date.now() - HOUR })
      .turn(20_000)
      .leaveLock();
    expect(await world.only()).toMatchObject({ liveness: "unknown", live: false });
    const isProbe = (...args) => args[2] === 1;
    const prototype = await fileHandlePrototype(fs);
    const { read } = prototype;
    vi.spyOn(prototype, "read").mockImplementation(function (...args) {
      return isProbe(...args) ? Promise.reject(failure("EBUSY")) : read.apply(this, args);
    });
    expect(await world.only()).toMatchObject({ liveness: "alive", live: true, pids: [] });
  });

  it.each([
    ["C:\\app", "C:\\app"],
    ["\\\\?\\C:\\app", "C:\\app"],
    ["//?/c:/app", "c:/app"],
    ["\\\\.\\C:\\app", "C:\\app"],
    ["\\\\?\\UNC\\host\\app", undefined],
    ["\\\\host\\app", undefined],
    ["\\\\.\\pipe\\name", undefined],
    ["/home/me/app", undefined],
    ["C:app", undefined],
  ])("the local path of %s is %s", (given, local) => {
    expect(localPath(given, path.win32)).toBe(local);
  });

  it("a share has one plain form", () => {
    expect(plainPath("\\\\?\\UNC\\host\\app", path.win32)).toBe("\\\\host\\app");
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

it("elsewhere, only a path from the root is local", () => {
  const given = ["/app", "app", "//host/app", "C:\\app"];
  expect(given.map((file) => localPath(file, path.posix))).toEqual(["/app", undefined, undefined, undefined]);
});
