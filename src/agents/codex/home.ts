import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import { blankFacts, type Facts, IDLE } from "../../model/facts";
import type { Presence } from "../../model/liveness";
import type { Finding, Problem } from "../../model/problem";
import { label } from "../../model/text";
import { SECOND } from "../../model/time";
import { recordIn } from "../../transcripts/json-record";
import type { Home, HomeContext, SessionFiles, Transcript, Writers } from "../agent";
import { asFields } from "../shared/fields";
import { resumeLaunch } from "../shared/resume";
import { SideFiles } from "../shared/side-files";
import { type CodexConfig, compactsAt, parseConfig } from "./config";
import { idsInName } from "./rollout-name";
import { BackgroundServer } from "./server";
import { ServerConsent } from "./server-consent";
import { WriterLocks } from "./writers";

/** Codex leaves its fixed prompt out of both sides of the percent. */
const BASELINE_TOKENS = 12_000;
/** Neither a wait nor its answer changes a file. Most waits begin just after their call is written. */
const ASK_EVERY_MS = { atFirst: SECOND / 10, later: SECOND };
const NO_NAMES = new Map<string, string | null>();

function codexPercent(tokens: number, window: number): number {
  const usable = window - BASELINE_TOKENS;
  if (usable <= 0) return 100;
  return 100 - Math.round((100 * Math.max(0, usable - Math.max(0, tokens - BASELINE_TOKENS))) / usable);
}

function parseNames(text: string): Map<string, string | null> {
  const names = new Map<string, string | null>();
  for (const line of text.split("\n")) {
    const { id, thread_name: name } = asFields(recordIn(Buffer.from(line))) ?? {};
    if (typeof id === "string" && typeof name === "string") names.set(id, label(name));
  }
  return names;
}

/** A thread's files in the order they were begun, one of each: a plain file wins over its compressed twin. */
function inOrder(transcripts: Transcript[]): Transcript[] {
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

export class CodexHome implements Home {
  readonly #files = new SideFiles();
  readonly #writers: WriterLocks;
  readonly #server: BackgroundServer;
  readonly #consent: ServerConsent;
  #names = NO_NAMES;
  #config: CodexConfig = {};

  constructor(private readonly context: HomeContext) {
    this.#consent = new ServerConsent(context);
    this.#server = new BackgroundServer(context.dir);
    this.#writers = new WriterLocks(context.dir, context.system, this.#files);
  }

  livenessFolders(): string[] {
    return [this.#writers.lockFolder];
  }

  async findWriters(): Promise<Writers> {
    await this.#consent.refresh();
    const { dir } = this.context;
    const before = this.#names;
    this.#files.expire();
    this.#names = (await this.#files.read(path.join(dir, "session_index.jsonl"), parseNames)) ?? NO_NAMES;
    this.#config = (await this.#files.read(path.join(dir, "config.toml"), parseConfig)) ?? {};
    await this.#writers.refresh();
    const named = before === this.#names ? [] : [...before.keys(), ...this.#names.keys()];
    return {
      heldIds: this.#writers.heldIds(),
      seesAllWriters: this.#writers.answer === "listed",
      changedIds: named.filter((id) => before.get(id) !== this.#names.get(id)),
      revision: `${this.#writers.answer} ${JSON.stringify(this.#config)}`,
    };
  }

  async read({ id, transcripts }: SessionFiles): Promise<SessionReading | undefined> {
    // A file that is known only by its name must not displace one that has been read.
    const begun = transcripts.filter(({ facts }) => facts.lastRecordAt !== null);
    const files = inOrder(begun.length > 0 ? begun : transcripts);
    const transcript = files.pop();
    const presence = await this.#writers.presenceOf(id, transcript);
    if (!transcript && presence.liveness !== "alive") return undefined;

    const own = transcript?.facts ?? { ...blankFacts({ id }), activity: IDLE };
    const facts = threadFacts(
      own,
      files.map((file) => file.facts),
    );
    // A fork or revert with no reply yet has the figure that its base had at the point where it takes up.
    const shown = transcript?.inherited ?? own;
    facts.tokens = shown.tokens;
    facts.estimateReason = shown.estimateReason;
    facts.model ??= shown.model;
    facts.firstPrompt ??= shown.firstPrompt;
    facts.userTitle = this.#names.get(id) ?? null;

    const context = contextOf(facts, this.#window(facts.model, shown), codexPercent);
    if (facts.tokens === null && shown.base)
      context.caveats.push("The rollout that this thread continues is missing, or cannot be read.");
    const resume = resumeLaunch(id, "codex", "resume", { CODEX_HOME: this.context.namedDir });
    return {
      transcript: transcript?.path ?? null,
      facts,
      context,
      resume,
      ...(await this.#askServer(id, facts, presence)),
    };
  }

  async #askServer(
    id: string,
    facts: Facts,
    presence: Presence,
  ): Promise<Pick<SessionReading, "presence" | "readAgainInMs">> {
    const hasOpenCall = presence.liveness !== "dead" && facts.activity?.hasOpenCall;
    const activity = hasOpenCall && this.#consent.isGiven && (await this.#server.activityOf(id));
    if (!activity) return { presence };
    const isNewCall = Date.now() - (facts.lastRecordAt ?? 0) < ASK_EVERY_MS.later;
    return {
      presence: { ...presence, activity },
      readAgainInMs: isNewCall ? ASK_EVERY_MS.atFirst : ASK_EVERY_MS.later,
    };
  }

  #window(model: string | null, { window, tokens: used }: Facts): Window | null {
    const configured = configuredWindow(this.context.settings(), model);
    const tokens = configured ?? window.stated?.tokens;
    if (tokens === undefined) return null;
    const trigger = compactsAt(this.#config, tokens, window.openingTokens ?? used ?? 0);
    return { tokens, source: configured ? "setting" : "agent", compactsAt: trigger };
  }

  async findConnector(): Promise<ServerConsent> {
    return this.#consent;
  }

  problems(): Problem[] {
    return [...this.#writers.problems(), ...this.#files.problems(), ...this.#server.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    return this.#writers.diagnose();
  }
}
