// The macOS code against this system's real `ps` and `lsof`, which answer the same queries.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { findProgram } from "../../../scripts/lib/programs.mjs";
import { HOUR, MINUTE, SECOND } from "../../../src/model/time";
import { Ancestry } from "../../../src/system/ancestry";
import { helperRunner } from "../../../src/system/helpers";
import { macos } from "../../../src/system/macos";
import { write } from "../../builders/files.mjs";
import { standIn } from "../../builders/processes.mjs";
import { scratchFolder, stepClock, World } from "../../support/world";

/** In CI a missing program is a failure. */
const has = (program) => Boolean(process.env.CI || findProgram(program));
const onMac = () => Object.assign(new World(), { system: { ...macos(), identifyWaitMs: MINUTE } });

describe.runIf(has("ps"))("with ps", () => {
  const startOf = (pid) =>
    execFileSync("ps", ["-o", "lstart=", "-p", String(pid)], { env: { ...process.env, LC_ALL: "C", TZ: "UTC" } })
      .toString()
      .trim();

  async function pointed(world, fields = {}) {
    const stand = await standIn();
    const session = world.claude().turn(9000);
    return {
      stand,
      session: session.point(stand.pid, { pidDomain: "darwin", procStart: startOf(stand.pid), ...fields }),
    };
  }

  it("a pointer is alive, and dead once its process is killed", async () => {
    const world = onMac();
    const { stand } = await pointed(world);
    expect(await world.only()).toMatchObject({ liveness: "alive", pids: [stand.pid] });
    expect(new Ancestry(await world.system.processes()).lineOf(stand.pid).slice(0, 2)).toEqual([
      stand.pid,
      process.pid,
    ]);
    await stand.end();
    expect((await world.only()).liveness).toBe("dead");
  });

  it("a pointer to a pid that another process now has is dead", async () => {
    const world = onMac();
    await pointed(world, { procStart: "Fri Dec  4 09:05:01 2020" });
    expect((await world.only()).liveness).toBe("dead");
  });

  it("a pointer that a sync tool copied is unknown unless its process runs here", async () => {
    const world = onMac();
    const { stand, session } = await pointed(world);
    fs.utimesSync(session.pointerFile, new Date(), new Date(Date.now() - 2 * SECOND));
    expect((await world.only()).liveness).toBe("alive");
    await stand.end();
    expect(await world.only()).toMatchObject({ liveness: "unknown", live: true });
  });

  it("a pointer that names another Mac is unknown", async () => {
    const world = onMac();
    await (await pointed(world, { pidDomain: "darwin:other-mac" })).stand.end();
    expect((await world.only()).liveness).toBe("unknown");
  });
});

describe.runIf(has("lsof"))("with lsof", () => {
  /** Read-write, as Codex opens its lock. */
  const holding = (file) => standIn('exec 3<>"$1"', file);

  it.each(["josé", "jose\u0301 日本", "tab\tand\\slash"])("finds the writer in a folder named %j", async (name) => {
    const folder = path.join(scratchFolder(), name);
    const link = path.join(scratchFolder(), "link");
    const [held, read, gone] = ["held", "read", "gone"].map((file) => path.join(link, file));
    fs.mkdirSync(folder);
    fs.symlinkSync(folder, link);
    const { pid } = await holding(held);
    await standIn('exec 3<"$1"', write(read, ""));
    expect([...(await macos().lockHolders([held, read, gone])).values()]).toEqual([{ pid }, "free", "free"]);
    expect([held, read].map(await macos().writersUnder(link))).toEqual([{ pid }, "free"]);
  });

  it("a quiet Codex session is alive until its holder is killed", async () => {
    const world = onMac();
    const holder = await holding(
      world
        .codex({ clock: Date.now() - HOUR })
        .turn(20_000)
        .leaveLock(),
    );
    expect(await world.list()).toMatchObject({ sessions: [{ liveness: "alive", pids: [holder.pid] }], problems: [] });
    await holder.end();
    expect((await world.only()).liveness).toBe("dead");
  });

  it("runs it again only when a lock or its holder changes, or the answer is old", async () => {
    const run = vi.fn(helperRunner());
    const system = macos(run);
    const lock = write(path.join(scratchFolder(), "a.lock"), "");
    const look = async () => [(await system.lockHolders([lock])).get(lock), run.mock.calls.length];
    const first = await holding(lock);
    expect(await look()).toEqual([{ pid: first.pid }, 1]);
    stepClock(5 * MINUTE);
    expect(await look()).toEqual([{ pid: first.pid }, 1]);
    await first.end();
    expect(await look()).toEqual(["free", 2]);
    expect(await look()).toEqual(["free", 2]);

    const second = await holding(lock);
    stepClock(MINUTE);
    expect(await look()).toEqual([{ pid: second.pid }, 3]);
    fs.rmSync(lock);
    const third = await holding(lock);
    expect(await look()).toEqual([{ pid: third.pid }, 4]);
  });
});

it("an lsof that lists nothing leaves a session unknown, with the cause", async () => {
  const world = Object.assign(new World(), { system: macos(async () => "") });
  world.codex().turn(20_000).leaveLock();
  expect(await world.list()).toMatchObject({
    sessions: [{ liveness: "unknown" }],
    problems: [{ message: expect.stringContaining("lsof listed no open files") }],
  });
});
