import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf } from "../../model/context";
import type { Presence } from "../../model/liveness";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import type { Launch } from "../../model/session";
import { databaseOf } from "../../sources/sqlite/source";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { maxBy, resumeLaunch } from "../homes";
import { USUAL_DATABASE } from "./folders";
import { Holders } from "./holders";
import { ModelLimits } from "./limits";

const REPLACED_LIMITS = "This provider sets its limits when OpenCode starts, so OpenCode may use another window.";

/** A subagent runs in its parent's process, and takes its activity from its own rows. */
function within({ liveness, reason, activity }: Presence): Presence {
  return { liveness, activity, ...(reason && { reason }) };
}

export class OpenCodeHome implements Home {
  readonly #holders: Holders;
  readonly #limits: ModelLimits;

  constructor(
    private readonly context: HomeContext,
    isDatabase: (name: string) => boolean,
  ) {
    this.#holders = new Holders(context.dir, isDatabase, context.system);
    this.#limits = new ModelLimits(context.environment);
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    const revisions = await Promise.all([this.#holders.refresh(), this.#limits.refresh()]);
    return { heldIds: await this.#holders.heldIds(), seesAllWriters: false, revision: revisions.join(" ") };
  }

  async read({ id, transcripts, parent }: SessionFiles): Promise<SessionReading | undefined> {
    // A copy of the database beside it holds the same sessions.
    const transcript = maxBy(
      transcripts,
      ({ path: unit, facts }) => (facts.lastRecordAt ?? 0) + (databaseOf(unit).endsWith(USUAL_DATABASE) ? 0.5 : 0),
    );
    if (!transcript) return undefined;
    const { facts } = transcript;
    // Some front ends create a session before anything is said. One that has not been read has no version.
    if (facts.version !== null && facts.lastRecordAt === null && !facts.damaged) return undefined;

    const { provider, model, cwd } = facts;
    const configured = configuredWindow(this.context.settings(), `${provider}/${model}`, model);
    const window = model === null ? null : await this.#limits.windowOf(provider ?? "", model, cwd, configured);
    const context = contextOf(facts, window);
    if (window?.source === "guess") context.caveats.push(REPLACED_LIMITS);
    const file = databaseOf(transcript.path);
    return {
      transcript: file,
      unit: transcript.path,
      facts,
      context,
      presence: parent ? within(parent) : this.#holders.presenceOf(id, file, facts),
      resume: parent ? null : this.#resume(id, file),
    };
  }

  #resume(id: string, file: string): Launch | null {
    const { namedDir } = this.context;
    const isDataFolder = path.basename(namedDir) === "opencode";
    return resumeLaunch(id, "opencode", "--session", {
      ...(isDataFolder && { XDG_DATA_HOME: path.dirname(namedDir) }),
      OPENCODE_DB: isDataFolder && path.basename(file) === USUAL_DATABASE ? null : file,
    });
  }

  problems(): Problem[] {
    return [...this.#holders.problems(), ...this.#limits.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    const catalogue = `The catalogue of models, ${this.#limits.catalogueFile},`;
    const fix =
      "OpenCode downloads it at start-up. Until then, only a model with a limit in its settings has a percent.";
    return [
      ...this.#holders.diagnose(),
      this.#limits.hasCatalogue ? ok(`${catalogue} was read.`) : note(`${catalogue} was not read.`, fix),
    ];
  }
}
