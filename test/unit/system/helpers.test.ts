import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { SECOND } from "../../../src/model/time";
import { answersSignalZero, helperRunner } from "../../../src/system/helpers";
import { ProcessVerifier } from "../../../src/system/verifier";
import { scratchFolder, stepClock } from "../../support/world";

describe.skipIf(process.platform === "win32")("a helper program", () => {
  it("that complains of one thing has still answered for the others", async () => {
    expect(await helperRunner()("sh", ["-c", "echo found; echo gone >&2; exit 1"])).toBe("found\n");
    expect(await helperRunner()("sh", ["-c", "exit 1"])).toBe("");
    await expect(helperRunner()("no-such-helper", [])).rejects.toThrow("no-such-helper failed: ENOENT");
  });

  it("that fails is started again only after a pause, which doubles", async () => {
    const log = path.join(scratchFolder(), "starts");
    const run = helperRunner();
    const starts = [];
    for (const seconds of [0, 0, 11, 11, 11]) {
      stepClock(seconds * SECOND);
      await expect(run("sh", ["-c", 'printf x >>"$0"; echo broken >&2; exit 1', log])).rejects.toThrow("broken");
      starts.push(fs.statSync(log).size);
    }
    expect(starts).toEqual([1, 1, 2, 2, 3]);
  });

  it("that hangs is given up and ended, though it ignores SIGTERM", async () => {
    const file = path.join(scratchFolder(), "pid");
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    const answer = helperRunner()("sh", [
      "-c",
      'trap "" TERM; echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 600',
      file,
    ]);
    while (!fs.existsSync(file)) await new Promise(setImmediate);
    vi.advanceTimersByTime(10 * SECOND);
    await expect(answer).rejects.toThrow("sh gave no answer in 10 s");
    vi.useRealTimers();
    await expect.poll(() => answersSignalZero(Number(fs.readFileSync(file, "utf8")))).toBe(false);
  });
});

describe("identifying a process", () => {
  const recorded = { pid: 7, startToken: "token", recordedAt: undefined };
  const identity = { pid: 7, startedAs: () => true };

  it("is tried again after an empty answer, but not at once", async () => {
    const identify = vi.fn().mockResolvedValueOnce([]).mockResolvedValue([identity]);
    const verifier = new ProcessVerifier({ identify, isRunning: () => true });
    const verdicts = [];
    for (const seconds of [0, 0, 11, 600]) {
      stepClock(seconds * SECOND);
      await verifier.verify([recorded]);
      verdicts.push(verifier.verdictOn(recorded));
    }
    expect(verdicts).toEqual(["unknown", "unknown", "alive", "alive"]);
    expect(identify).toHaveBeenCalledTimes(2);
  });

  it("does not hold up the caller while the helper hangs, and uses its late answer", async () => {
    let answer;
    const identify = vi.fn(
      () =>
        new Promise((resolve) => {
          answer = resolve;
        }),
    );
    const verifier = new ProcessVerifier({ identify, isRunning: () => true, identifyWaitMs: 1 });
    await verifier.verify([recorded]);
    await verifier.verify([recorded]);
    expect(verifier.verdictOn(recorded)).toBe("unknown");
    answer([identity]);
    await expect.poll(() => verifier.verdictOn(recorded)).toBe("alive");
    expect(identify).toHaveBeenCalledOnce();
  });

  it("goes on reporting a failure during the pause, until the process ends", async () => {
    const system = { identify: vi.fn().mockRejectedValue(new Error("broken")), isRunning: () => true };
    const verifier = new ProcessVerifier(system);
    await expect(verifier.verify([recorded])).rejects.toThrow("broken");
    await expect(verifier.verify([recorded])).rejects.toThrow("broken");
    system.isRunning = () => false;
    await verifier.verify([recorded]);
    expect([verifier.verdictOn(recorded), system.identify.mock.calls.length]).toEqual(["dead", 1]);
  });
});
