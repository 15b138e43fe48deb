import path from "node:path";
import * as z from "zod";
import type { Reading } from "../../model/compose";
import { blankFacts, type Facts, IDLE, WORKING } from "../../model/facts";
import { DEAD, type Presence } from "../../model/liveness";
import type { Finding, Problem } from "../../model/problem";
import { label } from "../../model/text";
import type { Home, HomeContext, Subject, Survey, Transcript } from "../agent";
import { maxBy, resumeLaunch } from "../homes";
import { flag, text } from "../schema";
import { json, SideFiles } from "../side-files";
import { diagnoseBridge } from "./bridge/diagnose";
import { Bridge } from "./bridge/install";
import { withReport } from "./bridge/report";
import { Reports } from "./bridge/reports";
import { blankMemo, type ClaudeMemo } from "./memo";
import { Pointers } from "./pointers";
import { type SettingsLayer, settingsLayers, userSettingsFile } from "./settings";
import { claudeContext } from "./window";

const parseSubagentMeta = json(z.object({ description: text, agentType: text, finished: flag }));

export class ClaudeHome implements Home<ClaudeMemo> {
  readonly statusLine: Bridge;
  readonly #files = new SideFiles();
  /** By folder, as of the last survey. */
  readonly #layersIn = new Map<string | null, Promise<SettingsLayer[]>>();
  readonly #pointers: Pointers;
  readonly #reports: Reports;

  constructor(private readonly context: HomeContext<ClaudeMemo>) {
    this.#pointers = new Pointers(context.system);
    this.#reports = new Reports(context.stateDir);
    this.statusLine = new Bridge(userSettingsFile(context.dir), context.stateDir);
  }

  #pointerFolders(): string[] {
    return [...new Set([path.join(this.context.dir, "sessions"), ...this.context.settings()["claude.pointerDirs"]])];
  }

  signalFolders(): string[] {
    return [...this.#pointerFolders(), this.#reports.folder];
  }

  async survey(): Promise<Survey> {
    this.#files.expire();
    this.#layersIn.clear();
    await Promise.all([this.#pointers.survey(this.#pointerFolders()), this.#reports.survey(), this.#layers(null)]);
    const settings = this.#files.signatureOf(userSettingsFile(this.context.dir));
    return { claimed: this.#pointers.claimedIds(), revision: `${this.#pointers.revision()} ${settings}` };
  }

  async tidy(): Promise<void> {
    await this.#reports.removeOld(this.#pointers.claimedIds());
  }

  async read({ id, transcripts, parent }: Subject<ClaudeMemo>): Promise<Reading | undefined> {
    const transcript = maxBy(transcripts, ({ facts }) => facts.lastRecordAt ?? 0);
    if (parent) return transcript && this.#readSubagent(transcript, parent);

    const pointer = this.#pointers.pointerTo(id);
    const { facts: recorded, memo } = transcript ?? { facts: blankFacts(id, null), memo: blankMemo(false) };
    if (memo.isSubagent || !(pointer || holdsConversation(recorded))) return undefined;

    const report = await this.#reports.of(id);
    const facts = { ...withReport(recorded, report), cwd: pointer?.cwd ?? recorded.cwd };
    if (pointer?.nameSource === "user") facts.userTitle ??= label(pointer.name);
    const layers = await this.#layers(facts.cwd);
    const presence = this.#pointers.presenceOf(id, facts);
    const [settings, startedAt] = [this.context.settings(), presence.startedAt];
    const inEditor = (presence.surface ?? facts.surface) === "editor";
    return {
      transcript: transcript?.path ?? null,
      facts,
      context: claudeContext({ facts, memo }, { settings, layers, report: this.#reports.measureOf(id), startedAt }),
      presence,
      resume: resumeLaunch(id, "claude", "--resume", { CLAUDE_CONFIG_DIR: this.#configDir() }),
      tab: inEditor
        ? { extension: "anthropic.claude-code", path: "/open", query: `session=${encodeURIComponent(id)}` }
        : null,
    };
  }

  async #readSubagent(
    { path: file, facts, memo }: Transcript<ClaudeMemo>,
    parent: Presence,
  ): Promise<Reading | undefined> {
    // Early versions start three stubs at each launch.
    if (facts.firstPrompt === "Warmup") return undefined;
    const meta = await this.#files.read(file.replace(/\.jsonl$/, ".meta.json"), parseSubagentMeta);
    const layers = await this.#layers(facts.cwd);
    const { liveness, reason } = parent;
    // The parent is busy for as long as any subagent runs.
    const isOver = parent.activity?.state === "idle";
    // One that was killed with an earlier process is never marked as finished.
    const isOrphan = facts.lastRecordAt !== null && facts.lastRecordAt < (parent.startedAt ?? 0);
    return {
      transcript: file,
      facts: { ...facts, agentTitle: label(meta?.description ?? meta?.agentType) },
      context: claudeContext({ facts, memo }, { settings: this.context.settings(), layers }),
      presence:
        meta?.finished || isOrphan
          ? DEAD
          : { liveness, ...(reason && { reason }), activity: isOver ? IDLE : (facts.activity ?? WORKING) },
    };
  }

  #layers(cwd: string | null): Promise<SettingsLayer[]> {
    const layers = this.#layersIn.get(cwd) ?? settingsLayers(this.#files, this.context.dir, cwd);
    this.#layersIn.set(cwd, layers);
    return layers;
  }

  /** Null for the usual home: naming it would make Claude Code look for `.claude.json` inside it. */
  #configDir(): string | null {
    const { namedDir, userHome } = this.context;
    return namedDir === path.join(userHome, ".claude") ? null : namedDir;
  }

  problems(): Problem[] {
    return [...this.#pointers.problems(), ...this.#files.problems(), ...this.#reports.problems()];
  }

  async diagnose(sessions: Reading[]): Promise<Finding[]> {
    const bridge = await diagnoseBridge(sessions, this.statusLine, this.#reports, (cwd) => this.#layers(cwd));
    return [...this.#pointers.diagnose(), ...bridge];
  }
}

/** An empty file, or one of nothing but summaries of other sessions, is no session. */
function holdsConversation(facts: Facts): boolean {
  const { lastRecordAt, cwd, firstPrompt, userTitle, agentTitle } = facts;
  return [lastRecordAt, cwd, firstPrompt, userTitle, agentTitle].some((fact) => fact !== null);
}
