import path from "node:path";
import * as z from "zod";
import type { SessionReading } from "../../model/compose";
import { blankFacts, type Facts, IDLE } from "../../model/facts";
import type { Presence } from "../../model/liveness";
import type { Finding, Problem } from "../../model/problem";
import type { Context } from "../../model/session";
import { label } from "../../model/text";
import { expandFolder, localPath } from "../../system/paths";
import type { Home, HomeContext, SessionFiles, Transcript, Writers } from "../agent";
import { FolderProcesses } from "../shared/folder-processes";
import { holdsConversation } from "../shared/holds-conversation";
import { json, parseJson } from "../shared/json-text";
import { maxBy } from "../shared/max-by";
import { MovedTranscripts } from "../shared/moved-transcripts";
import { RecentProjects } from "../shared/recent-projects";
import { resumeLaunch } from "../shared/resume";
import { lenient, text } from "../shared/schema";
import { SideFiles } from "../shared/side-files";
import { contextAsStated } from "../shared/stated-window";
import { subagentPresence } from "../shared/subagent-presence";
import { folderInUse, foldersNamedBy } from "../shared/variables";
import { chatsFolder, Pointers } from "./pointers";

const DEFAULT_THRESHOLD = 0.85;
/** Room for the summary, and a margin. */
const RESERVED_TOKENS = 33_000;

/** Qwen Code merges its settings first, and then takes the default for any other value, such as a number in quotes. */
const thresholdSetting = z
  .unknown()
  .refine((value) => value !== undefined)
  .pipe(z.number().positive().max(1).catch(DEFAULT_THRESHOLD));

/** The settings may hold API keys, which this leaves behind. */
const settings = z.object({
  context: lenient(z.object({ autoCompactThreshold: thresholdSetting })),
  advanced: lenient(z.object({ runtimeOutputDir: text })),
});
const parseSettings = (source: string) => settings.safeParse(parseJson(source, { disallowComments: false })).data;
const parseSubagentMeta = json(
  z.object({ description: text, status: text, persistedCliFlags: lenient(z.object({ model: text })) }),
);

function compactsAt(window: number, threshold: number): number {
  return Math.min(threshold * window, window > RESERVED_TOKENS ? window - RESERVED_TOKENS : window);
}

