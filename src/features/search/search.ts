// A scan of every session's transcripts, the most recently active first. It keeps nothing but its hits.
import path from "node:path";
import type { Engine } from "../../engine/engine";
import { splitTranscript } from "../../model/embedded";
import type { Problem } from "../../model/problem";
import { byRecency } from "../../model/relevance";
import type { Session } from "../../model/session";
import { isGone, unreadable } from "../../system/errors";
import { NO_PROGRESS_MS, withWatchdog } from "../../system/watchdog";
import type { Transcripts } from "../../transcripts/transcripts";
import { SearchPattern } from "./pattern";
import { type Match, searchTranscript } from "./transcript";
import type { Hit, SearchQuery, SearchResult } from "./types";

export interface Target {
  session: Session;
  transcripts: Transcripts;
  unit: string;
  isEarlier: boolean;
}

type Found = Match & { target: Target };

export interface SearchOptions {
  /** For a thread that has nothing else to do. */
  mayBlock?: boolean;
  /** Units that are already known to hold no match. */
  ruledOut?: ReadonlySet<string>;
  /** Called whenever `result` has changed. */
  onChange?(): void;
}

const withParentIds = (session: Session, parentId: string | null = null): [Session, string | null][] => [
  [session, parentId],
  ...session.subagents.flatMap((subagent) => withParentIds(subagent, session.id)),
];

/** The transcripts of these main sessions, or of all, and of their subagents. */
export function* targetsIn(engine: Engine, keys?: string[]): Generator<Target> {
  const chosen = keys ? keys.flatMap((key) => engine.table.find(key) ?? []) : engine.table.all();
  const members = chosen.flatMap((session) => withParentIds(session)).sort(([a], [b]) => byRecency(a, b));
  for (const [session, parentId] of members) {
    const source = engine.sourceOf(session);
    if (!source?.unit) continue;
    const { catalog, transcripts, unit: shown } = source;
    const entries = catalog.withId(session.id).filter(({ facts }) => facts.parentId === parentId);
    for (const unit of new Set([shown, ...entries.map((entry) => entry.path).reverse()]))
      yield { session, transcripts, unit, isEarlier: unit !== shown };
  }
}

/** A fork copies a message with its time. A copy that has none is told by its text, within one agent and folder. */
function isCopy(a: Found, b: Found): boolean {
  if (a.at !== null && b.at !== null) return a.at === b.at;
  return a.target.transcripts === b.target.transcripts && a.target.session.cwd === b.target.session.cwd;
}

function asHit({ target: { session, unit, isEarlier }, role, at, snippet, match, line, address }: Found): Hit {
  const transcript = isEarlier ? unit : (session.transcript ?? unit);
  return { key: session.key, role, at, snippet, match, transcript, line, address, isEarlier };
}

/** The engine's problems that may hide a hit: what it could not read has no session to search. */
export function problemsOfListing(engine: Engine): Problem[] {
  const folders = engine.roots.flatMap(({ transcripts }) => transcripts.watchPlan.folders);
  const tops = new Set([...folders, ...engine.triedFolders.map((tried) => tried.path)]);
  const hidesHits = ({ path: file, affectsFigures }: Problem) =>
    tops.has(file) ? affectsFigures : folders.some((folder) => file.startsWith(folder + path.sep));
  return engine.problems().filter(hidesHits);
}

export class Search {
  readonly #pattern: SearchPattern;
  /**
   * The hits of the transcripts that have been read to their end, in their final order. They are also indexed by
   * digest.
   */
  readonly #found = new Set<Found>();
  readonly #byDigest = new Map<string, Found[]>();
  /** The hits of the transcript that is being read, oldest first. */
  #current: Found[] = [];
  /** A file is read once. These are the newest matches of its other units, by the id of the embedded subagent. */
  readonly #waiting = new Map<string, Map<string | undefined, Match[]>>();
  readonly #problems: Problem[] = [];
  #isDone = false;
  #isStopped = false;
  /** Shared by the reads, since a signal costs as much as a small file does. */
  #reading = new AbortController();

  constructor(
    private readonly engine: Engine,
    private readonly query: SearchQuery,
    private readonly options: SearchOptions = {},
  ) {
    this.#pattern = new SearchPattern(query.text, query.tools);
  }

  get result(): SearchResult {
    const { limit } = this.query;
    const found = [...this.#found, ...this.#current.toReversed()];
    const known = problemsOfListing(this.engine);
    const own = this.#problems.filter((a) => !known.some((b) => a.path === b.path && a.message === b.message));
    const hits = found.slice(0, limit).map(asHit);
    return { hits, truncated: found.length > limit, problems: [...own, ...known], isDone: this.#isDone };
  }

  async run(): Promise<SearchResult> {
    for (const target of targetsIn(this.engine, this.query.keys)) {
      if (this.#isStopped || this.#found.size > this.query.limit) break;
      if (this.options.ruledOut?.has(splitTranscript(target.unit).file)) continue;
      await this.#read(target).catch((error) => {
        if (!this.#isStopped && !isGone(error)) this.#problems.push(unreadable(target.unit, error));
      });
      for (const found of this.#current.splice(0).reverse()) {
        this.#found.add(found);
        if (!this.#byDigest.get(found.digest)?.push(found)) this.#byDigest.set(found.digest, [found]);
      }
    }
    this.#isDone = true;
    this.options.onChange?.();
    return this.result;
  }

  stop(): void {
    this.#isStopped = true;
    this.#reading.abort();
  }

  #read(target: Target): Promise<void> {
    const { file, subagentId } = splitTranscript(target.unit);
    const place = `${target.session.agent} ${file}`;
    const known = this.#waiting.get(place);
    if (known) {
      for (const match of known.get(subagentId) ?? []) this.#add({ ...match, target });
      known.delete(subagentId);
      return Promise.resolve();
    }
    const others = new Map<string | undefined, Match[]>();
    this.#waiting.set(place, others);
    const reading = this.#reading;
    const wanted = { pattern: this.#pattern, tools: this.query.tools };
    const done = withWatchdog(NO_PROGRESS_MS, ({ onProgress }) => {
      const options = { signal: reading.signal, onProgress, mayBlock: this.options.mayBlock };
      return searchTranscript(target.transcripts, file, wanted, options, () => {
        this.#current = [];
        others.clear();
        return (match, id) => {
          if (id === subagentId) return this.#add({ ...match, target });
          const matches = others.get(id) ?? [];
          others.set(id, matches);
          if (matches.push(match) > this.query.limit + 1) matches.shift();
        };
      });
    });
    // A read that the watchdog gave up on must add nothing later.
    return done.catch((error) => {
      reading.abort();
      this.#reading = new AbortController();
      throw error;
    });
  }

  #add(found: Found): void {
    const twin = this.#byDigest.get(found.digest)?.find((other) => this.#found.has(other) && isCopy(found, other));
    if (twin && (twin.at !== null || found.at === null)) return;
    // The one with a time is the original.
    if (twin) this.#found.delete(twin);
    // One more than the limit tells that the list is cut.
    if (this.#current.push(found) > this.query.limit + 1) this.#current.shift();
    this.options.onChange?.();
  }
}
