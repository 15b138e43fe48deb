// What was billed in the versions that write no usage records. Up to three sources tell of one call: the store has all
// of its usage, its reply has the output, and the totals at exit have a sum. A call is named by its place among its
// model's calls, so that it has one id whichever of them gave it.
import type { TokenTotals } from "../../model/session";
import type { Spend } from "../../model/spend";
import { asCount, asFields } from "../shared/fields";
import { totalOf } from "../shared/usage";
import { hourCacheWriteOf, usageIn } from "./spend";

const KINDS = ["input", "cacheRead", "cacheWrite", "output"] as const;
const NO_TOKENS: Readonly<TokenTotals> = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
/** A damaged count must not become that many events. */
const MAX_CALLS_AT_EXIT = 10_000;
/** Stands for the model in the earliest versions' replies, which name none. */
const UNNAMED = "";

interface Sum extends TokenTotals {
  calls: number;
}

/** A call of which at most the output is known. */
export interface Reply {
  at: number;
  output: number;
  subagentId: string | null;
}

type NumberedReply = Reply & { number: number; formerId?: string };

/** The calls to one model. A run lasts from the start or a resume until the process leaves. */
export interface ModelCalls {
  model: string;
  cacheLifetimeMs: number | null;
  callsBeforeRun: number;
  repliesInRun: number;
  storedInRun: Sum;
  /** This run's replies that the store has not given. */
  unstored: NumberedReply[];
  /** The totals that were recorded at the last exit. */
  totals: Sum;
}

const noCalls = (): Sum => ({ ...NO_TOKENS, calls: 0 });
const callsInRun = ({ repliesInRun, storedInRun }: ModelCalls): number => Math.max(repliesInRun, storedInRun.calls);
const sumOf = <Item>(items: Item[], count: (item: Item) => number): number =>
  items.reduce((sum, item) => sum + count(item), 0);

function totalsIn(modelMetrics: unknown): Map<string, Sum> {
  return new Map(
    Object.entries(asFields(modelMetrics) ?? {}).map(([model, metrics]) => {
      const { requests, usage } = asFields(metrics) ?? {};
      return [model, { ...usageIn(asFields(usage) ?? {}), calls: asCount(asFields(requests)?.["count"]) }];
    }),
  );
}

export class NumberedCalls {
  constructor(
    private readonly sessionId: string | null,
    private readonly models: ModelCalls[],
    private readonly emit: (subagentId: string | null, spend: Spend) => void,
  ) {}

  of(model: string): ModelCalls {
    const known = this.models.find((candidate) => candidate.model === model);
    if (known) return known;
    const run = { repliesInRun: 0, storedInRun: noCalls(), unstored: [] };
    const calls = { model, cacheLifetimeMs: null, callsBeforeRun: 0, ...run, totals: noCalls() };
    this.models.push(calls);
    return calls;
  }

