// Real processes on one state folder. The exact interleavings are forced in unit/system/lock.test.ts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { STALE_MS } from "../../src/system/lock";
import { agentFiles, cleanRead, expectCleanFigures, SOAK } from "../support/faults";
import { CLI, World } from "../support/world";

/** Runs the CLI, which sends itself the signal just before its `step`-th change to the disk, or before a named call. */
function runUntil(world, step, signal, ...args) {
  const env = { ...world.environment, FAULT_STEP: String(step), FAULT_SIGNAL: signal };
  const child = spawn(
    process.execPath,
    ["--require", path.resolve("test/faults/tripwire.cjs"), CLI, ...args, "--json"],
    { env },
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  let stdout = "";
  child.stdout.on("data", (data) => {
    stdout += data;
  });
  return {
    child,
    tripped: once(child.stderr, "data"),
    result: once(child, "close").then(() => stdout && JSON.parse(stdout)),
  };
}

/** Stands in for waiting out whatever a killed or stopped process left behind. */
function expireLeftovers(world) {
  const then = new Date(Date.now() - 2 * STALE_MS);
  for (const name of ["lock", "takeover"])
    if (fs.existsSync(path.join(world.rootState, name))) fs.utimesSync(path.join(world.rootState, name), then, then);
}

describe.skipIf(process.platform === "win32")("one state folder", () => {
  it("survives eight processes that are killed at seeded points", async () => {
    const world = new World();
    const sessions = Array.from({ length: 12 }, () => world.claude().turn(10_000));
    await world.list();
    const rounds = fc.sample(fc.array(fc.integer({ min: 1, max: 14 }), { minLength: 8, maxLength: 8 }), 4 * SOAK);

    for (const [round, steps] of rounds.entries()) {
      for (const session of sessions) session.turn(20_000 + round);
      const [before, clean] = [agentFiles(world), await cleanRead(world)];
      const runs = steps.map((step, index) =>
        runUntil(world, step, "SIGKILL", ...(index % 2 ? ["sessions"] : ["rescan", "--force"])),
      );
      for (const result of await Promise.all(runs.map((run) => run.result))) {
        if (result.sessions) expect(result).toMatchObject({ sessions: clean, problems: [] });
        if (result.outcome) expect(["scanned", "locked"]).toContain(result.outcome);
      }
      expect((await world.list({}, "cached")).problems).toEqual([]);
      expireLeftovers(world);
      // Every other round starts on whatever this one left behind.
      if (round % 2 === 1) {
        expect((await world.json("rescan", "--force")).outcome).toBe("scanned");
        expect((await world.list({}, "cached")).sessions).toEqual(clean);
        expect(fs.readdirSync(path.join(world.rootState, "desks"))).toEqual([]);
      }
      expect(agentFiles(world)).toEqual(before);
    }
  });

  it("is safe from a holder that is stopped just before its rename, past its lock's expiry", async () => {
    const world = new World();
    const session = world.claude().turn(10_000);
    const sleeper = runUntil(world, "rename", "SIGSTOP", "rescan");
    await sleeper.tripped;
    session.turn(20_000);
    expect((await world.json("rescan", "--force")).outcome).toBe("locked");
    expireLeftovers(world);
    expect((await world.json("rescan", "--force")).outcome).toBe("scanned");
    sleeper.child.kill("SIGCONT");
    expect((await sleeper.result).outcome).toBe("locked");
    expect(await world.only({}, "cached")).toMatchObject({ stale: null, turns: 2 });
    await expectCleanFigures(world);
  });
});
