import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import { unknown } from "../../model/liveness";
import { type Finding, note, ok, type Problem } from "../../model/problem";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { holdsConversation } from "../holds-conversation";
import { maxBy } from "../max-by";
import { resumeLaunch } from "../resume";
import { SideFiles } from "../side-files";
import { folderInUse } from "../variables";
import { Config } from "./config";

const NO_EVIDENCE = "Pi leaves no sign of whether it is running.";

export class PiHome implements Home {
  readonly #files = new SideFiles();
  readonly #own: Config;
  /** Set once this has turned out to be a folder of transcripts alone: the one that holds Pi's models and settings. */
  #borrowed: Config | undefined;

  constructor(private readonly context: HomeContext) {
    this.#own = new Config(context.dir, this.#files);
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    await this.#files.retryFailed();
    return { heldIds: [], seesAllWriters: false, revision: await (this.#borrowed ?? this.#own).revision() };
  }

  async read({ id, transcripts }: SessionFiles): Promise<SessionReading | undefined> {
    const transcript = maxBy(transcripts, ({ facts }) => facts.lastRecordAt ?? 0);
    if (!transcript || !holdsConversation(transcript.facts)) return undefined;
    const { dir, namedDir } = this.context;
    const { path: file, facts } = transcript;
    const folder = path.relative(dir, path.dirname(file));
    const config = folder === "" ? this.#defaultConfig() : this.#own;
    const isShallow = !folder.includes(path.sep);
    return {
      transcript: file,
      facts,
      context: contextOf(facts, await this.#window(config, facts)),
      presence: unknown(NO_EVIDENCE),
      resume: resumeLaunch(id, "pi", "--session", {
        PI_CODING_AGENT_DIR: config === this.#own ? namedDir : config.dir,
        PI_CODING_AGENT_SESSION_DIR: isShallow ? path.join(namedDir, folder) : null,
      }),
    };
  }

  #defaultConfig(): Config {
    const dir = folderInUse("PI_CODING_AGENT_DIR", path.join(".pi", "agent"), this.context.environment());
    if (this.#borrowed?.dir !== dir) this.#borrowed = new Config(dir, this.#files);
    return this.#borrowed;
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
    return this.#files.problems();
  }

  async diagnose(): Promise<Finding[]> {
    const findings = [ok(`${NO_EVIDENCE} Its sessions count as live for ten minutes after a record.`)];
    if (await this.#own.sessionDir()) {
      const fix = "List both this folder and that one in contextRing.pi.dirs.";
      findings.push(note("Its sessionDir setting puts transcripts in a folder that is not discovered.", fix));
    }
    return findings;
  }
}
