// Random histories, against a count that the test keeps for itself. `SEED=7` picks other ones.
import fs from "node:fs";
import promises from "node:fs/promises";
import path from "node:path";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { tokenSum } from "../../src/features/usage/types";
import { Usage } from "../../src/features/usage/usage";
import { DAY, HOUR, MINUTE } from "../../src/model/time";
import { write } from "../builders/files.mjs";
import { SOAK } from "../support/faults";
import { failure } from "../support/pause";
import { scratchFolder, stepClock, World } from "../support/world";
import { forkOf, ledgerOf, NOON, spent } from "../unit/usage/spending";

/** What each builder bills beyond the tokens that a turn is given. */
const EXTRA_TOKENS = { claude: 100, codex: 0, gemini: 100, opencode: 0, copilot: 0, pi: 0, qwen: 100 };

const remove = (...names) => fs.rmSync(path.join(...names), { recursive: true, force: true });
const copy = (from, to) => fs.existsSync(from) && fs.cpSync(from, to, { recursive: true });

/** One agent's sessions, and which of their replies must be counted in the end. */
class Life {
  world = new World();
  sessions = [];
  /** The replies that the ledger has been given. */
  counted = new Set();
  backup;
  window;
  #made = 0;

  constructor(agent) {
    this.agent = agent;
    // There is one turn every seven hours, so that they fall on many days.
    this.nextTime = () => NOON + 7 * HOUR * this.#made++;
  }

  get onDisk() {
    return this.sessions.flatMap(({ replies }) => replies);
  }

  pick(index) {
    return this.sessions[index % this.sessions.length] ?? this.begin();
  }

  begin(world = this.world) {
    const options = { clock: this.nextTime() };
    const log = this.agent === "opencode" ? world.openCode().session(options) : world[this.agent](options);
    const session = { log, replies: [], sizes: [] };
    if (world === this.world) this.sessions.push(session);
    return this.append(session);
  }

  append(session) {
    const [{ log }, at] = [session, this.nextTime()];
    const tokens = 2000 + this.#made;
    session.sizes.push(log.messages?.length ?? (fs.existsSync(log.file) ? fs.statSync(log.file).size : 0));
    log.at(at).turn(tokens);
    session.replies.push({ at, tokens: tokens + EXTRA_TOKENS[this.agent] });
    return session;
  }

  rewind({ log, replies, sizes }) {
    if (sizes.length < 2) return;
    replies.pop();
    if (log.messages) return void log.deleteFrom(sizes.pop() + 1);
    fs.truncateSync(log.file, sizes.pop());
    // What a builder remembers for a fork must be cut back too.
    const kept = fs.readFileSync(log.file, "utf8");
    for (const list of [log.entries, log.rows])
      while (list && !kept.includes(list.at(-1).id ?? list.at(-1).uuid)) list.pop();
  }

  rewrite({ log }) {
    if (log.messages) return log.database.checkpoint();
    fs.renameSync(write(`${log.file}.tmp`, fs.readFileSync(log.file)), log.file);
  }

  fork({ log, replies }) {
    const fork = this.agent === "claude" ? forkOf(this.world, log) : log.fork?.({ clock: this.nextTime() });
    if (fork) this.sessions.push({ log: fork, replies: [...replies], sizes: [] });
  }

  delete(session) {
    if (session.log.messages) session.log.delete();
    else remove(session.log.file);
    this.sessions = this.sessions.filter((other) => other !== session);
  }

  async count() {
    await this.world.list();
    for (const reply of this.onDisk) this.counted.add(reply);
  }

  /** Every change to the disk from the `step`-th on fails, as if the process had been killed. A new one follows it. */
  async kill(step) {
    await this.closeWindow();
    let steps = 0;
    const spies = ["mkdir", "rm", "writeFile", "rename"].map((name) => {
      const original = promises[name];
      return vi
        .spyOn(promises, name)
        .mockImplementation((...args) => (++steps >= step ? Promise.reject(failure("EIO")) : original(...args)));
    });
    await this.world.list();
    for (const spy of spies) spy.mockRestore();
    await this.count();
  }

  async follow() {
    this.window ??= await this.world.watch();
    await this.window.rescan("force");
    for (const reply of this.onDisk) this.counted.add(reply);
  }

  async closeWindow() {
    await this.window?.stop();
    await this.window?.engine.feature(Usage).settle();
    this.window = undefined;
  }

  takeBackup(part) {
    const [folder, saved] = [path.join(this.world.state, part), scratchFolder()];
    copy(folder, saved);
    this.backup = { folder, saved, counted: new Set(this.counted) };
  }

  restore() {
    if (!this.backup) return;
    remove(this.backup.folder);
    copy(this.backup.saved, this.backup.folder);
    this.counted = new Set(this.backup.counted);
  }

  /** Copies in the parts of another machine. */
  async merge() {
    const other = new World();
    const { replies } = this.begin(other);
    await other.list();
    copy(ledgerOf(other), ledgerOf(this.world));
    for (const reply of replies) this.counted.add(reply);
  }

  expected() {
    const days = {};
    for (const { at, tokens } of new Set([...this.counted, ...this.onDisk])) {
      const day = new Date(at).toISOString().slice(0, 10);
      days[day] = { replies: (days[day]?.replies ?? 0) + 1, tokens: (days[day]?.tokens ?? 0) + tokens };
    }
    return days;
  }
}

const STEPS = {
  begin: (life) => life.begin(),
  append: (life, number) => life.append(life.pick(number)),
  /** Enough saves for a join. */
  async work(life, number) {
    for (let turn = 0; turn < 6; turn++) {
      life.append(life.pick(number + turn));
      await life.count();
    }
  },
  rewind: (life, number) => life.rewind(life.pick(number)),
  rewrite: (life, number) => life.rewrite(life.pick(number)),
  fork: (life, number) => life.fork(life.pick(number)),
  delete: (life, number) => life.delete(life.pick(number)),
  count: (life) => life.count(),
  follow: (life) => life.follow(),
  kill: (life, number) => life.kill(1 + number),
  wrongClock: (_, number) => stepClock(NOON + (number - 10) * DAY - 17 * MINUTE - Date.now()),
  backup: (life, number) => life.takeBackup(number % 2 ? "usage" : ""),
  restore: (life) => life.restore(),
  merge: (life) => life.merge(),
  deleteCache: (life, number) => remove(life.world.state, number % 2 ? "roots" : "usage/cache"),
};

const history = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(24)), {
  minLength: 10,
  maxLength: 30,
});

it.each(Object.keys(EXTRA_TOKENS))("any history of %s ends equal to an independent count", async (agent) => {
  await fc.assert(
    fc.asyncProperty(history, async (steps) => {
      const life = new Life(agent);
      try {
        for (const [step, number] of steps) await STEPS[step](life, number);
        await life.closeWindow();
        for (const lost of ["nothing", "usage/cache"]) {
          remove(life.world.state, lost);
          const { rows } = await spent(life.world, "day");
          const found = rows.map(({ key, replies, tokens }) => [key, { replies, tokens: tokenSum(tokens) }]);
          expect(Object.fromEntries(found)).toEqual(life.expected());
        }
      } finally {
        await life.closeWindow();
        vi.useRealTimers();
      }
    }),
    { numRuns: 8 * SOAK, endOnFailure: true },
  );
});
