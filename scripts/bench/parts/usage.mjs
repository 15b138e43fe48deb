// `usage --json` on a heavy user's history beside ccusage, and the ledger after a year of such use.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { build } from "esbuild";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { compare, report, reportRatio, run } from "../measure.mjs";

const YEAR = { replies: 3e6, ms: 365 * 24 * 3600_000 };

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .map((name) => ({ name, stat: fs.statSync(path.join(folder, name)) }))
    .filter(({ stat }) => stat.isFile());
const bytesIn = (files) => files.reduce((sum, { stat }) => sum + stat.size, 0);

async function ledgerCode(scratch) {
  const outfile = path.join(scratch, "ledger.cjs");
  const contents = ["hash-id", "ledger", "part", "rows"]
    .map((name) => `export * from "./src/usage/${name}";`)
    .join("\n");
  await build({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", outfile });
  return createRequire(import.meta.url)(outfile);
}

/** Repeats a ledger under other ids and at earlier times. Returns how many times. */
async function writeYear(scratch, from, to, home, replies) {
  const { Ledger, decodeBatches, encodeBatches, hashId, AT, ID, ROW_WIDTH } = await ledgerCode(scratch);
  const [source, target] = [from, to].map((state) => new Ledger(path.join(state, "usage")));
  await Promise.all([source.list(), target.mark()]);
  const body = Buffer.concat(await Promise.all(source.parts.map((part) => source.read(part))));
  const copies = Math.ceil(YEAR.replies / replies);
  for (let copy = 0; copy < copies; copy++) {
    const rename = (id) => id && `${String(copy).padStart(2, "0")}${id.slice(2)}`;
    const batches = [...decodeBatches(body)].map(({ owner, kinds, rows }) => {
      for (let row = 0; row < rows.length; row += ROW_WIDTH) {
        rows[row + ID] = hashId(String(copy), String(rows[row + ID]));
        rows[row + AT] -= Math.round(((copies - 1 - copy) * YEAR.ms) / copies);
      }
      return {
        owner: { ...owner, homes: [home], id: rename(owner.id), parentId: rename(owner.parentId) },
        kinds,
        rows,
      };
    });
    await target.append(encodeBatches(batches));
  }
  return copies;
}

async function measureYear(scratch, usage, historyState, replies) {
  const [state, home] = [path.join(scratch, "year-state"), path.join(scratch, "year-home")];
  const session = new ClaudeSession(home).turn(20_000);
  const copies = await writeYear(scratch, historyState, state, fs.realpathSync(home), replies);
  const folder = path.join(state, "usage");
  let turns = 1;
  async function open() {
    const result = await usage(home, state);
    assert.equal(result.json.total.replies, copies * replies + turns);
    return result;
  }
  const { recounted, opened } = await compare(
    {
      recounted() {
        fs.rmSync(path.join(folder, "cache"), { recursive: true, force: true });
        return open();
      },
      opened: open,
    },
    3,
  );
  const before = filesIn(folder);
  const ledger = before.filter(({ name }) => name.startsWith("ledger"));
  const detail = `${copies * replies} replies; ${Math.round(bytesIn(ledger) / 1e6)} MB without the cache`;
  report("A year's ledger, size", bytesIn(before) / 1e6, " MB", 100, detail);
  report("A year's ledger, usage --json", opened.ms, " ms", 1000, `${Math.round(opened.mb)} MB`);
  report("The same with its cache deleted", recounted.ms, " ms", undefined, `${Math.round(recounted.mb)} MB`);

  session.turn(21_000);
  turns++;
  await open();
  const isOld = ({ name, stat }) => before.some((old) => old.name === name && old.stat.mtimeMs === stat.mtimeMs);
  report("Written to it for one turn", bytesIn(filesIn(folder).filter((file) => !isOld(file))), " B", 1000);
}

export async function measure({ scratch, history, peer }) {
  const state = path.join(scratch, "usage-state");
  const usage = (home, stateDir) =>
    run(scratch, [process.execPath, "dist/cli.js", "usage", "--json", "--claude-dir", home, "--state-dir", stateDir]);
  let expected;
  let total;
  async function ours() {
    const result = await usage(history(), state);
    const { rows, problems } = result.json;
    const days = rows.map(({ key, tokens }) => [key, tokens.input, tokens.cacheRead, tokens.cacheWrite, tokens.output]);
    const theirs = expected.daily.map((day) => [
      day.date,
      day.inputTokens,
      day.cacheReadTokens,
      day.cacheCreationTokens,
      day.outputTokens,
    ]);
    assert.deepEqual([days, problems], [theirs, []]);
    total = result.json.total;
    return result;
  }
  const { theirs, cold, warm } = await compare({
    async theirs() {
      const result = await peer(["claude", "daily"], { CLAUDE_CONFIG_DIR: history() });
      expected = result.json;
      return result;
    },
    cold() {
      fs.rmSync(state, { recursive: true, force: true });
      return ours();
    },
    warm: ours,
  });
  const difference = Number((100 * Math.abs(total.usd / expected.totals.totalCost - 1)).toFixed(6));
  report("Usage, difference in dollars", difference, "%", 0.1, `$${total.usd.toFixed(2)}; each day's tokens are equal`);
  reportRatio("Cold usage, time", cold, theirs, "ms", 0.8);
  reportRatio("Cold usage, peak memory", cold, theirs, "mb", 0.5);
  reportRatio("Warm usage, time", warm, theirs, "ms", 0.25);
  await measureYear(scratch, usage, state, total.replies);
}
