import type { Home } from "../agents/agent";
import type { Entry } from "../index/read";
import type { RootIndex } from "../index/root-index";
import { composeSession, type Reading } from "../model/compose";
import type { Presence } from "../model/liveness";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import type { Lag } from "../model/staleness";
import type { Sleep } from "../model/stall";
import { latest } from "../model/time";
import type { Root } from "./roots";
import type { Vigil } from "./vigil";

export interface Assembled {
  session: Session;
  reading: Reading;
  /** The last turn or tool result in the session or its subagents. */
  progressAt: number | null;
}

export interface Moment {
  settings: Settings;
  sleeps: Sleep[];
  now: number;
}

/** Puts a session together from its files, its agent's reading of them, and its subagents. */
export class Assembler {
  constructor(
    private readonly root: Root,
    private readonly index: RootIndex,
    private readonly home: Home,
    private readonly vigil: Vigil,
  ) {}

  /** Undefined if there is no main session with this id. */
  async assemble(id: string, moment: Moment): Promise<Assembled | undefined> {
    const files = this.index.catalog.withId(id);
    const transcripts = files.filter(({ facts }) => facts.parentId === null);
    const found =
      files.length === transcripts.length || transcripts.length > 0
        ? await this.home.read({ id, transcripts })
        : undefined;
    if (!found) return undefined;

    const lag = this.#lagOf(transcripts);
    const reading = { ...found, presence: this.vigil.reviewPresence(id, found, lag?.newestTurnAt, moment.now) };
    const assembled = await this.#withSubagents([id], reading, transcripts, moment);
    // An activity read from a transcript that we know we are behind on cannot condemn a session.
    const isBehind = lag !== undefined && !reading.presence.activity;
    const progressAt = isBehind ? moment.now : latest(assembled.progressAt, reading.presence.changedAt);
    const recorded = { progressAt, turnBeganAt: reading.facts.lastTurnBeganAt };
    Object.assign(assembled.session, this.vigil.judge(assembled.session, recorded, moment));
    return assembled;
  }

  /** `lineage` is the ids from the main session down to this one. */
  async #withSubagents(lineage: string[], reading: Reading, transcripts: Entry[], moment: Moment): Promise<Assembled> {
    const { agent, dir } = this.root;
    const id = lineage.at(-1) ?? "";
    const identity = { key: `${agent.id}:${lineage.join("/")}`, agent: agent.id, agentName: agent.name, id, home: dir };
    const lag = this.#lagOf(transcripts);
    const subagents = await this.#subagentsOf(lineage, reading.presence, moment);
    const children = subagents.map((subagent) => subagent.session);
    const session = composeSession(identity, reading, { ...moment, lag, subagents: children });
    if (transcripts.some(({ path }) => this.index.isUnreadable(path))) {
      session.context.caveats.push("The transcript cannot be read, so the figure may be missing or out of date.");
    }
    const progressAt = latest(
      reading.facts.progressAt,
      lag?.newestTurnAt,
      ...subagents.map((subagent) => subagent.progressAt),
    );
    return { session, reading, progressAt };
  }

  async #subagentsOf(lineage: string[], parent: Presence, moment: Moment): Promise<Assembled[]> {
    const files = this.index.catalog.childrenOf(lineage.at(-1) ?? "");
    const ids = new Set(
      files.flatMap(({ facts }) => (facts.id === null || lineage.includes(facts.id) ? [] : facts.id)),
    );
    const subagents = [...ids].map(async (id) => {
      const transcripts = files.filter(({ facts }) => facts.id === id);
      const reading = await this.home.read({ id, transcripts, parent });
      return reading ? [await this.#withSubagents([...lineage, id], reading, transcripts, moment)] : [];
    });
    return (await Promise.all(subagents)).flat();
  }

  #lagOf(transcripts: Entry[]): Lag | undefined {
    const lags = transcripts.flatMap(({ path }) => this.index.lagOf(path) ?? []);
    return lags.sort((a, b) => b.newestTurnAt - a.newestTurnAt)[0];
  }
}