export class QwenHome implements Home {
  readonly #files = new SideFiles();
  readonly #pointers: Pointers;
  /** A headless run writes no pointer. */
  readonly #headless: FolderProcesses;
  /** By session. A subagent's rows state no window, and a parent is always read before its subagents. */
  readonly #windows = new Map<string | null, Pick<Facts, "model"> & Pick<Facts["window"], "stated">>();
  readonly #moved: MovedTranscripts;
  readonly #projects = new RecentProjects((folder) =>
    this.#files.currentSignature(path.join(folder, ".qwen", "settings.json"), parseSettings),
  );
  /** Set if this folder holds only transcripts: the one that has their pointers and settings. */
  #movedFrom: string | undefined;

  constructor(private readonly context: HomeContext) {
    this.#pointers = new Pointers(context.dir, context.system, this.#files);
    this.#headless = new FolderProcesses(context.dir, context.system, {
      program: "qwen",
      packageName: "qwen-code",
      fileName: /^([^.]+)\.jsonl$/,
      foldersFor: async (cwd) => [chatsFolder(context.dir, cwd)],
    });
    this.#moved = new MovedTranscripts(context, {
      name: "runtimeOutputDir",
      parse: (source) => parseSettings(source)?.advanced?.runtimeOutputDir,
      listedIn: "qwen.dirs",
      usualHome: () => folderInUse("QWEN_HOME", ".qwen", context.environment()),
      targets: [""],
    });
  }

  /** `QWEN_RUNTIME_DIR` and the `runtimeOutputDir` setting both move the transcripts, and nothing else. */
  async #findMovedFrom(): Promise<string | undefined> {
    const environment = this.context.environment();
    const isNamedByVariable = foldersNamedBy("QWEN_RUNTIME_DIR", environment).some(
      ({ dir }) => expandFolder(dir, environment.userHome) === this.context.namedDir,
    );
    return isNamedByVariable ? folderInUse("QWEN_HOME", ".qwen", environment) : this.#moved.homeOf();
  }

  get #pointerFolder(): string {
    return path.join(this.#movedFrom ?? this.context.dir, "sessions");
  }

  #settingsIn(folder = this.#movedFrom ?? this.context.dir) {
    return this.#files.read(path.join(folder, "settings.json"), parseSettings);
  }

  livenessFolders(): string[] {
    return [this.#pointerFolder];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    this.#moved.expire();
    await this.#files.retryFailed();
    this.#movedFrom = await this.#findMovedFrom();
    const [own] = await Promise.all([this.#settingsIn(), this.#pointers.refresh(this.#pointerFolder)]);
    const changedIds = await this.#projects.changedIds();
    const revision = `${this.#movedFrom} ${this.#pointers.unreadableReason} ${own?.context?.autoCompactThreshold}`;
    const heldIds = [...this.#pointers.heldIds(), ...(await this.#headless.refresh(this.#pointers.pids()))];
    return { heldIds, changedIds, seesAllWriters: false, revision };
  }

  async read({ id, transcripts, parent }: SessionFiles): Promise<SessionReading | undefined> {
    const transcript = maxBy(transcripts, ({ facts }) => facts.lastRecordAt ?? 0);
    if (parent) return transcript && this.#readSubagent(transcript, parent);

    const pointer = this.#pointers.pointerTo(id);
    const recorded = transcript?.facts ?? blankFacts({ id });
    if (!pointer && !holdsConversation(recorded)) return undefined;
    const facts = { ...recorded, cwd: pointer?.cwd ?? recorded.cwd, activity: recorded.activity ?? IDLE };
    this.#windows.set(id, { model: facts.model, stated: facts.window.stated });
    const [{ namedDir }, movedFrom] = [this.context, this.#movedFrom];
    const presence = await this.#pointers.presenceOf(id, transcript?.path ?? "", recorded);
    const isHeadless = presence.surface === "job";
    return {
      transcript: transcript?.path ?? null,
      facts: isHeadless ? { ...facts, surface: "job" } : facts,
      context: await this.#contextOf(facts),
      presence: isHeadless ? { ...presence, ...this.#headless.presenceOf(id, facts.lastRecordAt) } : presence,
      resume: resumeLaunch(id, "qwen", "--resume", {
        QWEN_HOME: movedFrom ?? namedDir,
        QWEN_RUNTIME_DIR: movedFrom ? namedDir : null,
      }),
    };
  }

  async #readSubagent({ path: file, facts: recorded }: Transcript, parent: Presence): Promise<SessionReading> {
    const meta = await this.#files.read(file.replace(/\.jsonl$/, ".meta.json"), parseSubagentMeta);
    const model = label(meta?.persistedCliFlags?.model);
    const parents = this.#windows.get(recorded.parentId);
    const window = { ...recorded.window, stated: parents?.model === model ? parents.stated : null };
    const facts = { ...recorded, model, window, agentTitle: label(meta?.description) };
    // One that was killed with an earlier process is never marked as finished.
    const isOrphan = facts.lastRecordAt !== null && facts.lastRecordAt < (parent.startedAt ?? 0);
    const presence = subagentPresence(parent, isOrphan || (meta?.status ?? "running") !== "running");
    return { transcript: file, facts, context: await this.#contextOf(facts), presence };
  }

  async #contextOf(facts: Facts): Promise<Context> {
    const project = localPath(facts.cwd ?? "");
    const layers = [
      project ? await this.#settingsIn(path.join(project, ".qwen")) : undefined,
      await this.#settingsIn(),
    ];
    if (facts.id !== null) await this.#projects.add(facts.id, facts);
    const threshold = layers.find((layer) => layer?.context)?.context?.autoCompactThreshold ?? DEFAULT_THRESHOLD;
    return contextAsStated(facts, this.context.settings(), (window) => compactsAt(window, threshold));
  }

  problems(): Problem[] {
    return [...this.#pointers.problems(), ...this.#headless.problems(), ...this.#files.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    return [...this.#pointers.diagnose(), ...(await this.#moved.diagnose())];
  }
}
