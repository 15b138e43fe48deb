import { isDeepStrictEqual } from "node:util";
import type { Home } from "../agents/agent";
import type { Entry } from "../index/entry";
import type { SessionReading } from "../model/compose";
import type { Session } from "../model/session";
import type { Account } from "./limits";
import type { Batch } from "./rows";
import type { CostChanges, Usage } from "./usage";

const lastTurnAt = (session: Session): number =>
  Math.max(session.lastTurnAt ? Date.parse(session.lastTurnAt) : 0, ...session.subagents.map(lastTurnAt));

/** Hands what one root's transcripts spent to the ledger, and gives its sessions their costs. */
export class RootUsage {
  readonly #changes: CostChanges;

  constructor(
    readonly all: Usage,
    private readonly account: Account,
    private readonly home: Home,
  ) {
    this.#changes = { agent: account.agent, ids: new Set() };
    all.watchers.add(this.#changes);
  }

  close(): void {
    this.all.watchers.delete(this.#changes);
  }

  /** Whether the ledger has, or will have before the index is saved, all that the entry has read. */
  covers(entry: Entry | undefined): boolean {
    return entry?.ledgerGeneration === this.all.generation;
  }

  /** Records what a read found, and returns the entry without it. */
  take({ spent, ...entry }: Entry): Entry {
    if (!spent) return entry;
    const { agent, home } = this.account;
    const { id, parentId, cwd } = entry.facts;
    const { kinds, rows, createdAt } = spent;
    const owner = { agent, id: id ?? "unknown", parentId, homes: [home], folder: cwd, seenAt: Date.now(), createdAt };
    const batch = { owner, kinds, rows };
    this.all.limits.note(this.account, spent.limits);
    this.all.record(cwd === null && parentId === null && rows.length > 0 ? this.#withFolder(batch, entry) : batch);
    return spent.isFromBeginning ? { ...entry, ledgerGeneration: this.all.generation } : entry;
  }

  /** Adds the session's cost, and notes the plan limits that only its home knows of. */
  complete({ session, reading }: { session: Session; reading: SessionReading }): void {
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
  async #withFolder(batch: Batch, entry: Entry): Promise<Batch> {
    const files = { id: batch.owner.id, transcripts: [entry], transcriptsOf: () => [] };
    const reading = await this.home.read(files).catch(() => undefined);
    return { ...batch, owner: { ...batch.owner, folder: reading?.facts.cwd ?? null } };
  }
}
