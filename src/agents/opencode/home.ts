import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf } from "../../model/context";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import type { Launch } from "../../model/session";
import { databaseOf } from "../../sources/sqlite/source";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { maxBy } from "../max-by";
import { RecentProjects } from "../recent-projects";
import { resumeLaunch } from "../resume";
import { subagentPresence } from "../subagent-presence";
import { DatabaseProcesses } from "./database-processes";
import { USUAL_DATABASE } from "./folders";
import { ModelLimits } from "./limits";

const REPLACED_LIMITS = "This provider sets its limits when OpenCode starts, so OpenCode may use another window.";

export class OpenCodeHome implements Home {
  readonly #processes: DatabaseProcesses;
  readonly #limits: ModelLimits;
  readonly #projects = new RecentProjects((folder) => this.#limits.signatureFor(folder));

  constructor(
    private readonly context: HomeContext,
    isDatabase: (name: string) => boolean,
  ) {
    this.#processes = new DatabaseProcesses(context.dir, isDatabase, context.system);
    this.#limits = new ModelLimits(context.environment);
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    const revisions = await Promise.all([this.#processes.refresh(), this.#limits.refresh()]);
    const [heldIds, changedIds] = await Promise.all([this.#processes.heldIds(), this.#projects.changedIds()]);
    return { heldIds, changedIds, seesAllWriters: false, revision: revisions.join(" ") };
  }

  async read({ id, transcripts, parent }: SessionFiles): Promise<SessionReading | undefined> {
    // A copy of the database beside it holds the same sessions. Of equals `maxBy` takes the first, so the usual one leads.
    const usual = transcripts.filter(({ path: unit }) => path.basename(databaseOf(unit)) === USUAL_DATABASE);
    const transcript = maxBy([...usual, ...transcripts], ({ facts }) => facts.lastRecordAt ?? 0);
    if (!transcript) return undefined;
    const { facts } = transcript;
    // Some front ends create a session before anything is said. One that has not been read has no version.
    if (facts.version !== null && facts.lastRecordAt === null && !facts.damaged) return undefined;

    const { provider, model, cwd } = facts;
    const configured = configuredWindow(this.context.settings(), `${provider}/${model}`, model);
    const window = model === null ? null : await this.#limits.windowOf(provider ?? "", model, cwd, configured);
    if (model !== null) await this.#projects.add(id, facts);
    const context = contextOf(facts, window);
    if (window?.source === "guess") context.caveats.push(REPLACED_LIMITS);
    const file = databaseOf(transcript.path);
    return {
      transcript: file,
      unit: transcript.path,
      facts,
      context,
      presence: parent ? subagentPresence(parent) : this.#processes.presenceOf(id, file, facts),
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
    return [...this.#processes.problems(), ...this.#limits.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    const catalogue = `The catalogue of models, ${this.#limits.catalogueFile},`;
    const fix =
      "OpenCode downloads it at start-up. Until then, only a model with a limit in its settings has a percent.";
    return [
      ...this.#processes.diagnose(),
      this.#limits.hasCatalogue ? ok(`${catalogue} was read.`) : note(`${catalogue} was not read.`, fix),
    ];
  }
}
