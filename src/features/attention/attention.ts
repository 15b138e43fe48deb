import { setImmediate as nextTask } from "node:timers/promises";
import type { Feature, FeatureContext, FeatureRoot, RootFeature } from "../../engine/feature";
import type { Session } from "../../model/session";
import { HOUR, latest, parseTime } from "../../model/time";
import { Endings, NEWS_MS } from "./endings";
import { AttentionReader } from "./reader";
import { SeenMarks } from "./seen-marks";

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
      refresh: async () => {
        const startedAt = Date.now();
        await this.#load();
        reader.lookedAt = startedAt;
      },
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
      if (attention) this.#seen.note(key, latest(parseTime(attention.since), parseTime(lastActivityAt)) ?? 0);
      for (const { kind, since } of overlaps)
        if (kind === "checkout") this.#seen.note(`${key} checkout`, Date.parse(since));
    }
    await this.#seen.save();
  }

  checkoutsSeenUntil(key: string): number {
    return this.#seen.seenUntil(`${key} checkout`);
  }

  /** The roots that ask together share one listing. */
  #load(): Promise<void> {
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
