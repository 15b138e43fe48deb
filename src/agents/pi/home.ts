import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import { unknown } from "../../model/liveness";
import { type Finding, ok, type Problem } from "../../model/problem";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { FolderProcesses } from "../shared/folder-processes";
import { holdsConversation } from "../shared/holds-conversation";
import { maxBy } from "../shared/max-by";
import { MovedTranscripts } from "../shared/moved-transcripts";
import { RecentProjects } from "../shared/recent-projects";
import { resumeLaunch } from "../shared/resume";
import { SideFiles } from "../shared/side-files";
import { subagentPresence } from "../shared/subagent-presence";
import { folderInUse } from "../shared/variables";
import { Config, parseSessionDir, projectSignature } from "./config";
import { mainFolderOf } from "./layout";

const NO_EVIDENCE = "Pi leaves no sign of whether it is running.";
/** Below a root, the folders in which transcripts can lie with no folder for each project. */
const FLAT_FOLDERS = ["", "sessions"];

const projectFolder = (cwd: string) => path.join("sessions", `--${cwd.replace(/^\//, "").replace(/[/\\:]/g, "-")}--`);

export class PiHome implements Home {
  readonly #files = new SideFiles();
  readonly #own: Config;
  readonly #processes: FolderProcesses;
  readonly #moved: MovedTranscripts;
  readonly #projects = new RecentProjects((folder) => projectSignature(this.#files, folder));
  /** For the flat folders that have turned out to hold transcripts, by their path below this one. */
  readonly #flatConfigs = new Map<string, Promise<Config>>();

  constructor(private readonly context: HomeContext) {
    this.#own = new Config(context.dir, this.#files);
    this.#processes = new FolderProcesses(context.dir, context.system, {
      program: "pi",
      packageName: "pi-coding-agent",
      fileName: /^\d{4}-[\d-]+T[\d-]+Z_(.+)\.jsonl$/,
      foldersFor: async (cwd) => [projectFolder(cwd), ...FLAT_FOLDERS].map((folder) => path.join(context.dir, folder)),
    });
    this.#moved = new MovedTranscripts(context, {
      name: "sessionDir",
      parse: parseSessionDir,
      listedIn: "pi.dirs",
      usualHome: () => this.#usualHome(),
      targets: FLAT_FOLDERS,
    });
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    this.#moved.expire();
    await this.#files.retryFailed();
    for (const folder of this.#flatConfigs.keys()) this.#flatConfigs.set(folder, this.#findFlatConfig(folder));
    const configs = [this.#own, ...(await Promise.all(this.#flatConfigs.values()))];
    const revisions = await Promise.all(configs.map((config) => config.revision()));
    return {
      heldIds: await this.#processes.refresh(),
      changedIds: await this.#projects.changedIds(),
      seesAllWriters: false,
      revision: revisions.join(" "),
    };
  }

  async read({ id, transcripts, parent }: SessionFiles): Promise<SessionReading | undefined> {
    const transcript = maxBy(transcripts, ({ facts }) => facts.lastRecordAt ?? 0);
    if (!transcript || !holdsConversation(transcript.facts)) return undefined;
    const { dir, namedDir } = this.context;
    const { path: file, facts } = transcript;
    const folder = mainFolderOf(path.relative(dir, file).split(path.sep)).join(path.sep);
    const isFlat = FLAT_FOLDERS.includes(folder);
    const config = isFlat ? await this.#flatConfig(folder) : this.#own;
    const window = await this.#window(config, facts);
    if (window) await this.#projects.add(id, facts);
    const reading = { transcript: file, facts, context: contextOf(facts, window) };
    if (parent) return { ...reading, presence: subagentPresence(parent, facts.activity?.state === "idle") };
    return {
      ...reading,
      presence: { ...unknown(NO_EVIDENCE), ...this.#processes.presenceOf(id, facts.lastRecordAt) },
      resume: resumeLaunch(id, "pi", "--session", {
        PI_CODING_AGENT_DIR: config === this.#own ? namedDir : config.dir,
        PI_CODING_AGENT_SESSION_DIR: isFlat ? path.join(namedDir, folder) : null,
      }),
    };
  }

  #flatConfig(folder: string): Promise<Config> {
    const config = this.#flatConfigs.get(folder) ?? this.#findFlatConfig(folder);
    this.#flatConfigs.set(folder, config);
    return config;
  }

  /** That of the home whose `sessionDir` names the folder. With none, a variable or a flag chose it. */
  async #findFlatConfig(folder: string): Promise<Config> {
    const home = await this.#moved.homeOf(folder);
    if (home) return new Config(home, this.#files);
    return folder === "" ? this.#defaultConfig() : this.#own;
  }

  #defaultConfig(): Config {
    return new Config(this.#usualHome(), this.#files);
  }

  #usualHome(): string {
    return folderInUse("PI_CODING_AGENT_DIR", path.join(".pi", "agent"), this.context.environment());
  }

  async #window(config: Config, facts: Facts): Promise<Window | null> {
    const [provider, model] = [facts.provider ?? "", facts.model ?? ""];
    const configured = configuredWindow(this.context.settings(), `${provider}/${model}`, facts.model);
    const window = configured
      ? { tokens: configured, source: "setting" as const }
      : await config.windowOf(provider, model);
    if (!window) return null;
    const reserve = await config.reserveFor(provider, model, facts.cwd);
    return { ...window, compactsAt: reserve === null ? null : Math.max(1, window.tokens - reserve) };
  }

  problems(): Problem[] {
    return [...this.#processes.problems(), ...this.#files.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    const liveness = ok(
      `${NO_EVIDENCE} Its sessions count as live while it runs in their folder, and for ten minutes after a record.`,
    );
    return [liveness, ...(await this.#moved.diagnose())];
  }
}
