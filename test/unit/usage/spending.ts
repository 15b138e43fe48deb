import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { RowPacker } from "../../../src/features/usage/ledger/batch";
import { Reporter } from "../../../src/features/usage/report";
import { tokenSum } from "../../../src/features/usage/types";
import { Usage } from "../../../src/features/usage/usage";
import { usageOf } from "../../builders/claude.mjs";

export const NOON = Date.parse("2026-03-04T12:00:00Z");

/** A reply's options, for exactly these counts. */
export const billed = (counts) => ({ usage: usageOf(0, { output_tokens: 0, ...counts }) });

/** A reply's options, for a cost at Sonnet's $3 per million tokens of input. */
export const costing = (usd) => billed({ input_tokens: (usd * 1e6) / 3 });

export const reportOf = (engine, by = "session", scope = {}) =>
  new Reporter(engine.feature(Usage).priced, scope.timezone ?? "UTC").report(by, scope, () => null);

/** What a new process finds, after it has read what is new. */
export async function spent(world, by = "session", { settings = {}, ...scope } = {}) {
  const engine = world.engine(settings);
  await engine.list("fresh");
  await engine.feature(Usage).readAll();
  return { ...reportOf(engine, by, scope), problems: engine.problems() };
}

/** Tokens by session id. */
export async function tokensBySession(world) {
  const { rows, problems } = await spent(world);
  expect(problems).toEqual([]);
  return Object.fromEntries(rows.map(({ key, tokens }) => [key.replace(/^\w+:/, ""), tokenSum(tokens)]));
}

export const ledgerOf = (world) => path.join(world.state, "usage", "ledger.v2");

export const ledgerFiles = (world, suffix = ".part") =>
  fs
    .readdirSync(ledgerOf(world))
    .filter((name) => name.endsWith(suffix))
    .sort()
    .map((name) => path.join(ledgerOf(world), name));

export const rowsIn = ({ file }) => fs.readFileSync(file, "utf8").trim().split("\n").map(JSON.parse);

/** As Claude Code's `--fork-session` does. */
export const forkOf = (world, session, marks = { requestSessionId: session.id }, options = {}) => {
  const fork = world.claude({ clock: session.clock, ...options });
  return fork.append(...rowsIn(session).map((row) => ({ ...row, sessionId: fork.id, ...marks })));
};

const NO_USAGE = {
  flags: 0,
  input: 0,
  cacheRead: 0,
  cacheWrite: 0,
  output: 0,
  hourCacheWrite: 0,
  expiredCacheWrite: 0,
};

/** Ledger rows in their stored form. A field that a row leaves out is zero. */
export function packed(rows) {
  const packer = new RowPacker();
  for (const row of rows) packer.add({ ...NO_USAGE, webSearches: 0, ownCost: 0, formerId: 0, ...row });
  return packer.finish();
}
