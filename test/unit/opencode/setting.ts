import path from "node:path";
import { onTestFinished } from "vitest";
import { opencode } from "../../../src/agents/opencode";
import { Transcripts } from "../../../src/transcripts/transcripts";
import { OpenCodeDatabase, providersWith, writeCatalogue } from "../../builders/opencode.mjs";
import { freshDatabase, OpenCode2Session, storeCatalogue } from "../../builders/opencode2.mjs";
import { readEvents, World } from "../../support/world";

export const LONG_AGO = Date.parse("2026-03-04T12:00:00Z");

/** A scratch home with an empty OpenCode database, whose model `large` has a window of 200k. */
export function withOpenCode(options = {}, create = (dir) => new OpenCodeDatabase(dir, options)) {
  const world = new World();
  const dir = path.join(world.home, ".local", "share", "opencode");
  const database = create(dir);
  const transcripts = new Transcripts(opencode, dir);
  writeCatalogue(world.home, { large: { context: 200_000, output: 64_000 } });

  async function hold(cwd?) {
    const holder = await database.hold(cwd);
    onTestFinished(holder.end);
    return holder;
  }

  /** The events of one read, each with its line. */
  async function read({ unit }, options = {}) {
    const found = {};
    const bookmark = await readEvents(transcripts, unit, options, (start) => {
      Object.assign(found, { start, events: [] });
      return (event, { line }) => found.events.push({ ...event, line });
    });
    return { ...found, bookmark, of: (...types) => found.events.filter(({ type }) => types.includes(type)) };
  }

  return { world, dir, database, transcripts, hold, read };
}

/** The same with a fresh database of version 2, whose own catalogue gives `large` a window of 400k. */
export function withOpenCode2() {
  const setting = withOpenCode({}, freshDatabase);
  storeCatalogue(setting.database, providersWith({ large: { context: 400_000, output: 64_000 } }));
  return { ...setting, begin: (options?) => new OpenCode2Session(setting.database, options) };
}
