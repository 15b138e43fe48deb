// An agent that has moved on to a format that we do not read.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { DAY, HOUR } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { World } from "../../support/world";

const NEW_FORMAT = [
  { kind: "said", by: { role: "user" }, words: "Go on" },
  { kind: "said", by: { role: "assistant" }, words: "Done", spent: { input_tokens: 90_000 } },
];
const AGENTS = ["claude", "codex", "gemini", "copilot", "pi", "qwen"];
const loud = ({ problems }) => problems.filter(({ affectsFigures }) => affectsFigures);

function age(file, ms) {
  const then = new Date(Date.now() - ms);
  fs.utimesSync(file, then, then);
}

describe.each(AGENTS)("%s", (agent) => {
  it("that goes on in records that we do not know marks the figure, and is a problem while that is fresh", async () => {
    const world = new World();
    const session = world[agent]({ clock: Date.now() - HOUR })
      .turn(9000)
      .append(...NEW_FORMAT);
    const listing = await world.list();
    expect(listing.sessions).toMatchObject([{ context: { estimate: true } }]);
    expect(loud(listing)).toMatchObject([{ path: session.file, message: expect.stringContaining("Format drift") }]);
    expect(loud(await world.list({}, "live"))).toHaveLength(1);
    age(session.file, 10 * DAY);
    expect(loud(await world.list())).toEqual([]);
  });

  it("that begins a transcript of nothing but such records is a problem", async () => {
    const world = new World();
    const { file } = world[agent]().turn(9000);
    write(file, NEW_FORMAT.map((record) => `${JSON.stringify(record)}\n`).join(""));
    expect(loud(await world.list())).toMatchObject([{ path: file }]);
  });

  it("that writes another type of file in place of its transcripts is a problem, until it writes one again", async () => {
    const world = new World();
    const session = world[agent]({ clock: Date.now() - HOUR }).turn(9000);
    age(session.file, HOUR);
    fs.copyFileSync(session.file, `${session.file}.bak`);
    expect(loud(await world.list())).toEqual([]);
    const moved = write(session.file.replace(/jsonl$/, "db"), Buffer.alloc(4096));
    expect(loud(await world.list())).toMatchObject([{ path: moved }]);
    session.at(undefined).turn(10_000);
    expect(loud(await world.list())).toEqual([]);
  });
});

it.each(["claude", "codex"])(
  "%s's log of prompts shows that its transcripts have moved to another folder",
  async (agent) => {
    const world = new World();
    const session = world[agent]({ clock: Date.now() - HOUR }).turn(9000);
    const log = write(path.join(world.dirs[agent], "history.jsonl"), "{}\n".repeat(200));
    expect(loud(await world.list())).toEqual([]);
    age(session.file, HOUR);
    for (const mode of ["fresh", "live"]) expect(loud(await world.list({}, mode))).toMatchObject([{ path: log }]);
  },
);

it("a damaged last line marks its session, and puts every figure in doubt only while that session is live", async () => {
  const world = new World();
  const session = await world.claude().turn(9000).raw('{"type":"assistant","mess\n').run();
  const watch = await world.watch();
  expect(watch.status().problems).toMatchObject([{ path: session.file, affectsFigures: true }]);
  await session.exit();
  await watch.recheck();
  expect(watch.session(session).context.estimate).toBe(true);
  expect(watch.status().problems).toMatchObject([{ path: session.file, affectsFigures: false }]);
});
