import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { Engine } from "../../src/engine/engine";
import { scratchFolder, snapshotOf, World } from "./world";

export const SOAK = Number(process.env.SOAK ?? 1);

export function threeAgents() {
  const world = new World();
  const clock = Date.parse("2026-03-04T12:00:00Z");
  const claude = world.claude({ clock }).turn(10_000, "Café").toolResult().title("Title").turn(30_000);
  const codex = world.codex({ clock }).turn(40_000).prompt("More").count(50_000);
  const gemini = world.gemini({ clock }).turn(100_000);
  return { world, claude, codex, gemini, files: [claude, codex, gemini].map(({ file }) => file) };
}

export const agentFiles = (world) =>
  [".claude", ".codex", ".gemini"].map((name) => snapshotOf(path.join(world.home, name)));

/** What a first look finds, with no index. What the user has seen and spent is not in the transcripts, and is kept. */
export function cleanRead(world) {
  const stateDir = scratchFolder();
  for (const kept of ["seen", "usage"].filter((name) => fs.existsSync(path.join(world.state, name))))
    fs.cpSync(path.join(world.state, kept), path.join(stateDir, kept), { recursive: true });
  return new Engine({ ...world.host, stateDir }, { settings: {}, discover: true, agentVariables: {} }).list("fresh");
}

/** The next listing equals a clean read, has no complaint, and changes no agent's file. */
export async function expectCleanFigures(world) {
  const before = agentFiles(world);
  expect(await world.list()).toEqual({ sessions: await cleanRead(world), problems: [] });
  expect(agentFiles(world)).toEqual(before);
}