  addStored(model: string, at: number, subagentId: string | null, usage: TokenTotals): void {
    const calls = this.of(model);
    for (const kind of KINDS) calls.storedInRun[kind] += usage[kind];
    const number = calls.callsBeforeRun + ++calls.storedInRun.calls;
    if (calls.unstored[0]?.number === number) calls.unstored.shift();
    this.emit(subagentId, this.#spend(calls, number, at, usage));
  }

  /** `chosenModel` prices a reply that names no model. `isLaterPart` is set if the reply began in an earlier line. */
  addReply(model: string | undefined, chosenModel: string | null, reply: Reply, isLaterPart: boolean): void {
    const calls = this.of(model ?? UNNAMED);
    if (!isLaterPart && ++calls.repliesInRun > calls.storedInRun.calls)
      calls.unstored.push({ ...reply, output: 0, number: calls.callsBeforeRun + calls.repliesInRun });
    else if (!isLaterPart) return;
    const own = calls.unstored.findLast(({ subagentId }) => subagentId === reply.subagentId);
    if (!own || reply.output <= own.output) return;
    own.output = reply.output;
    const spend = this.#spend(calls, own.number, own.at, { ...NO_TOKENS, output: own.output });
    this.emit(own.subagentId, { ...spend, model: model ?? chosenModel, isEstimate: true });
  }

  /**
   * Returns whether the totals include calls that the store lacked. Totals that a fork copied from its original add
   * nothing.
   */
  addTotals(modelMetrics: unknown, at: number, isCopy: boolean): boolean {
    const totals = totalsIn(modelMetrics);
    if (totals.size === 0) return false;
    if (!this.#goOnFromLastExit(totals)) for (const calls of this.models) calls.totals = noCalls();
    let hasShared = false;
    for (const [model, sum] of totals) {
      const calls = this.of(model);
      const rest = { ...sum };
      for (const key of [...KINDS, "calls"] as const) rest[key] -= calls.totals[key] + calls.storedInRun[key];
      calls.totals = sum;
      if (isCopy || rest.calls <= 0) continue;
      this.#share(calls, rest, at);
      hasShared = true;
    }
    return hasShared;
  }

  endRun(): void {
    for (const calls of this.models) {
      calls.callsBeforeRun += callsInRun(calls);
      Object.assign(calls, { repliesInRun: 0, storedInRun: noCalls(), unstored: [] });
    }
  }

  /** After a resume the totals either go on or start again, and nothing says which. The count of calls tells. */
  #goOnFromLastExit(totals: Map<string, Sum>): boolean {
    const hasFallen = ({ model, totals: before }: ModelCalls) =>
      KINDS.some((kind) => (totals.get(model)?.[kind] ?? 0) < before[kind]);
    const now = sumOf([...totals.values()], ({ calls }) => calls);
    const [before, seen] = [sumOf(this.models, (calls) => calls.totals.calls), sumOf(this.models, callsInRun)];
    if (this.models.some(hasFallen) || (seen > 0 && now <= before)) return false;
    // A call can lack a reply, so the nearer of the two expected counts decides.
    return Math.abs(now - (before + seen)) <= Math.abs(now - seen);
  }

  /** Only the sum of these calls is known, so they share it evenly: as one request they would be priced as a long one. */
  #share(calls: ModelCalls, rest: Sum, exitAt: number): void {
    const count = Math.min(rest.calls, MAX_CALLS_AT_EXIT);
    // Totals can also start again within a run, at a compaction. They then cover its last replies.
    const replies = calls.unstored.slice(-count);
    const unnamed = this.of(UNNAMED);
    while (replies.length < count) {
      calls.repliesInRun = callsInRun(calls) + 1;
      const reply = unnamed.unstored.shift();
      const known = reply && { ...reply, formerId: this.#idOf(unnamed, reply.number) };
      const number = calls.callsBeforeRun + calls.repliesInRun;
      replies.push({ at: exitAt, output: 0, subagentId: null, ...known, number });
    }
    rest.output -= sumOf(replies, ({ output }) => output);
    for (const [index, { number, at, output, subagentId, formerId }] of replies.entries()) {
      const usage = { ...NO_TOKENS, output };
      for (const kind of KINDS) {
        const share = Math.max(0, Math.round(rest[kind] / (count - index)));
        usage[kind] += share;
        rest[kind] -= share;
      }
      if (totalOf(usage) > 0)
        this.emit(subagentId, { ...this.#spend(calls, number, at, usage), formerId, isEstimate: true });
    }
  }

  #idOf({ model }: ModelCalls, number: number): string {
    return `${this.sessionId} ${model} ${number}`;
  }

  #spend(calls: ModelCalls, number: number, at: number, usage: TokenTotals): Spend {
    const hourCacheWrite = hourCacheWriteOf(usage, calls.cacheLifetimeMs);
    return { type: "spend", at, id: this.#idOf(calls, number), model: calls.model, usage, hourCacheWrite };
  }
}
