import { setImmediate as nextTask } from "node:timers/promises";
import type { Home } from "../agents/agent";
import type { RootIndex } from "../index/root-index";
import { unitOf } from "../model/compose";
import type { ReportProblems } from "../model/problem";
import type { Session } from "../model/session";
import { failure } from "../system/errors";
import { type Assembled, Assembler, type ChangedSubagents } from "./assembler";
import type { RootFolder } from "./discovery";
import type { RootFeature } from "./feature";
import { LivenessHistory } from "./liveness-history";
import type { Shared } from "./root";
import { sessionProblems } from "./session-problems";
import { StallDetector } from "./stall-detector";
import type { Steps } from "./steps";
import type { Writers } from "./writers";

/** How many sessions are assembled before a live update gets its turn. */
const BATCH = 100;

interface PublisherParts {
  folder: RootFolder;
  home: Home;
  index: RootIndex;
  writers: Writers;
  features: RootFeature[];
  steps: Steps;
  report: ReportProblems;
}

/** Knows which of a root's sessions have changed, and assembles those into the engine's table. */
export class Publisher {
  readonly sessions = new Map<string, Assembled>();
  readonly #history = new LivenessHistory();
  readonly #stalls: StallDetector;
  readonly #assembler: Assembler;
  /** The main sessions to assemble again. */
  readonly #dirty = new Map<string, Set<string> | "all">();
  /** The main sessions whose last assembly failed. */
  readonly #failed = new Set<string>();
  #isClosed = false;

  constructor(
    private readonly parts: PublisherParts,
    private readonly shared: Shared,
  ) {
    this.#stalls = new StallDetector(shared.host.system);
    this.#assembler = new Assembler(parts.index, parts.home, this.#history, this.#stalls, parts.features);
  }

  /** Marks sessions or subagents to be assembled again at the next `publish`. */
  markChanged(ids: Iterable<string> | "all"): void {
    if (ids === "all") for (const id of this.sessions.keys()) this.#dirty.set(id, "all");
    else for (const id of ids) this.#mark(this.parts.index.catalog.lineageOf(id));
  }

  retryFailed(): void {
    for (const id of this.#failed) this.#dirty.set(id, "all");
    this.#failed.clear();
  }

  /**
   * Assembles each changed session that `isWanted`, live ones first, and calls back with the ids of each batch.
   * The next batch waits for the callback. It starts no other work. Only one call may run at a time.
   */
  async publish(
    isWanted: (id: string) => boolean = () => true,
    onBatch?: (ids: string[]) => Promise<void>,
  ): Promise<void> {
    const { home, report } = this.parts;
    for (let batch = this.#takeBatch(isWanted); batch.length > 0; batch = this.#takeBatch(isWanted)) {
      await Promise.all(batch.map(([id, changed]) => this.#assemble(id, changed)));
      report("home", home.problems());
      await onBatch?.(batch.map(([id]) => id));
      await nextTask();
    }
  }

  /** What to read for the events of a session or subagent. */
  unitOf({ key }: Session): string | undefined {
    const [mainId = "", ...below] = key.slice(key.indexOf(":") + 1).split("/");
    const assembled = below.reduce((parent, id) => parent?.subagents.get(id), this.sessions.get(mainId));
    return assembled && unitOf(assembled.reading);
  }

  /** Whether a session was alive, and cannot be verified now. */
  wasAliveButUnverified(id: string): boolean {
    return this.#stalls.wasAlive(id);
  }

  async sampleChildren(which: "quiet" | "overdue"): Promise<void> {
    const sample = () => this.#stalls.sampleChildren(which);
    this.markChanged((await this.parts.steps.attempt("Measuring the CPU use of quiet sessions", sample)) ?? []);
  }

  /** Takes its sessions off show, for good. */
  close(): void {
    this.#isClosed = true;
    this.shared.table.withdrawAll(this);
  }

  #mark(lineage: string[]): void {
    const [id = "", mainId = id] = [lineage[0], lineage.at(-1)];
    const changed = this.#dirty.get(mainId) ?? new Set<string>();
    this.#dirty.set(mainId, changed);
    if (changed !== "all") for (const member of lineage.slice(0, -1)) changed.add(member);
    for (const dependent of this.#assembler.takeDependentsOf(id)) this.#dirty.set(dependent, "all");
    // A subagent passes for a main session until its transcript names a parent.
    if (id !== mainId && this.sessions.has(id)) this.#dirty.set(id, "all");
  }

  #takeBatch(isWanted: (id: string) => boolean): [string, ChangedSubagents][] {
    const { index, features, writers } = this.parts;
    const { catalog } = index;
    for (const { id, parentId } of index.takeChanged()) if (id !== null) this.#mark(catalog.lineageOf(id, parentId));
    for (const feature of features) this.markChanged(feature.takeChanged?.(this.sessions) ?? []);
    for (const id of catalog.observations.takeCorrected()) this.#dirty.set(id, "all");
    // Live sessions go out by themselves, ahead of any backlog.
    const ids = [...writers.heldIds].filter((id) => this.#dirty.has(id) && isWanted(id));
    if (ids.length === 0) for (const id of this.#dirty.keys()) if (isWanted(id) && ids.push(id) === BATCH) break;
    return ids.map((id) => {
      const changed = this.#dirty.get(id) ?? "all";
      this.#dirty.delete(id);
      return [id, changed];
    });
  }

  async #assemble(id: string, changed: ChangedSubagents): Promise<void> {
    const { settings, sleeps, table } = this.shared;
    const { folder, report, writers } = this.parts;
    const [key, topic, now] = [`${folder.agent.id}:${id}`, `session ${id}`, Date.now()];
    try {
      const moment = { settings, sleeps: sleeps.asOf(now), now, lookedAt: writers.lookedAt };
      const assembled = await this.#assembler.assemble(id, this.sessions.get(id), changed, moment);
      report(topic, assembled ? sessionProblems(folder.agent, assembled, this.#history.hasTurnAfterEnding(id)) : []);
      if (assembled) this.sessions.set(id, assembled);
      else this.#forget(id, key);
      if (!this.#isClosed) table.offer(this, key, assembled?.session);
    } catch (error) {
      this.#failed.add(id);
      report(topic, [failure(`Reading session ${id}`, folder.dir, error)]);
    }
  }

  #forget(id: string, key: string): void {
    this.sessions.delete(id);
    this.#history.forget(id);
    this.#stalls.forget(id);
    for (const feature of this.parts.features) feature.forget?.(key);
  }
}
