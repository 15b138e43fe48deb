import type { Home, SessionFiles, Transcript } from "../agents/agent";
import { embeddedIn } from "../index/embedded";
import type { Entry } from "../index/entry";
import type { RootIndex } from "../index/root-index";
import { composeSession, type SessionReading } from "../model/compose";
import type { Presence } from "../model/liveness";
import { observationKey } from "../model/observations";
import type { Session } from "../model/session";
import type { Lag } from "../model/staleness";
import { latest, MINUTE } from "../model/time";
import type { RootFeature } from "./feature";
import type { LivenessHistory } from "./liveness-history";
import type { Moment, StallDetector } from "./stall-detector";

const UNREADABLE = "The transcript cannot be read, so the figure may be missing or out of date.";

export interface Assembled {
  session: Session;
  reading: SessionReading;
  /** Its own transcripts. */
  units: string[];
  /** The last turn or tool result in the session or its subagents. */
  progressAt: number | null;
  /** Whether it or a subagent has turns on disk that have not been read. */
  isLagging: boolean;
  /** Whether it can change only by an event. Such a subagent is not looked at again without one. */
  isSettled: boolean;
  /** The soonest that it or a subagent asks to be read again. */
  readAgainInMs: number;
  subagents: Map<string, Assembled>;
}

/** Which of a session's subagents must be read again, beside those that are not settled. */
export type ChangedSubagents = ReadonlySet<string> | "all";

interface Job {
  /** The ids from the main session down to this one. */
  lineage: string[];
  entries: Entry[];
  before: Assembled | undefined;
  changed: ChangedSubagents;
  moment: Moment;
}

/** An agent can mark a subagent as finished a moment after its last record. */
function isSettled({ live, liveness }: Session, { facts }: SessionReading, now: number): boolean {
  const isQuiet = facts.activity?.state === "idle" && now - (facts.lastRecordAt ?? 0) > MINUTE;
  return !live || (liveness === "alive" && isQuiet);
}

/** Puts a session together from its transcripts, its agent's reading of them, and its subagents. */
export class Assembler {
  readonly #dependents = new Map<string, Set<string>>();

  constructor(
    private readonly index: RootIndex,
    private readonly home: Home,
    private readonly history: LivenessHistory,
    private readonly stalls: StallDetector,
    private readonly features: RootFeature[],
  ) {}

  /** The main sessions whose reading has looked at this one. Each that looks at it again is noted again. */
  takeDependentsOf(id: string): Iterable<string> {
    const dependents = this.#dependents.get(id) ?? [];
    this.#dependents.delete(id);
    return dependents;
  }

