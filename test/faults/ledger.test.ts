// Whatever happens, the ledger ends equal to a clean count of every transcript that there ever was.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Usage } from "../../src/features/usage/usage";
import { DAY } from "../../src/model/time";
import { STALE_MS } from "../../src/system/lock";
import { write } from "../builders/files.mjs";
import { SOAK } from "../support/faults";
import { failAt, pauseAt } from "../support/pause";
import { CLI, scratchFolder, snapshotOf, World } from "../support/world";
import { costing, forkOf, ledgerFiles, ledgerOf, NOON, reportOf, spent } from "../unit/usage/spending";

/** Three agents' sessions, and one that was counted and then deleted, so that only the ledger knows it. */
class History {
  world = new World();
  deleted = this.world.claude({ clock: NOON - 40 * DAY }).turn(7000);
  claude = this.world.claude({ clock: NOON }).turn(10_000);
  codex = this.world.codex({ clock: NOON }).turn(20_000);
  gemini = this.world.gemini({ clock: NOON }).turn(30_000);
  #everything = new World();
  #tokens = 40_000;

  static async begin() {
    const history = new History();
    await history.expectRight();
    fs.rmSync(history.deleted.file);
    return history;
  }

  grow(sessions = [this.claude, this.codex, this.gemini]) {
    for (const session of sessions) session.at(session.clock + 1000).turn(this.#tokens++);
  }

  /** Counts from nothing, on a copy of the transcripts from which none is ever deleted. */
  cleanCount() {
    for (const name of [".claude", ".codex", ".gemini"])
      fs.cpSync(path.join(this.world.home, name), path.join(this.#everything.home, name), { recursive: true });
    this.#everything.state = scratchFolder();
    return spent(this.#everything);
  }

  /** Both as a new process finds it, and from the ledger's parts alone. */
  async expectRight(expected?) {
    const clean = expected ?? (await this.cleanCount());
    expect(await spent(this.world)).toEqual(clean);
    const bare = new World();
    fs.cpSync(ledgerOf(this.world), ledgerOf(bare), { recursive: true });
    expect((await spent(bare)).rows).toEqual(clean.rows);
  }

  /** Leaves one small part too few to be joined. */
  async nearJoin() {
    while (ledgerFiles(this.world).length < 15) {
      this.grow([this.claude]);
      await this.world.list();
    }
  }
}

const remove = (...names) => fs.rmSync(path.join(...names), { recursive: true });
const isPart = (file) => String(file).endsWith(".part");
const damage = (file) => write(file, fs.readFileSync(file).subarray(0, -1));

describe("nothing is lost or counted twice when", () => {
  it.each([
    ["a transcript is deleted", ({ claude }) => remove(claude.file)],
    ["a deleted one returns", ({ claude }, text) => write(claude.file, text), ({ claude }) => remove(claude.file)],
    [
      "one is rewound",
      ({ claude }, text) =>
        write(
          claude.file,
          text
            .split(/(?<=\n)/)
            .slice(0, 2)
            .join(""),
        ),
    ],
    [
      "one is copied to another root",
      ({ world }) => fs.cpSync(world.claudeDir, `${world.claudeDir}-work`, { recursive: true }),
    ],
    ["one moves", ({ claude }) => fs.renameSync(path.dirname(claude.file), `${path.dirname(claude.file)}-moved`)],
    ["a root vanishes", ({ world }) => remove(world.codexDir)],
    [
      "every root vanishes",
      ({ world }) => [world.claudeDir, world.codexDir, world.geminiDir].map((dir) => remove(dir)),
    ],
    ["the index is rebuilt", ({ world }) => world.engine().rescan("rebuild")],
    ["the index is deleted", ({ world }) => remove(world.state, "roots")],
    ["the totals are deleted", ({ world }) => remove(world.state, "usage", "cache")],
    [
      "the totals are damaged",
      ({ world }) => Object.keys(snapshotOf(path.join(world.state, "usage", "cache"))).map(damage),
    ],
  ])("%s", async (_, change, before = undefined) => {
    const history = await History.begin();
    history.grow();
    await history.expectRight();
    const [clean, text] = [await history.cleanCount(), fs.readFileSync(history.claude.file, "utf8")];
    const ledger = snapshotOf(ledgerOf(history.world));
    before?.(history);
    await history.expectRight(clean);
    await change(history, text);
    await history.expectRight(clean);
    expect(snapshotOf(ledgerOf(history.world))).toMatchObject(ledger);
  });

  it.each([
    ["a new process", async () => {}],
    ["a window that was open", (window) => window.rescan("force")],
  ])("an older backup replaces the history, and %s sees it first", async (_, look) => {
    const history = await History.begin();
    const [folder, backup] = [path.join(history.world.state, "usage"), scratchFolder()];
    fs.cpSync(folder, backup, { recursive: true });
    history.grow();
    await history.expectRight();
    const window = await history.world.watch();
    await window.rescan("force");
    remove(folder);
    fs.cpSync(backup, folder, { recursive: true });
    history.grow([history.codex]);
    await look(window);
    await history.expectRight();
  });

  it.each([
    ["the state folder is restored", (world) => world.state],
    ["usage/ is restored", (world) => path.join(world.state, "usage")],
    ["usage/ is replaced by another machine's", (world) => path.join(world.state, "usage"), true],
  ])("%s under an open window, which needs no rescan to see it", async (_, folderIn, isForeign = false) => {
    const history = new History();
    const [{ world }, other, backup] = [history, new World(), scratchFolder()];
    other.claude({ clock: NOON }).turn(5000);
    await Promise.all([world.list(), other.list()]);
    fs.cpSync(folderIn(isForeign ? other : world), backup, { recursive: true });
    history.grow();
    const window = await world.watch();
    await window.rescan("force");
    remove(folderIn(world));
    fs.cpSync(backup, folderIn(world), { recursive: true });
    const replies = (await history.cleanCount()).total.replies + Number(isForeign);
    await expect.poll(() => window.recheck().then(() => reportOf(window.engine).total.replies)).toBe(replies);
  });

  it.each([
    ["stops", (window) => window.stop()],
    [
      "is killed seconds later",
      (_, world, parts) => expect.poll(() => ledgerFiles(world).length).toBeGreaterThan(parts),
    ],
  ])("a window that has followed three turns %s, and the transcript is deleted", async (_, end) => {
    const world = new World();
    const session = world.claude().turn(1000);
    const window = await world.watch({}, { events: true });
    // The periodic check would save them too, but only after ten seconds.
    vi.spyOn(window, "recheck").mockResolvedValue();
    const parts = ledgerFiles(world).length;
    session.turn(2000).turn(3000).turn(4000);
    await expect.poll(() => window.session(session).turns).toBe(4);
    await end(window, world, parts);
    const later = new World();
    fs.cpSync(ledgerOf(world), ledgerOf(later), { recursive: true });
    expect((await spent(later)).total.replies).toBe(4);
  });

  it("`status` has shown a turn, and the transcript is deleted", async () => {
    const world = new World();
    const session = await world.claude().turn(1000).run();
    await world.cli("status");
    remove(session.file);
    expect((await spent(world)).total.replies).toBe(1);
  });

  it("a transcript is rewound and goes on", async () => {
    const { world, claude } = await History.begin();
    const kept = fs.readFileSync(claude.file);
    claude.turn(1000);
    const { total } = await spent(world);
    write(claude.file, kept);
    claude.turn(2000);
    expect((await spent(world)).total.tokens.output).toBe(total.tokens.output + 100);
  });

  it("two windows follow the same turns, and each is written once", async () => {
    const history = await History.begin();
    const windows = [await history.world.watch(), await history.world.watch()];
    const parts = ledgerFiles(history.world);
    history.grow([history.claude]);
    history.claude.subagent("a1").turn(500);
    for (const window of windows)
      for (const { index } of window.engine.roots) await index.list().then(() => index.follow(index.catalog.paths()));
    for (const window of windows) await window.rescan("force");
    const { rows } = await history.cleanCount();
    expect(windows.map(({ engine }) => reportOf(engine).rows)).toEqual([rows, rows]);
    expect(ledgerFiles(history.world)).toHaveLength(parts.length + 1);
  });
});

it("a turn adds one small part, and touches neither the others nor the totals", async () => {
  const history = await History.begin();
  const folder = path.join(history.world.state, "usage");
  await history.world.list();
  const before = snapshotOf(folder);
  history.grow([history.claude]);
  await history.world.list();
  const after = snapshotOf(folder);
  expect(after).toMatchObject(before);
  const added = Object.keys(after).filter((file) => !(file in before));
  expect(added.map((file) => isPart(file) && fs.statSync(file).size < 500)).toEqual([true]);
});

it("today's cost is found in saved totals, also when an old session goes on", async () => {
  const world = new World();
  const old = world.claude({ clock: Date.now() - 9 * DAY }).turn(7000);
  world.claude().prompt("Now").reply(0, costing(3));
  const costToday = async () => {
    const engine = world.engine();
    await engine.list("fresh");
    return engine.feature(Usage).costToday(Date.now())?.usd;
  };
  expect([await costToday(), await costToday()]).toEqual([3, 3]);
  old.at(undefined).prompt("Again").reply(0, costing(6));
  expect([await costToday(), await costToday()]).toEqual([9, 9]);
});

it("the ledger holds no conversation text, and is private", async () => {
  const { world } = await History.begin();
  for (const file of Object.keys(snapshotOf(path.join(world.state, "usage")))) {
    expect(fs.readFileSync(file, "latin1")).not.toMatch(/rate limiting|checkout|Done\./);
    if (process.platform !== "win32") expect(fs.statSync(file).mode & 0o077).toBe(0);
  }
});

describe("a disk", () => {
  it.each(["writeFile", "rename"])("that is full at the ledger's %s loses nothing", async (call) => {
    const history = await History.begin();
    const { world } = history;
    history.grow();
    const [ledger, { rows }] = [snapshotOf(ledgerOf(world)), await history.cleanCount()];
    const disk = failAt(promises, call, (file) => file.startsWith(ledgerOf(world)), "ENOSPC");
    const problem = expect.objectContaining({ message: expect.stringMatching(/usage history.*ENOSPC/) });
    expect(await spent(world)).toMatchObject({ rows, problems: expect.arrayContaining([problem]) });
    expect(snapshotOf(ledgerOf(world))).toEqual(ledger);
    disk.mockRestore();
    await history.expectRight();
  });

  it("that fills during a join loses no part", async () => {
    const history = await History.begin();
    await history.nearJoin();
    history.grow([history.claude]);
    let writes = 0;
    const isJoin = (file) => file.startsWith(ledgerOf(history.world)) && ++writes > 1;
    const disk = failAt(promises, "writeFile", isJoin, "ENOSPC");
    expect((await spent(history.world)).problems).toMatchObject([
      { message: expect.stringMatching(/Tidying.*ENOSPC/) },
    ]);
    disk.mockRestore();
    await history.expectRight();
    expect(ledgerFiles(history.world)).toHaveLength(1);
  });

  it("that cannot read a part says so, and does not take it for damaged", async () => {
    const history = await History.begin();
    remove(history.world.state, "usage", "cache");
    const [part] = ledgerFiles(history.world);
    const disk = failAt(promises, "readFile", (file) => file === part, "EIO");
    expect((await spent(history.world)).problems).toMatchObject([{ code: "unreadable", affectsFigures: true }]);
    disk.mockRestore();
    await history.expectRight();
  });
});

describe("a damaged part", () => {
  /** One part holds fifty sessions whose transcripts are gone. */
  async function fiftyDeleted() {
    const world = new World();
    for (let count = 0; count < 50; count++) world.claude({ clock: NOON }).turn(1000);
    await world.list();
    remove(world.claudeDir, "projects");
    const [part] = ledgerFiles(world);
    return { world, part, whole: fs.readFileSync(part) };
  }

  it("costs the one session that a flipped bit is in, loudly, until it is put back or deleted", async () => {
    const { world, part, whole } = await fiftyDeleted();
    const flipped = Buffer.from(whole);
    flipped[whole.length >> 1] ^= 4;
    const loss = { total: { replies: 49 }, problems: [{ path: part, affectsFigures: true }] };
    write(part, flipped);
    expect(await spent(world)).toMatchObject(loss);
    expect(await spent(world)).toMatchObject(loss);
    expect((await world.cli("doctor")).stdout).toContain("is damaged");
    remove(part);
    expect(await spent(world)).toMatchObject({ total: { replies: 49 }, problems: [] });
    write(part, whole);
    expect(await spent(world)).toMatchObject({ total: { replies: 50 }, problems: [] });
  });

  it("is whole again once a backup with the same size and time is put back", async () => {
    const { world, part, whole } = await fiftyDeleted();
    const put = (content) => fs.utimesSync(write(part, content), 1000, 1000);
    put(Buffer.from(whole).fill(0, whole.length >> 1, (whole.length >> 1) + 4));
    expect((await spent(world)).problems).toMatchObject([{ path: part }]);
    put(whole);
    expect(await spent(world)).toMatchObject({ total: { replies: 50 }, problems: [] });
  });

  it("that is only half copied in counts once it is whole", async () => {
    const { whole } = await fiftyDeleted();
    const world = new World();
    const copy = write(path.join(ledgerOf(world), "backup.part"), whole.subarray(0, whole.length >> 1));
    expect((await spent(world)).problems).toMatchObject([{ path: copy, affectsFigures: true }]);
    fs.appendFileSync(copy, whole.subarray(whole.length >> 1));
    expect(await spent(world)).toMatchObject({ total: { replies: 50 }, problems: [] });
  });

  it("has its transcripts that are still on disk counted again", async () => {
    const history = new History();
    await history.expectRight();
    ledgerFiles(history.world).forEach(damage);
    expect((await spent(history.world)).rows).toEqual((await history.cleanCount()).rows);
  });

  it("is made up for in a window that was open", async () => {
    const history = new History();
    const watch = await history.world.watch();
    await watch.rescan("force");
    ledgerFiles(history.world).forEach(damage);
    await watch.rescan("force");
    expect(reportOf(watch.engine).rows).toEqual((await history.cleanCount()).rows);
    expect(watch.status().problems).not.toEqual([]);
  });
});

describe("a join", () => {
  it("that takes a part from under a reader costs it nothing", async () => {
    const history = await History.begin();
    await history.nearJoin();
    history.grow([history.claude]);
    remove(history.world.state, "usage", "cache");
    const reader = history.world.engine().feature(Usage);
    const reading = pauseAt(promises, "readFile", isPart);
    reader.refresh();
    await reading.reached;
    await history.expectRight();
    expect(ledgerFiles(history.world)).toHaveLength(1);
    reading.resume();
    await reader.settle();
    expect(reportOf({ feature: () => reader }).rows).toEqual((await history.cleanCount()).rows);
  });

  it("cannot bring back what is forgotten meanwhile", async () => {
    const history = await History.begin();
    await history.nearJoin();
    history.grow([history.claude]);
    let writes = 0;
    const joining = pauseAt(promises, "writeFile", (file) => file.startsWith(ledgerOf(history.world)) && ++writes > 1);
    const listing = history.world.list();
    await joining.reached;
    await expect(history.world.engine().feature(Usage).forget()).rejects.toThrow("Try again");
    joining.resume();
    await listing;
    await history.expectRight();
  });
});

it("forgetting leaves nothing of a deleted session, in any file or window", async () => {
  const history = await History.begin();
  const { world, deleted } = history;
  const rows = (await history.cleanCount()).rows.filter(({ key }) => !key.endsWith(deleted.id));
  const [one, other] = [await world.watch(), await world.watch()];
  await one.engine.feature(Usage).forget();
  for (const window of [other, one]) await window.rescan("force");
  expect([one, other].map(({ engine }) => reportOf(engine).rows)).toEqual([rows, rows]);
  expect((await spent(world)).rows).toEqual(rows);
  const files = Object.keys(snapshotOf(path.join(world.state, "usage")));
  expect(files.filter((file) => fs.readFileSync(file).includes(deleted.id))).toEqual([]);
});

describe.skipIf(process.platform === "win32")("real processes", () => {
  /** Runs the CLI, which is killed just before its `step`-th change to the disk. Resolves to its JSON if it was not. */
  async function run(world, step, args, cli = CLI) {
    const env = { ...world.environment, FAULT_STEP: String(step), FAULT_SIGNAL: "SIGKILL" };
    const child = spawn(
      process.execPath,
      ["--require", path.resolve("test/faults/tripwire.cjs"), cli, ...args, "--json"],
      { env },
    );
    onTestFinished(() => void child.kill("SIGKILL"));
    const [output] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
    return output.length > 0 ? JSON.parse(Buffer.concat(output).toString()) : undefined;
  }

  /** Stands in for waiting out the locks of killed processes. */
  function expireLocks({ state }) {
    const then = new Date(Date.now() - 2 * STALE_MS);
    for (const name of fs.readdirSync(state, { recursive: true }))
      if (/(lock|takeover)$/.test(name)) fs.utimesSync(path.join(state, name), then, then);
  }

  it("that are killed at each step of a save and a join lose nothing", async () => {
    const history = await History.begin();
    const { world } = history;
    await history.nearJoin();
    history.grow([history.claude]);
    const [clean, start] = [await history.cleanCount(), scratchFolder()];
    fs.cpSync(world.state, start, { recursive: true, preserveTimestamps: true });
    let [step, hasFinished] = [0, false];
    while (!hasFinished) {
      remove(world.state);
      fs.cpSync(start, world.state, { recursive: true, preserveTimestamps: true });
      hasFinished = (await run(world, ++step, ["usage"])) !== undefined;
      expireLocks(world);
      await history.expectRight(clean);
    }
    expect(step).toBeGreaterThan(20);
  });

  it("eight at once, some of them killed, each get the clean count", async () => {
    const history = await History.begin();
    const { world } = history;
    await history.nearJoin();
    const rounds = fc.sample(fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 8, maxLength: 8 }), 3 * SOAK);
    for (const steps of rounds) {
      history.grow();
      forkOf(world, history.claude).turn(900);
      const { total } = await history.cleanCount();
      const results = await Promise.all(steps.map((step, index) => run(world, index < 2 ? 0 : step, ["usage"])));
      for (const result of results.filter(Boolean)) expect(result).toMatchObject({ total, problems: [] });
      expireLocks(world);
      await history.expectRight();
    }
  });

  it("of two releases, each with its own index and totals, share one ledger", async () => {
    const history = await History.begin();
    const { world } = history;
    const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
    const dist = scratchFolder();
    fs.cpSync("dist", dist, { recursive: true, filter: (file) => !file.endsWith(".map") });
    const code = fs.readFileSync(CLI, "utf8");
    const later = write(
      path.join(dist, "cli.js"),
      code.replaceAll(`"${version}"`, '"99.0.0"').replace("`index.v${", "`index.v9${"),
    );
    const unknown = write(path.join(world.state, "usage", "ledger.v3", "later.part"), "from the future");

    for (const clis of [[later], [CLI], [later, CLI]]) {
      history.grow();
      const { total } = await history.cleanCount();
      for (const result of await Promise.all(clis.map((cli) => run(world, 0, ["usage"], cli))))
        expect(result).toMatchObject({ total, problems: [] });
    }
    await history.expectRight();
    expect(fs.readdirSync(world.rootState).filter((name) => name.endsWith(".head"))).toHaveLength(2);
    expect(fs.readdirSync(path.join(world.state, "usage", "cache")).filter((name) => !name.includes("."))).toHaveLength(
      2,
    );
    expect(fs.readFileSync(unknown, "utf8")).toBe("from the future");
  });
});
