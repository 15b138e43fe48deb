import type { Feature, FeatureContext, FeatureRoot, RootFeature } from "../../engine/feature";
import type { Session } from "../../model/session";
import { HOUR } from "../../model/time";
import { AttentionReader } from "./reader";
import { SeenMarks } from "./seen-marks";

/** Tells what each session is doing, and whether it needs the user. */
export class Attention implements Feature {
  readonly #seen: SeenMarks;
  #tidiedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly context: FeatureContext) {
    this.#seen = new SeenMarks(context.stateDir);
  }

  openRoot({ index, report }: FeatureRoot): RootFeature {
    const reader = new AttentionReader(index, this.#seen, report);
    let mayBeSeen = false;
    return {
      watchedFolders: [this.#seen.folder],
      refresh: async () => {
        await this.context.steps.attempt("Reading which finished turns were seen", () => this.#seen.load());
        mayBeSeen = true;
      },
      takeChanged() {
        const ids = mayBeSeen ? [...reader.finishedIds] : [];
        mayBeSeen = false;
        return ids;
      },
      complete: (session, reading, moment) => reader.add(session, reading, moment),
      forget: (key) => reader.forget(key),
    };
  }

  /** The first call on a machine also records the first run. Until then, every finish counts as seen. */
  async tidy(): Promise<void> {
    if (performance.now() - this.#tidiedAt < HOUR) return;
    this.#tidiedAt = performance.now();
    await this.context.steps.attempt("Recording which finished turns were seen", () => this.#seen.tidy());
  }

  /** Marks these sessions' finished turns as seen, for every window and the CLI. */
  async markSeen(sessions: Session[]): Promise<void> {
    for (const { key, attention } of sessions)
      if (attention?.kind === "finished") await this.#seen.mark(key, Date.parse(attention.since));
  }
}
