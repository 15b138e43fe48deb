import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import type { SessionReading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import type { Facts } from "../../model/facts";
import { unknown } from "../../model/liveness";
import { type Finding, ok, type Problem } from "../../model/problem";
import type { Launch } from "../../model/session";
import { ifMissing } from "../../system/errors";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { FolderProcesses } from "../shared/folder-processes";
import { holdsConversation } from "../shared/holds-conversation";
import { json } from "../shared/json-text";
import { maxBy } from "../shared/max-by";
import { resumeLaunch } from "../shared/resume";
import { SideFiles } from "../shared/side-files";
import { DEFAULT_WINDOW, WINDOWS } from "./models";
import { compressionThreshold } from "./settings";

const NO_EVIDENCE = "Gemini CLI leaves no sign of whether it is running.";

const parseProjects = json(z.object({ projects: z.record(z.string(), z.string()) }));

export class GeminiHome implements Home {
  readonly #files = new SideFiles();
  readonly #processes: FolderProcesses;

  constructor(private readonly context: HomeContext) {
    this.#processes = new FolderProcesses(context.dir, context.system, {
      program: "gemini",
      packageName: "gemini-cli",
      fileName: /^session-.*\.jsonl?$/,
      foldersFor: (cwd) => this.#chatFoldersOf(cwd),
    });
  }

  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    await this.#files.retryFailed();
    const threshold = await compressionThreshold(this.#files, this.context.dir, null);
    return { heldIds: await this.#processes.refresh(), seesAllWriters: false, revision: String(threshold) };
  }

  async read({ id, transcripts }: SessionFiles): Promise<SessionReading | undefined> {
    // Resuming can leave a newer file that holds only a header. It continues a `.json` chat in a `.jsonl` beside it.
    const transcript = maxBy(
      transcripts.filter(({ facts }) => holdsConversation(facts)),
      ({ path: file, facts }) => (facts.lastRecordAt ?? 0) + (file.endsWith(".jsonl") ? 0.5 : 0),
    );
    if (!transcript) return undefined;
    const facts = { ...transcript.facts, cwd: await this.#projectOf(transcript.path) };
    return {
      transcript: transcript.path,
      facts,
      context: contextOf(facts, await this.#window(facts)),
      presence: { ...unknown(NO_EVIDENCE), ...this.#processes.presenceOf(id, facts.lastRecordAt) },
      resume: this.#resume(id),
    };
  }

  #resume(id: string): Launch | null {
    const [{ namedDir }, environment] = [this.context, this.context.environment()];
    // Under the macOS sandbox only its runtime files are there. Its settings, and the way back, are in the usual place.
    if (namedDir === path.join(environment.userHome, ".cache", ".gemini"))
      return resumeLaunch(id, "gemini", "--resume", { GEMINI_CLI_HOME: null, GEMINI_SANDBOX: "sandbox-exec" });
    // Its variable names the folder above `.gemini`, so no other folder can be resumed from.
    if (path.basename(namedDir) !== ".gemini") return null;
    return resumeLaunch(id, "gemini", "--resume", { GEMINI_CLI_HOME: path.dirname(namedDir) });
  }

  async #chatFoldersOf(cwd: string): Promise<string[]> {
    const projects = path.join(this.context.dir, "tmp");
    const entries = (await fs.readdir(projects, { withFileTypes: true }).catch(ifMissing)) ?? [];
    const folders = entries.filter((entry) => !entry.isFile()).map(({ name }) => path.join(projects, name, "chats"));
    const roots = await Promise.all(folders.map((folder) => this.#projectOf(folder)));
    return folders.filter((_, index) => roots[index] === cwd);
  }

  /** A chat does not record its folder. */
  async #projectOf(transcript: string): Promise<string | null> {
    const { dir } = this.context;
    const [, slug = ""] = path.relative(dir, transcript).split(path.sep);
    const marked = await this.#files.read(path.join(dir, "tmp", slug, ".project_root"), (text) => text.trim());
    if (marked) return marked;
    const registry = await this.#files.read(path.join(dir, "projects.json"), parseProjects);
    return Object.entries(registry?.projects ?? {}).find(([, name]) => name === slug)?.[0] ?? null;
  }

  async #window({ model, cwd }: Facts): Promise<Window> {
    const configured = configuredWindow(this.context.settings(), model);
    const tokens = configured ?? WINDOWS.get(model ?? "") ?? DEFAULT_WINDOW;
    const compactsAt = Math.round(tokens * (await compressionThreshold(this.#files, this.context.dir, cwd)));
    return { tokens, source: configured ? "setting" : "model", compactsAt };
  }

  problems(): Problem[] {
    return [...this.#processes.problems(), ...this.#files.problems()];
  }

  async diagnose(): Promise<Finding[]> {
    return [
      ok(
        `${NO_EVIDENCE} Its sessions count as live while it runs in their folder, and for ten minutes after a record.`,
      ),
    ];
  }
}