  /** Undefined if there is no main session with this id. */
  async assemble(
    id: string,
    before: Assembled | undefined,
    changed: ChangedSubagents,
    moment: Moment,
  ): Promise<Assembled | undefined> {
    const all = this.index.catalog.withId(id);
    const main = all.filter(({ facts }) => facts.parentId === null && (facts.role ?? "teammate") === "teammate");
    if (main.length === 0 && all.length > 0) return undefined;
    const entries = this.#shownAmong(main);
    const found = await this.home.read({ id, transcripts: entries, ...this.#othersFor(id) });
    if (!found) return undefined;
    this.#shareReport(id, found);

    const lag = this.#lagOf(entries);
    const reading = { ...found, presence: this.history.review(id, found, lag?.newestTurnAt, moment.now) };
    const assembled = await this.#withSubagents(reading, { lineage: [id], entries, before, changed, moment });
    // With unread turns the transcript's activity is out of date, so no stall is reported.
    const isBehind = lag !== undefined && !reading.presence.activity;
    const progressAt = isBehind ? moment.now : latest(assembled.progressAt, reading.presence.changedAt);
    const recorded = { progressAt, turnBeganAt: reading.facts.lastTurnBeganAt };
    Object.assign(assembled.session, this.stalls.judge(assembled.session, recorded, moment));
    return assembled;
  }

  async #withSubagents(reading: SessionReading, job: Job): Promise<Assembled> {
    const { lineage, entries, moment } = job;
    const { agent, dir } = this.index.transcripts;
    const id = lineage.at(-1) ?? "";
    const identity = { key: `${agent.id}:${lineage.join("/")}`, agent: agent.id, agentName: agent.name, id, home: dir };
    const lag = this.#lagOf(entries);
    const subagents = await this.#subagentsOf(reading.presence, job);
    const children = [...subagents.values()];
    const session = composeSession(identity, reading, {
      ...moment,
      lag,
      subagents: children.map((child) => child.session),
    });
    if (entries.some(({ path }) => this.index.problems.isUnreadable(path))) session.context.caveats.push(UNREADABLE);
    for (const feature of this.features) {
      // Most sessions have ended, and need nothing that is worth a trip through the event loop.
      const completing = feature.complete?.(session, reading, moment);
      if (completing) await completing;
    }

    const isLagging = lag !== undefined || children.some((child) => child.isLagging);
    return {
      session,
      reading,
      units: entries.map(({ path }) => path),
      progressAt: children.reduce(
        (at, child) => latest(at, child.progressAt),
        latest(reading.facts.progressAt, lag?.newestTurnAt),
      ),
      isLagging,
      isSettled: !isLagging && isSettled(session, reading, moment.now) && children.every((child) => child.isSettled),
      readAgainInMs: children.reduce(
        (ms, child) => Math.min(ms, child.readAgainInMs),
        reading.readAgainInMs ?? Number.POSITIVE_INFINITY,
      ),
      subagents,
    };
  }

  async #subagentsOf(parent: Presence, job: Job): Promise<Map<string, Assembled>> {
    const { lineage, before } = job;
    const earlier = before?.reading.presence;
    const isSameParent =
      earlier?.liveness === parent.liveness &&
      earlier.startedAt === parent.startedAt &&
      earlier.reason === parent.reason;
    const changed = isSameParent ? job.changed : "all";
    const subagents = new Map<string, Assembled>();
    const reads: Promise<void>[] = [];
    const read = async (id: string, entries: Entry[], previous?: Assembled, transcripts: Transcript[] = entries) => {
      const reading = await this.home.read({ id, transcripts, parent, ...this.#othersFor(lineage[0] ?? id) });
      const child = { ...job, lineage: [...lineage, id], entries, before: previous, changed };
      if (reading) subagents.set(id, await this.#withSubagents(reading, child));
    };

    for (const [id, all] of this.index.catalog.childrenOf(lineage.at(-1) ?? "")) {
      const previous = before?.subagents.get(id);
      if (previous?.isSettled && changed !== "all" && !changed.has(id)) subagents.set(id, previous);
      else if (!lineage.includes(id)) {
        const entries = this.#shownAmong(all).filter(({ facts }) => facts.role !== "helper");
        if (entries.length > 0) reads.push(read(id, entries, previous));
      }
    }
    for (const own of job.entries.flatMap(embeddedIn)) reads.push(read(own.facts.id ?? "", [], undefined, [own]));
    await Promise.all(reads);
    return subagents;
  }

  /** How a main session's reading looks at other sessions. */
  #othersFor(dependent: string): Pick<SessionFiles, "transcriptsOf" | "observations"> {
    return {
      transcriptsOf: (id) => {
        this.#dependents.set(id, (this.#dependents.get(id) ?? new Set<string>()).add(dependent));
        return this.#shownAmong(this.index.catalog.withId(id));
      },
      observations: this.index.catalog.observations.sharedWith(dependent),
    };
  }

  /** A report that gives no window, such as the one after a compaction, leaves the last in place. */
  #shareReport(id: string, { facts, windowReport }: SessionReading): void {
    if (!windowReport) return;
    const observed = { [observationKey(facts)]: [windowReport] };
    this.index.catalog.observations.set(`report of ${id}`, { project: facts.cwd, observed });
  }

  /** Leaves out unread transcripts, unless they are stale or have failed. */
  #shownAmong(entries: Entry[]): Entry[] {
    const { index } = this;
    return entries.filter(({ path, bookmark }) => bookmark || index.lagOf(path) || index.problems.hasFailed(path));
  }

  #lagOf(entries: Entry[]): Lag | undefined {
    const lags = entries.flatMap(({ path }) => this.index.lagOf(path) ?? []);
    return lags.sort((a, b) => b.newestTurnAt - a.newestTurnAt)[0];
  }
}

/** The transcripts of a session, and of those of its subagents that may still change. */
export function unitsToCheck({ units, subagents }: Assembled): string[] {
  return [...units, ...[...subagents.values()].flatMap((child) => (child.isSettled ? [] : unitsToCheck(child)))];
}
