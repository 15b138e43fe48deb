import path from "node:path";
import * as z from "zod";
import type { Reading } from "../../model/compose";
import { configuredWindow, contextOf, type Window } from "../../model/context";
import { unknown } from "../../model/liveness";
import { type Finding, ok, type Problem } from "../../model/problem";
import type { Home, HomeContext, Subject, Survey } from "../agent";
import { maxBy, resumeLaunch } from "../homes";
import { lenient } from "../schema";
import { json, parseJson, SideFiles } from "../side-files";
import type { GeminiMemo } from "./fold";
import { DEFAULT_WINDOW, WINDOWS } from "./models";

const NO_EVIDENCE = "Gemini CLI leaves no sign of whether it is running.";
const DEFAULT_COMPRESSION_THRESHOLD = 0.5;

const parseProjects = json(z.object({ projects: z.record(z.string(), z.string()) }));
const settings = lenient(z.object({ model: z.object({ compressionThreshold: z.number().positive().max(1) }) }));

/** Gemini CLI allows comments in its settings. */
function parseThreshold(text: string): number | undefined {
  return settings.parse(parseJson(text, { disallowComments: false }))?.model.compressionThreshold;
}

export class GeminiHome implements Home<GeminiMemo> {
  readonly #files = new SideFiles();
  #threshold: number | undefined;

  constructor(private readonly context: HomeContext<GeminiMemo>) {}

  signalFolders(): string[] {
    return [];
  }

  async survey(): Promise<Survey> {
    this.#files.expire();
    this.#threshold = await this.#files.read(path.join(this.context.dir, "settings.json"), parseThreshold);
    return { claimed: [], revision: String(this.#threshold) };
  }

  async read({ id, transcripts }: Subject<GeminiMemo>): Promise<Reading | undefined> {
    // Resuming a `.json` chat continues it in a `.jsonl` beside it.
    const transcript = maxBy(
      transcripts,
      ({ path: file, facts }) => (facts.lastRecordAt ?? 0) + (file.endsWith(".jsonl") ? 0.5 : 0),
    );
    if (!transcript) return undefined;
    const facts = { ...transcript.facts, cwd: await this.#projectOf(transcript.path) };
    const { namedDir } = this.context;
    // Its variable names the folder above `.gemini`, so no other folder can be resumed from.
    const canResume = path.basename(namedDir) === ".gemini";
    return {
      transcript: transcript.path,
      facts,
      context: contextOf(facts, this.#window(facts.model)),
      presence: unknown(NO_EVIDENCE),
      resume: canResume ? resumeLaunch(id, "gemini", "--resume", { GEMINI_CLI_HOME: path.dirname(namedDir) }) : null,
    };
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

  #window(model: string | null): Window {
    const configured = configuredWindow(this.context.settings(), model);
    const tokens = configured ?? WINDOWS.get(model ?? "") ?? DEFAULT_WINDOW;
    const compactsAt = Math.round(tokens * (this.#threshold ?? DEFAULT_COMPRESSION_THRESHOLD));
    return { tokens, source: configured ? "setting" : "model", compactsAt };
  }

  problems(): Problem[] {
    return this.#files.problems();
  }

  async diagnose(): Promise<Finding[]> {
    return [ok(`${NO_EVIDENCE} Its sessions count as live for ten minutes after a record.`)];
  }
}
