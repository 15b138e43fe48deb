import path from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import type { Reading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import { blankFacts, type Facts, IDLE } from "../../model/facts";
import { recordOn } from "../../model/json-line";
import type { Finding, Problem } from "../../model/problem";
import { label } from "../../model/text";
import { MalformedError } from "../../system/errors";
import type { Digest, Home, HomeContext, Subject, Survey, Transcript } from "../agent";
import { resumeLaunch } from "../homes";
import { positive } from "../schema";
import { SideFiles } from "../side-files";
import { idsInName } from "./format";
import { blankMemo, type CodexMemo } from "./memo";
import { Writers } from "./writers";

/** Codex leaves its fixed prompt out of both sides of the percent. */
const BASELINE_TOKENS = 12_000;
/** The window that Codex reports is 95% of the nominal one, and it compacts at 90% of that. */
const COMPACTION_SHARE = 90 / 95;
const MAX_BASE_DEPTH = 32;

export function codexPercent(tokens: number, window: number): number {
  const usable = window - BASELINE_TOKENS;
  if (usable <= 0) return 100;
  return 100 - Math.round((100 * Math.max(0, usable - Math.max(0, tokens - BASELINE_TOKENS))) / usable);
}

const naming = z.object({ id: z.string(), thread_name: z.string() });

function parseNames(text: string): Map<string, string | null> {
  const namings = text.split("\n").flatMap((line) => naming.safeParse(recordOn(Buffer.from(line))).data ?? []);
  return new Map(namings.map(({ id, thread_name }) => [id, label(thread_name)]));
}

function parseCompactionLimit(text: string): number | undefined {
  try {
    return positive.parse(parseToml(text, { integersAsBigInt: "asNeeded" })["model_auto_compact_token_limit"]);
  } catch {
    // The parser's message would quote the file, which can hold secrets.
    throw new MalformedError("it is not valid TOML");
  }
}

/** A thread's files in the order they were begun, one of each: a plain file wins over its compressed twin. */
function inOrder(transcripts: Transcript<CodexMemo>[]): Transcript<CodexMemo>[] {
  const isPlain = ({ path: file }: Transcript) => Number(file.endsWith(".jsonl"));
  const twins = transcripts.toSorted((a, b) => isPlain(a) - isPlain(b));
  const files = [...new Map(twins.map((file) => [path.basename(file.path, ".zst"), file])).values()];
  // Names hold local time, which runs backwards across a flight. Ids are UUIDv7, and so in order of creation.
  const rank = ({ path: file }: Transcript) => {
    const { threadId, rolloutId } = idsInName(path.basename(file));
    return rolloutId === threadId ? "" : (rolloutId ?? "");
  };
  return files.sort((a, b) => rank(a).localeCompare(rank(b)));
}

/** The newest file's facts, with the counts of the whole thread. */
function threadFacts(newest: Facts, earlier: Facts[]): Facts {
  const facts = { ...newest, totals: { ...newest.totals } };
  for (const older of earlier) {
    facts.turns += older.turns;
    facts.turnsAtCompaction += older.turns;
    facts.compactions += older.compactions;
    for (const kind of ["input", "cacheRead", "cacheWrite", "output"] as const)
      facts.totals[kind] += older.totals[kind];
  }
  facts.firstPrompt = earlier[0]?.firstPrompt ?? newest.firstPrompt;
  facts.lastTurnAt ??= earlier.findLast(({ lastTurnAt }) => lastTurnAt !== null)?.lastTurnAt ?? null;
  return facts;
}

export class CodexHome implements Home<CodexMemo> {
  readonly #files = new SideFiles();
  readonly #writers: Writers;
  /** A base never changes below the point where it was forked. */
  readonly #bases = new Map<string, Digest<CodexMemo>>();
  /** A scan reads the newest files first, so a base can turn up after its fork. */
  readonly #missingBases = new Set<string>();
  #basesFound = 0;
  #names = new Map<string, string | null>();
  #compactionLimit: number | undefined;

  constructor(private readonly context: HomeContext<CodexMemo>) {
    this.#writers = new Writers(context.dir, context.system, this.#files);
  }

  signalFolders(): string[] {
    return [this.#writers.lockFolder];
  }

  async survey(): Promise<Survey> {
    const [names, config] = [
      path.join(this.context.dir, "session_index.jsonl"),
      path.join(this.context.dir, "config.toml"),
    ];
    this.#files.expire();
    this.#names = (await this.#files.read(names, parseNames)) ?? new Map();
    this.#compactionLimit = await this.#files.read(config, parseCompactionLimit);
    await this.#writers.survey();
    for (const id of this.#missingBases) {
      if (!this.#rollout(id)) continue;
      this.#missingBases.delete(id);
      this.#basesFound++;
    }
    const revision = [
      this.#writers.revision(),
      this.#files.signatureOf(names),
      this.#compactionLimit,
      this.#basesFound,
    ];
    return { claimed: this.#writers.claimedIds(), revision: revision.join() };
  }

  async read({ id, transcripts }: Subject<CodexMemo>): Promise<Reading | undefined> {
    // A file that is known only by its name must not displace one that has been read.
    const begun = transcripts.filter(({ memo }) => memo.hasMeta);
    const files = inOrder(begun.length > 0 ? begun : transcripts);
    const transcript = files.pop();
    const presence = await this.#writers.presenceOf(id, transcript);
    if (!transcript && presence.liveness !== "alive") return undefined;

    const own = transcript ?? { facts: { ...blankFacts(id, null), activity: IDLE }, memo: blankMemo() };
    const facts = threadFacts(
      own.facts,
      files.map((file) => file.facts),
    );
    const shown = await this.#withFigure(own, MAX_BASE_DEPTH);
    facts.tokens = shown.facts.tokens;
    facts.estimateReason = shown.facts.estimateReason;
    facts.model ??= shown.facts.model;
    facts.firstPrompt ??= shown.facts.firstPrompt;
    facts.userTitle = this.#names.get(id) ?? null;

    const context = contextOf(facts, this.#window(facts.model, shown.memo.window), codexPercent);
    if (facts.tokens === null && shown.memo.base)
      context.caveats.push("The rollout that this thread continues is missing.");
    const resume = resumeLaunch(id, "codex", "resume", { CODEX_HOME: this.context.namedDir });
    return { transcript: transcript?.path ?? null, facts, context, presence, resume };
  }

  /** A fork or revert with no reply yet has the figure that its base had at the point where it takes up. */
  async #withFigure(digest: Digest<CodexMemo>, depth: number): Promise<Digest<CodexMemo>> {
    const { base, lastCount } = digest.memo;
    if (!base || lastCount !== null || depth === 0) return digest;
    const key = `${base.rolloutId} ${base.endOrdinal}`;
    let folded = this.#bases.get(key);
    if (!folded) {
      const file = this.#rollout(base.rolloutId);
      if (!file) {
        this.#missingBases.add(base.rolloutId);
        return digest;
      }
      const seed = { facts: blankFacts(null, null), memo: { ...blankMemo(), endOrdinal: base.endOrdinal } };
      folded = await this.context.refold(file.path, seed);
      if (!folded) return digest;
      this.#bases.set(key, folded);
    }
    return this.#withFigure(folded, depth - 1);
  }

  #rollout(id: string): Transcript<CodexMemo> | undefined {
    return this.context.findTranscript((file) => file.includes(id) && idsInName(path.basename(file)).rolloutId === id);
  }

  #window(model: string | null, reported: number | null): Window | null {
    const configured = configuredWindow(this.context.settings(), model);
    const tokens = configured ?? reported;
    if (tokens === null) return null;
    const compactsAt = Math.min(Math.round(tokens * COMPACTION_SHARE), this.#compactionLimit ?? tokens);
    return { tokens, source: configured ? "setting" : "agent", compactsAt };
  }

  problems(): Problem[] {
    return [...this.#writers.problems(), ...this.#files.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    return this.#writers.diagnose();
  }
}
