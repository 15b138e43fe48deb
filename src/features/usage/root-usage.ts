import { isDeepStrictEqual } from "node:util";
import type { Home } from "../../agents/agent";
import type { RootFeature } from "../../engine/feature";
import type { SessionReading } from "../../model/compose";
import type { Session } from "../../model/session";
import { mainKeyOf } from "../../model/session-key";
import type { Mark, Read, Sink } from "../../model/sink";
import { SpendCollector, type Spent } from "./collector";
import { type Batch, REVISION } from "./ledger/batch";
import type { Account } from "./limits";
import type { CostChanges, Usage } from "./usage";

const lastTurnAt = (session: Session): number =>
  Math.max(session.lastTurnAt ? Date.parse(session.lastTurnAt) : 0, ...session.subagents.map(lastTurnAt));

/** Hands what one root's transcripts spent to the ledger, and gives its sessions their costs. */
export class RootUsage implements RootFeature, Sink<Spent> {
  readonly sink: Sink = this;
  readonly #changes: CostChanges;

  constructor(
    private readonly all: Usage,
    private readonly account: Account,
    private readonly home: Home,
  ) {
    this.#changes = { agent: account.agent, ids: new Set() };
    all.watchers.add(this.#changes);
  }

  close(): void {
    this.all.watchers.delete(this.#changes);
  }

  createCollector(): SpendCollector {
    return new SpendCollector(this.account.agent);
  }

  receive({ rows, limits }: Spent, read: Read): void {
    const { agent, home } = this.account;
    const { facts, createdAt, from, to } = read;
    const { id, parentId, cwd } = facts;
    const owner = { agent, id: id ?? "unknown", parentId, homes: [home], folder: cwd, seenAt: Date.now(), createdAt };
    const batch: Batch = { owner, revision: REVISION, reads: [[from, to]], rows };
    this.all.limits.note(this.account, limits);
    this.all.record(batch, cwd === null && parentId === null && rows.count > 0 ? this.#folderOf(read) : undefined);
  }

  hasReached(mark: Mark): boolean {
    return this.all.hasReached(mark);
  }

  lookForNews(): void {
    this.all.refresh();
  }

  get replacements(): number {
    return this.all.replacements;
  }

  get isBusy(): boolean {
    return this.all.isBusy;
  }

  settle(): Promise<void> {
    return this.all.settle();
  }

  save(): Promise<void> {
    return this.all.saveOrThrow();
  }

  /** Adds the session's cost, and notes the plan limits that only its home knows of. */
  complete(session: Session, reading: SessionReading): undefined {
    if (mainKeyOf(session.key) !== session.key) return;
    session.computedCost = this.all.costOf(session.agent, session.id);
    const reports = Object.values(reading.facts.limits).flat();
    if (reports.length === 0) return;
    // An idle session's status line goes on repeating what it heard with its last reply.
    const heardAt = Math.max(reading.facts.lastRecordAt ?? Infinity, lastTurnAt(session));
    const dated = reports.map((report) => ({ ...report, reportedAt: Math.min(report.reportedAt, heardAt) }));
    this.all.limits.note(this.account, dated);
  }

  /** Those of the sessions whose cost is no longer the one that they show. */
  takeChanged(sessions: ReadonlyMap<string, { session: Session }>): string[] {
    const { ids } = this.#changes;
    this.#changes.ids = new Set();
    return [...(ids === "all" ? sessions.keys() : ids)].filter((id) => {
      const shown = sessions.get(id)?.session;
      return shown && !isDeepStrictEqual(shown.computedCost, this.all.costOf(shown.agent, id));
    });
  }

  /** Some agents keep the folder beside the transcript. Assembling the session meets, and reports, the same failure. */
  async #folderOf({ path, facts }: Read): Promise<string | null> {
    const files = { id: facts.id ?? "", transcripts: [{ path, facts }], transcriptsOf: () => [] };
    const reading = await this.home.read(files).catch(() => undefined);
    return reading?.facts.cwd ?? null;
  }
}
