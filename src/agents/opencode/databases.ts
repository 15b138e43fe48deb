// What a home reads from its databases beside their sessions.
import { errorMessage, type Problem } from "../../model/problem";
import { MINUTE } from "../../model/time";
import { MalformedError, unreadable } from "../../system/errors";
import { LiveDatabase } from "../../transcripts/sqlite/database";
import type { Sql } from "../../transcripts/sqlite/layout";
import { asText } from "../shared/fields";
import { parseRow } from "./fields";
import { queries, sessionsInMidTurn } from "./queries";
import { type Limits, parseCatalogue } from "./settings";
import { hasTable } from "./sql";
import { unreadTables } from "./unread-writes";

const CATALOGUE_KEY = "models-dev:v2:catalog";

interface Overview {
  unreadTables: string[];
  /** Where version 2 has put the catalogue, and a digest of it. */
  catalogue: [key: string, digest: string] | undefined;
}

/** Another `OPENCODE_MODELS_URL` gives another key. The one that was checked last is the one in use. */
function catalogueIn(sql: Sql): Overview["catalogue"] {
  if (!hasTable(sql, "kv")) return undefined;
  const query = `
    SELECT key, coalesce(meta ->> '$.digest', '') || size FROM (
      SELECT key, octet_length(value) AS size,
        (SELECT value FROM kv WHERE key = c.key || ':meta' AND json_valid(value)) AS meta
      FROM kv c WHERE key GLOB '${CATALOGUE_KEY}*' AND key NOT GLOB '*:meta')
    ORDER BY meta ->> '$.updatedAt' DESC, key LIMIT 1`;
  return sql.all<[string, string]>(query)[0];
}

export class Databases {
  #overviews = new Map<string, Overview | undefined>();
  readonly #catalogues = new Map<string, { digest: string; limits: Promise<Limits | undefined> }>();
  readonly #catalogueProblems = new Map<string, Problem>();

  constructor(private readonly stateDir: string) {}

  /** Returns a signature, which changes with anything that bears on every session. */
  async refresh(files: string[]): Promise<string> {
    const look = (sql: Sql) => ({ unreadTables: unreadTables(sql), catalogue: catalogueIn(sql) });
    // A database that cannot be read is reported when its sessions are listed.
    const overviews = files.map(
      async (file) => [file, await this.#answer(file, "overview", look).catch(() => undefined)] as const,
    );
    this.#overviews = new Map(await Promise.all(overviews));
    return JSON.stringify([...this.#overviews]);
  }

  sessionsInMidTurn(file: string, since: number): Promise<string[]> {
    // The answer is cached by this time, so it is rounded: a process's start time differs a little from one look to the
    // next.
    const from = since - (since % MINUTE);
    return this.#answer(file, `in mid-turn since ${from}`, (sql) => sessionsInMidTurn(sql, from)).catch(() => []);
  }

  /** Whether the database has conversation that is newer than what we can read of it. */
  hasMovedOn(file: string): boolean {
    return Boolean(this.#overviews.get(file)?.unreadTables.length);
  }

  get filesWithCatalogue(): string[] {
    return [...this.#overviews].flatMap(([file, overview]) => (overview?.catalogue ? file : []));
  }

  /** The catalogue of models is several megabytes, so it is read only when a session first needs it. */
  async catalogueOf(file: string): Promise<Limits | undefined> {
    const [key, digest] = this.#overviews.get(file)?.catalogue ?? [];
    if (key === undefined || digest === undefined) return undefined;
    if (this.#catalogues.get(file)?.digest !== digest)
      this.#catalogues.set(file, { digest, limits: this.#loadCatalogue(file, key) });
    return this.#catalogues.get(file)?.limits;
  }

  async save(): Promise<void> {
    for (const file of this.#overviews.keys()) await this.#open(file).save();
  }

  problems(): Problem[] {
    return [...this.#overviews].flatMap(([file, overview]) => {
      const moved: Problem = {
        path: file,
        code: "format-drift",
        message: `OpenCode has written sessions to tables that are not understood: ${overview?.unreadTables.join(", ")}.`,
        fix: "Update Context Ring. If it is current, the format has moved: please report it.",
        affectsFigures: true,
      };
      return [this.hasMovedOn(file) ? moved : [], this.#catalogueProblems.get(file) ?? []].flat();
    });
  }

  async #loadCatalogue(file: string, key: string): Promise<Limits | undefined> {
    this.#catalogueProblems.delete(file);
    try {
      const query = (sql: Sql) => sql.all<[string]>("SELECT value FROM kv WHERE key = ?", key);
      const [row] = await this.#open(file).snapshot(query, () => {});
      return parseCatalogue(asText(parseRow(row?.[0] ?? null)?.["body"]) ?? "");
    } catch (error) {
      // Any other failure may pass, so the next session tries again.
      if (!(error instanceof MalformedError)) this.#catalogues.delete(file);
      this.#catalogueProblems.set(file, unreadable(file, new Error(`its catalogue of models: ${errorMessage(error)}`)));
      return undefined;
    }
  }

  #answer<Result>(file: string, name: string, query: (sql: Sql) => Result): Promise<Result> {
    return this.#open(file).answer(name, query, () => {});
  }

  #open(file: string): LiveDatabase {
    return LiveDatabase.at(file, queries.readable, this.stateDir);
  }
}
