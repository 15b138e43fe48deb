// One search of this machine and of every other host, each of which scans its own transcripts.
import { setTimeout as delay } from "node:timers/promises";
import type { Engine } from "../../engine/engine";
import { onHost } from "../../model/hosts";
import { errorMessage } from "../../model/problem";
import { byRecency } from "../../model/relevance";
import { Search, type SearchOptions } from "./search";
import type { SearchCalls, SearchQuery, SearchResult } from "./types";

/** A host sends all its hits each time, so it is not asked after every one. */
const ASK_AGAIN_MS = 100;
const NOTHING_YET: SearchResult = { hits: [], truncated: false, problems: [], isDone: false };

let lastId = 0;

export class SearchEverywhere {
  readonly #id = ++lastId;
  readonly #local: Search;
  readonly #byHost: Map<string, SearchResult>;
  #isStopped = false;

  constructor(
    private readonly engine: Engine,
    private readonly query: SearchQuery,
    private readonly options: SearchOptions = {},
  ) {
    this.#local = new Search(engine, query, options);
    const chosen = query.keys && new Set(query.keys.map((key) => engine.table.find(key)?.host));
    const hosts = [...engine.remotes.keys()].filter((host) => chosen?.has(host) ?? true);
    this.#byHost = new Map(hosts.map((host) => [host, NOTHING_YET]));
  }

  get result(): SearchResult {
    if (this.#byHost.size === 0) return this.#local.result;
    const results = [[null, this.#local.result] as const, ...this.#byHost];
    // Of a session that two hosts can see, the hits come from the one that shows it.
    const found = results.flatMap(([host, { hits }]) =>
      hits.flatMap((hit) => {
        const session = this.engine.table.find(hit.key);
        return session?.host === host ? { hit, session } : [];
      }),
    );
    found.sort((a, b) => (a.session === b.session ? 0 : byRecency(a.session, b.session)));
    return {
      hits: found.slice(0, this.query.limit).map(({ hit }) => hit),
      truncated: found.length > this.query.limit || results.some(([, { truncated }]) => truncated),
      problems: results.flatMap(([host, { problems }]) =>
        problems.map((problem) => ({ ...problem, path: onHost(host, problem.path) })),
      ),
      isDone: results.every(([, { isDone }]) => isDone),
    };
  }

  async run(): Promise<SearchResult> {
    await Promise.all([this.#local.run(), ...[...this.#byHost.keys()].map((host) => this.#runOn(host))]);
    return this.result;
  }

  stop(): void {
    this.#isStopped = true;
    this.#local.stop();
    for (const [host, { isDone }] of this.#byHost)
      if (!isDone) void this.#attempt(host, () => this.engine.callsOn<SearchCalls>(host).stopSearch(this.#id));
  }

  #runOn(host: string): Promise<void> {
    return this.#attempt(host, async () => {
      const calls = this.engine.callsOn<SearchCalls>(host);
      await calls.startSearch(this.#id, this.query);
      while (!this.#isStopped) {
        const result = await calls.searchProgress(this.#id);
        if (!result) return;
        this.#note(host, result);
        if (result.isDone) return;
        await delay(ASK_AGAIN_MS);
      }
    });
  }

  /** A host that fails costs only its own hits. */
  async #attempt(host: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const message = `It was not searched: ${errorMessage(error)}`;
      const problems = [
        { code: "host-failed", path: "", message, fix: "Search again once it answers.", affectsFigures: true } as const,
      ];
      this.#note(host, { ...NOTHING_YET, ...this.#byHost.get(host), problems, isDone: true });
    }
  }

  #note(host: string, result: SearchResult): void {
    this.#byHost.set(host, result);
    this.options.onChange?.();
  }
}
