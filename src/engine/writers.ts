import type { Home } from "../agents/agent";
import type { ReportProblems } from "../model/problem";
import type { RootFeature } from "./feature";
import type { Steps } from "./steps";

/** The main sessions or subagents to assemble again, or all of them. */
export type MarkChanged = (ids: Iterable<string> | "all") => void;

/** Which of a root's sessions some process may be writing, as of the last `find`. */
export class Writers {
  heldIds: ReadonlySet<string> = new Set();
  /** Whether a session that is not held is known not to be running. */
  seesAll = false;
  /** When the `find` that gave these began. A process that started later may be missing. */
  lookedAt = 0;
  #revision: string | undefined;

  constructor(
    private readonly parts: { home: Home; features: RootFeature[]; steps: Steps; report: ReportProblems },
    private readonly markChanged: MarkChanged,
  ) {}

  /** The folders in which a change calls for another `find`. */
  folders(): string[] {
    const { home, features } = this.parts;
    return [...home.livenessFolders(), ...features.flatMap(({ watchedFolders = [] }) => watchedFolders)];
  }

  async find(): Promise<void> {
    const { home, features, steps, report } = this.parts;
    const startedAt = Date.now();
    const [writers] = await Promise.all([
      steps.attempt("Looking for running sessions", () => home.findWriters()),
      ...features.map((feature) => feature.refresh?.()),
    ]);
    report("home", home.problems());
    if (!writers) return;
    this.markChanged([...this.heldIds, ...writers.heldIds, ...(writers.changedIds ?? [])]);
    if (writers.revision !== this.#revision) this.markChanged("all");
    this.heldIds = new Set(writers.heldIds);
    this.seesAll = writers.seesAllWriters;
    this.lookedAt = startedAt;
    this.#revision = writers.revision;
  }
}
