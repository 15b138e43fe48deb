// Finds the sessions that changed a file, by a scan like the search's.
import type { Engine } from "../../engine/engine";
import { splitTranscript } from "../../model/embedded";
import type { Position, SessionEvent } from "../../model/events";
import { mainKeyOf, withSubagents } from "../../model/session-key";
import { isoTimeOrNull } from "../../model/time";
import { isGone, unreadable } from "../../system/errors";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import { EventFollower } from "../../transcripts/event-follower";
import { SearchPattern } from "../search/pattern";
import { problemsOfListing, type SearchOptions, type Target, targetsIn } from "../search/search";
import { scanMatching } from "../search/transcript";
import { namesOf, type OnDisk, onDisk, RealPaths } from "./disk";
import { type DoneUse, isUnrecordedCreation, TranscriptOutcomes } from "./outcomes";
import type { ChangeAction, Touch, Touches } from "./types";

type Found = Pick<DoneUse, "path" | "at" | "line"> & { action: ChangeAction; subagentId: string | undefined };

/** Keeps no text. */
class TouchesReducer {
  readonly found: Found[] = [];
  readonly #outcomes = new TranscriptOutcomes((use, subagentId) => {
    const { path, action, recorded, movedFrom, at, line } = use;
    const isNew = recorded?.before === null || movedFrom !== undefined || isUnrecordedCreation(use, this.createdAt);
    const done = action === "delete" ? "deleted" : isNew ? "added" : "modified";
    if (action !== "read") this.found.push({ path, action: done, at, line, subagentId });
  });

  /** `createdAt` is that of the file that is looked for. */
  constructor(private readonly createdAt: number | undefined) {}

  add(event: SessionEvent, position: Position): void {
    this.#outcomes.add(event, position);
  }
}

export class TouchedScan {
  readonly result: Touches = { touches: [], problems: [], isDone: false };
  readonly #paths = new RealPaths();
  readonly #stopping = new AbortController();
  #onDisk: OnDisk | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly file: string,
    private readonly options: Omit<SearchOptions, "onChange"> = {},
  ) {}

  async run(): Promise<Touches> {
    const { result, engine } = this;
    const real = await this.#paths.of(this.file);
    const patterns = (await namesOf(this.file, this.#paths)).map((name) => new SearchPattern(name));
    const read = new Set(this.options.ruledOut);
    for (const target of targetsIn(engine)) {
      const { file } = splitTranscript(target.unit);
      if (this.#stopping.signal.aborted) break;
      if (read.has(file)) continue;
      read.add(file);
      await this.#read({ ...target, unit: file }, real, patterns).catch((error) => {
        if (!this.#stopping.signal.aborted && !isGone(error)) result.problems.push(unreadable(file, error));
      });
    }
    result.problems.push(...problemsOfListing(engine));
    result.isDone = true;
    return result;
  }

  stop(): void {
    this.#stopping.abort();
  }

  /** A result need not name its file, so a transcript with a call that does is read again, whole. */
  async #read(target: Target, real: string, patterns: SearchPattern[]): Promise<void> {
    const { transcripts, unit, session } = target;
    const isOurs = async (spelled: string) => (await this.#paths.of(spelled, session.cwd)) === real;
    const named = new Set<string>();
    const noteNames = (outer: SessionEvent) => {
      const event = outer.type === "embedded" ? outer.event : outer;
      const uses = (event.type === "toolCall" || event.type === "toolResult" ? event.files : undefined) ?? [];
      for (const use of uses) if (use.action !== "read") named.add(use.path);
    };
    await withWatchdog(NO_PROGRESS_MS, async ({ signal, onProgress }) => {
      const options = {
        signal: AbortSignal.any([signal, this.#stopping.signal]),
        onProgress,
        mayBlock: this.options.mayBlock,
      };
      for (const pattern of patterns) await scanMatching(transcripts, unit, pattern, options, () => noteNames);
    });
    if (!(await Promise.all([...named].map(isOurs))).includes(true)) return;
    this.#onDisk ??= await onDisk(real);
    const { createdAt } = this.#onDisk;
    const { found } = await new EventFollower(transcripts, unit, () => new TouchesReducer(createdAt)).read();
    for (const each of found) if (await isOurs(each.path)) this.#note(target, each);
  }

  #note({ session, unit, isEarlier }: Target, { action, at, line, subagentId }: Found): void {
    const key = mainKeyOf(session.key);
    const family = withSubagents(this.engine.table.find(key) ?? session);
    const isAuthor = (member: Target["session"]) =>
      subagentId === undefined ? this.engine.sourceOf(member)?.unit === unit : member.id === subagentId;
    const place = {
      key: (family.find(isAuthor) ?? session).key,
      line,
      earlierTranscript: isEarlier ? unit : undefined,
    };
    const touch: Touch = { key, action, at: isoTimeOrNull(at), place };
    const { touches } = this.result;
    const known = touches.find((other) => other.key === key);
    if (!known) touches.push(touch);
    else if ((touch.at ?? "") >= (known.at ?? ""))
      Object.assign(known, touch, known.action === "added" && action === "modified" && { action: "added" });
  }
}
