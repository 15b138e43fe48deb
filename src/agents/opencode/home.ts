import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf } from "../../model/context";
import { type Facts, hasUnknownFormat } from "../../model/facts";
import { BETWEEN_TURNS } from "../../model/liveness";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import type { Context, Launch } from "../../model/session";
import { databaseOf, sessionIdOf } from "../../transcripts/sqlite/source";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { maxBy } from "../shared/max-by";
import { RecentProjects } from "../shared/recent-projects";
import { resumeLaunch } from "../shared/resume";
import { subagentPresence } from "../shared/subagent-presence";
import { DatabaseProcesses } from "./database-processes";
import { Databases } from "./databases";
import { providerIdOf } from "./fields";
import { USUAL_DATABASE } from "./folders";
import { ModelLimits } from "./limits";
import { type Version, versionOf } from "./units";

const MOVED_ON = "OpenCode has written to tables that are not understood, so the figure may be an older one.";

const versionAt = (unit: string) => versionOf(sessionIdOf(unit));

export class OpenCodeHome implements Home {
  readonly #processes: DatabaseProcesses;
  readonly #databases: Databases;
  readonly #limits: ModelLimits;
  readonly #projects = new RecentProjects((folder) => this.#limits.signatureFor(folder));

  constructor(
    private readonly context: HomeContext,
    isDatabase: (name: string) => boolean,
  ) {
    this.#processes = new DatabaseProcesses(context.dir, isDatabase, context.system);
    this.#databases = new Databases(context.stateDir);
    this.#limits = new ModelLimits(context.environment);
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    const revisions = await Promise.all([this.#processes.refresh(), this.#limits.refresh()]);
    const [heldIds, changedIds, overview] = await Promise.all([
      this.#processes.heldIds((file, since) => this.#databases.sessionsInMidTurn(file, since)),
      this.#projects.changedIds(),
      this.#databases.refresh(this.#processes.files),
    ]);
    return { heldIds, changedIds, seesAllWriters: false, revision: [...revisions, overview].join(" ") };
  }

  async read({ id, transcripts, parent }: SessionFiles): Promise<SessionReading | undefined> {
    // Version 2 copies each session, and a backup beside the database holds them all again. The one that was written last
    // is shown. Of equals `maxBy` takes the first, so those of the usual database and of version 2 lead.
    const rank = (unit: string) => (path.basename(databaseOf(unit)) === USUAL_DATABASE ? 2 : 0) + versionAt(unit);
    const ranked = transcripts.toSorted((a, b) => rank(b.path) - rank(a.path));
    const transcript = maxBy(ranked, ({ facts }) => facts.lastRecordAt ?? 0);
    if (!transcript) return undefined;
    const { facts, path: unit } = transcript;
    // Some front ends create a session before anything is said. One that has not been read has no version.
    if (facts.version !== null && facts.lastRecordAt === null && !facts.damaged && !hasUnknownFormat(facts))
      return undefined;

    const [file, version] = [databaseOf(unit), versionAt(unit)];
    if (facts.model !== null) await this.#projects.add(id, facts);
    // In version 2 a subagent can work on while its parent is idle.
    const isOwnTurn = version === 2 && parent?.reason === BETWEEN_TURNS.reason;
    return {
      transcript: file,
      unit,
      facts,
      context: await this.#contextOf(facts, file, version),
      presence: parent && !isOwnTurn ? subagentPresence(parent) : this.#processes.presenceOf(id, file, version, facts),
      resume: parent ? null : this.#resume(id, file),
    };
  }

  async #contextOf(facts: Facts, file: string, version: Version): Promise<Context> {
    const { model, cwd, tokens } = facts;
    const provider = facts.provider ?? "";
    const configured = configuredWindow(this.context.settings(), `${providerIdOf(provider)}/${model}`, model);
    const storedCatalogue = () => this.#databases.catalogueOf(file);
    const request = { version, provider, cwd, tokens, configured, storedCatalogue };
    const window = model === null ? null : await this.#limits.windowOf({ ...request, model });
    const context = contextOf(facts, window);
    if (window?.caveat) context.caveats.push(window.caveat);
    if (!this.#databases.hasMovedOn(file)) return context;
    return { ...context, estimate: true, caveats: [...context.caveats, MOVED_ON] };
  }

  #resume(id: string, file: string): Launch | null {
    const { namedDir } = this.context;
    const isDataFolder = path.basename(namedDir) === "opencode";
    return resumeLaunch(id, "opencode", "--session", {
      ...(isDataFolder && { XDG_DATA_HOME: path.dirname(namedDir) }),
      OPENCODE_DB: isDataFolder && path.basename(file) === USUAL_DATABASE ? null : file,
    });
  }

  tidy(): Promise<void> {
    return this.#databases.save();
  }

  problems(): Problem[] {
    return [...this.#processes.problems(), ...this.#databases.problems(), ...this.#limits.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    const catalogue = `The catalogue of models, ${this.#limits.catalogueFile},`;
    const fix =
      "OpenCode downloads it at start-up. Until then, only a model with a limit in its settings has a percent.";
    const found = this.#databases.filesWithCatalogue.map((file) => ok(`${file} holds a catalogue of models.`));
    if (this.#limits.hasCatalogue) found.push(ok(`${catalogue} was read.`));
    return [...this.#processes.diagnose(), ...(found.length > 0 ? found : [note(`${catalogue} was not read.`, fix)])];
  }
}
