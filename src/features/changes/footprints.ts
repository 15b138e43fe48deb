// Keeps the footprints of the live sessions current. They are also saved, as a cache, so that a command or a new window
// reads only what has been added to a transcript since.
import fs from "node:fs/promises";
import path from "node:path";
import type { Engine } from "../../engine/engine";
import { splitTranscript } from "../../model/embedded";
import type { Session } from "../../model/session";
import { withSubagents } from "../../model/session-key";
import { DAY } from "../../model/time";
import { shortHash } from "../../system/checksum";
import { ifGone } from "../../system/errors";
import { removeOldFiles } from "../../system/old-files";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { writeWhole } from "../../system/write-whole";
import { recordIn } from "../../transcripts/json-record";
import type { Bookmark, Transcripts } from "../../transcripts/transcripts";
import { emptyFootprint, type Footprint, FootprintReducer, footprintSchema } from "./footprint";

const FIRST_LOOK_BYTES = 32 * 1024;
const KEEP_MS = 7 * DAY;

interface Followed {
  footprint: Footprint;
  isUnsaved: boolean;
  /** A subagent that has not changed is the same object as before, and a session can have thousands. */
  current: WeakSet<Session>;
  /** By transcript, for those that this process has read and that may still grow. */
  readers: Map<string, { reducer: FootprintReducer; bookmark: Bookmark }>;
}

export class Footprints {
  readonly #folder: string;
  readonly #schema = footprintSchema();
  readonly #byKey = new Map<string, Followed>();
  #hasRemovedOld = false;

  constructor(stateDir: string) {
    this.#folder = path.join(stateDir, "footprints.v1");
  }

  keepOnly(keys: Set<string>): void {
    for (const key of this.#byKey.keys()) if (!keys.has(key)) this.#byKey.delete(key);
  }

  async of(engine: Engine, session: Session): Promise<Footprint> {
    const followed = this.#byKey.get(session.key) ?? (await this.#load(session.key));
    this.#byKey.set(session.key, followed);
    const { footprint } = followed;
    for (const member of withSubagents(session).filter((each) => !followed.current.has(each))) {
      const { transcripts, catalog, unit = "" } = engine.sourceOf(member) ?? {};
      const [version, cwd] = [catalog?.get(unit)?.bookmark?.cursor.version, member.cwd ?? session.cwd];
      // A subagent that is recorded in its parent's transcript is read with that.
      if (!transcripts || !version || !cwd || splitTranscript(unit).subagentId !== undefined) continue;
      if (footprint.read[unit]?.version !== version) {
        const newReducer = () => new FootprintReducer(footprint, cwd, member === session);
        footprint.read[unit] = { version, until: await readOn(followed, transcripts, unit, newReducer) };
        followed.isUnsaved = true;
      }
      if (member === session || member.activity === "working") continue;
      followed.readers.delete(unit);
      followed.current.add(member);
    }
    return footprint;
  }

  async save(): Promise<void> {
    for (const [key, followed] of this.#byKey) {
      if (!followed.isUnsaved) continue;
      await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
      const text = JSON.stringify(followed.footprint);
      followed.isUnsaved = false;
      await writeWhole(this.#fileOf(key), text);
      if (!this.#hasRemovedOld) await removeOldFiles(this.#folder, KEEP_MS);
      this.#hasRemovedOld = true;
    }
  }

  #fileOf(key: string): string {
    return path.join(this.#folder, `${shortHash(key)}.json`);
  }

  /** One that is damaged is made again from the transcripts. */
  async #load(key: string): Promise<Followed> {
    const bytes = await fs.readFile(this.#fileOf(key)).catch(ifGone);
    const saved = bytes && this.#schema.safeParse(recordIn(bytes)).data;
    return { footprint: saved ?? emptyFootprint(), isUnsaved: false, current: new WeakSet(), readers: new Map() };
  }
}

/** Reads on from the last read of this process, else from before the last that was saved. Returns the new `until`. */
async function readOn(followed: Followed, transcripts: Transcripts, unit: string, newReducer: () => FootprintReducer) {
  const readUntil = followed.footprint.read[unit]?.until;
  let { reducer = newReducer(), bookmark: from } = followed.readers.get(unit) ?? {};
  // If this read fails halfway, the reducer is ahead of the bookmark.
  followed.readers.delete(unit);
  for (let bytes = from || readUntil === undefined ? Number.MAX_SAFE_INTEGER : FIRST_LOOK_BYTES; ; bytes *= 4) {
    let isFromMiddle = false;
    const bookmark = await withWatchdog(NO_PROGRESS_MS, (control) =>
      transcripts.tail(unit, bytes, { ...control, needs: "text", from }, (start) => {
        isFromMiddle = start === "middle";
        if (start !== "cursor") reducer = newReducer();
        return (event, position) => reducer.add(event, position);
      }),
    );
    from = undefined;
    if (isFromMiddle && (reducer.firstAt ?? Infinity) >= (readUntil ?? 0)) continue;
    followed.readers.set(unit, { reducer, bookmark });
    return reducer.until;
  }
}
