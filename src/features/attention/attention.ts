import { setImmediate as nextTask } from "node:timers/promises";
import type { Feature, FeatureContext, FeatureRoot, RootFeature } from "../../engine/feature";
import type { Session } from "../../model/session";
import { HOUR, latest, parseTime } from "../../model/time";
import { Endings, NEWS_MS } from "./endings";
import { AttentionReader } from "./reader";
import { SeenMarks } from "./seen-marks";
import type { SeenUntil } from "./types";

const RECORDING = "Recording which sessions were seen";

/** Tells what each session is doing, and whether it needs the user. */
export class Attention implements Feature {
  readonly #seen: SeenMarks;
  readonly #endings: Endings;
  #loading: Promise<void> | undefined;
  #tidiedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly context: FeatureContext) {
    this.#seen = new SeenMarks(context.stateDir);
    this.#endings = new Endings(context.stateDir);
  }

  get hasUnsaved(): boolean {
    return this.#seen.hasUnsaved || this.#endings.hasUnsaved;
  }

  newsSince(): number {
    return Math.max(this.#endings.firstRunAt, Date.now() - NEWS_MS);
  }

  openRoot({ index, report }: FeatureRoot): RootFeature {
    const reader = new AttentionReader(index, this.#seen, this.#endings, report);
    return {
      watchedFolders: [this.#seen.folder],
      refresh: () => this.load(),
      takeChanged: () => reader.takeChanged(),
      complete: (session, reading, moment) => reader.add(session, reading, moment),
      forget: (key) => {
        reader.forget(key);
        this.#endings.forget(key);
      },
    };
  }

  async save(): Promise<void> {
    if (!this.hasUnsaved) return;
    await this.context.steps.attempt(RECORDING, () => Promise.all([this.#seen.save(), this.#endings.save()]));
  }

  /** The first call on a machine also records the first run. Until then, whatever has ended counts as seen. */
  async tidy(): Promise<void> {
    if (performance.now() - this.#tidiedAt < HOUR) return this.save();
    this.#tidiedAt = performance.now();
    await this.context.steps.attempt(RECORDING, () => Promise.all([this.#seen.tidy(), this.#endings.tidy()]));
  }

  /** Clears what these sessions need of the user, for every window and the CLI. A wait is dismissed. */
  async markSeen(sessions: Session[]): Promise<void> {
    for (const { key, attention, lastActivityAt, overlaps } of sessions) {
      const until = attention && latest(parseTime(attention.since), parseTime(lastActivityAt));
      const checkouts = overlaps.flatMap(({ kind, since }) => (kind === "checkout" ? Date.parse(since) : []));
      this.note(key, { attention: until ?? 0, checkouts: Math.max(0, ...checkouts) });
    }
    await this.#seen.save();
  }

  /** For a host whose state folder may be newer than its sessions, as in a container that was replaced. */
  noteFirstRun(at: number): void {
    for (const marks of [this.#seen, this.#endings]) marks.firstRunAt = Math.min(marks.firstRunAt, at);
  }

  /** It has yet to be saved. */
  note(key: string, { attention, checkouts }: SeenUntil): void {
    this.#seen.note(key, attention);
    this.#seen.note(`${key} checkout`, checkouts);
  }

  seenUntil(key: string): SeenUntil {
    return { attention: this.#seen.seenUntil(key), checkouts: this.#seen.seenUntil(`${key} checkout`) };
  }

  /** Reads what other processes have marked. Those who ask together share one listing. */
  load(): Promise<void> {
    const load = async () => {
      await nextTask();
      this.#loading = undefined;
      await this.context.steps.attempt("Reading which sessions were seen", () =>
        this.#seen.load().finally(() => this.#endings.load()),
      );
    };
    this.#loading ??= load();
    return this.#loading;
  }
}
