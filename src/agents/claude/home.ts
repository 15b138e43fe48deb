import path from "node:path";
import * as z from "zod";
import type { SessionReading } from "../../model/compose";
import { blankFacts, type Facts, IDLE, WORKING } from "../../model/facts";
import { DEAD, type Presence, unknown } from "../../model/liveness";
import type { SharedObservations } from "../../model/observations";
import type { Finding, Problem } from "../../model/problem";
import { label } from "../../model/text";
import { SECOND } from "../../model/time";
import { expandFolder } from "../../system/paths";
import type { Home, HomeContext, SessionFiles, Transcript, Writers } from "../agent";
import { json } from "../shared/json-text";
import { maxBy } from "../shared/max-by";
import { resumeLaunch } from "../shared/resume";
import { flag, text } from "../shared/schema";
import { SideFiles } from "../shared/side-files";
import { foldersNamedBy } from "../shared/variables";
import { isOlder } from "../shared/versions";
import { diagnoseBridge } from "./bridge/diagnose";
import { Bridge } from "./bridge/install";
import { withReport } from "./bridge/report";
import { Reports } from "./bridge/reports";
import { Jobs, withJob } from "./jobs";
import { Learner } from "./learning";
import { Pointers } from "./pointers";
import { type SettingsLayer, settingsLayers, userSettingsFile } from "./settings";
import { type ContextSources, claudeContext } from "./window";

const parseSubagentMeta = json(z.object({ description: text, agentType: text, finished: flag }));

const FIRST_WITH_PROMPTED_SUBAGENTS = "2.1.0";
/** A job's state file follows its pointer by a moment. */
const JOB_LAG_MS = 5 * SECOND;
const JOB_RECHECK_MS = SECOND / 5;
const TEAMMATE = "A teammate leaves no sign of whether it is running.";

export class ClaudeHome implements Home {
  readonly statusLine: Bridge;
  readonly #files = new SideFiles();
  /** By folder, as of the last `findWriters`. */
  readonly #layersIn = new Map<string | null, Promise<SettingsLayer[]>>();
  /** By file, the last record of each subagent of a running session that stopped without being marked as finished. */
  readonly #stoppedAt = new Map<string, number | null>();
  readonly #learner = new Learner(async (project) =>
    (await this.#layers(project)).filter(({ file }) => file !== userSettingsFile(this.context.dir)),
  );
  readonly #pointers: Pointers;
  readonly #jobs: Jobs;
  readonly #reports: Reports;

  constructor(private readonly context: HomeContext) {
    this.#pointers = new Pointers(context.system);
    this.#jobs = new Jobs(context.dir);
    this.#reports = new Reports(context.stateDir);
    this.statusLine = new Bridge(userSettingsFile(context.dir), context.stateDir);
  }

  #pointerFolders(): string[] {
    return [...new Set([path.join(this.context.dir, "sessions"), ...this.context.settings()["claude.pointerDirs"]])];
  }

  livenessFolders(): string[] {
    return [...this.#pointerFolders(), this.#reports.folder];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    await Promise.all([this.#files.retryFailed(), this.#jobs.retryFailed()]);
    this.#layersIn.clear();
    await Promise.all([this.#pointers.refresh(this.#pointerFolders()), this.#reports.refresh(), this.#layers(null)]);
    const settings = this.#files.signatureOf(userSettingsFile(this.context.dir));
    return {
      heldIds: this.#pointers.heldIds(),
      seesAllWriters: this.#pointers.unreadableReason === undefined,
      changedIds: this.#pointers.takeChangedIds(),
      revision: `${this.#pointers.unreadableReason} ${settings}`,
    };
  }

  reportingIds(): string[] {
    return this.#reports.sessionIds();
  }

  async tidy(): Promise<void> {
    await this.#reports.removeOld(this.#pointers.heldIds());
    await this.statusLine.maintain();
  }

  async read({
    id,
    transcripts,
    parent,
    transcriptsOf,
    observations,
  }: SessionFiles): Promise<SessionReading | undefined> {
    const own = newestOf(transcripts);
    if (parent) return own && this.#readSubagent(own, parent, observations);

    // A conversation that moved to the background is one session: the new one, with the old transcript until its first prompt.
    const movedTo = own?.facts.continuedIn;
    if (movedTo && (holdsConversation(newestOf(transcriptsOf(movedTo))?.facts) || this.#pointers.pointerTo(movedTo)))
      return undefined;
    const pointer = this.#pointers.pointerTo(id);
    if (!pointer && !holdsConversation(own?.facts)) return undefined;
    const job = pointer?.kind === "bg" ? await this.#jobs.read(pointer.jobId) : undefined;
    const movedFrom = holdsConversation(own?.facts) ? undefined : job?.movedFromSessionId;
    const transcript = (movedFrom && newestOf(transcriptsOf(movedFrom))) || own;
    const recorded = transcript?.facts ?? blankFacts({ id });

    const report = await this.#reports.of(id);
    const facts = { ...withReport(recorded, report), cwd: pointer?.cwd ?? recorded.cwd };
    if (pointer?.nameSource === "user") facts.userTitle ??= label(pointer.name);
    const presence =
      !pointer && facts.role === "teammate" ? unknown(TEAMMATE) : withJob(this.#pointers.presenceOf(id, facts), job);
    const env = { CLAUDE_CONFIG_DIR: this.#configDir() };
    const inEditor = (presence.surface ?? facts.surface) === "editor";
    return {
      transcript: transcript?.path ?? null,
      facts,
      ...(await this.#measure(facts, observations, {
        report: this.#reports.measureOf(id),
        startedAt: presence.startedAt,
      })),
      presence,
      resume: resumeLaunch(id, "claude", "--resume", env),
      attach: pointer?.kind === "bg" && pointer.jobId ? resumeLaunch(pointer.jobId, "claude", "attach", env) : null,
      readAgainInMs:
        pointer?.kind === "bg" && Date.now() - (presence.changedAt ?? 0) < JOB_LAG_MS ? JOB_RECHECK_MS : undefined,
      tab: inEditor
        ? { extension: "anthropic.claude-code", path: "/open", query: `session=${encodeURIComponent(id)}` }
        : null,
    };
  }

  async #readSubagent(
    { path: file, facts }: Transcript,
    parent: Presence,
    observations?: SharedObservations,
  ): Promise<SessionReading | undefined> {
    if (isWarmUp(facts)) return undefined;
    const meta = await this.#files.read(file.replace(/\.jsonl$/, ".meta.json"), parseSubagentMeta);
    const { liveness, reason } = parent;
    // The parent is busy for as long as any subagent runs.
    if (liveness === "dead" || meta?.finished) this.#stoppedAt.delete(file);
    else if (parent.activity?.state === "idle") this.#stoppedAt.set(file, facts.lastRecordAt);
    const isOver = this.#stoppedAt.get(file) === facts.lastRecordAt;
    // One that was killed with an earlier process is never marked as finished.
    const isOrphan = facts.lastRecordAt !== null && facts.lastRecordAt < (parent.startedAt ?? 0);
    return {
      transcript: file,
      facts: { ...facts, agentTitle: label(meta?.description) ?? facts.firstPrompt ?? label(meta?.agentType) },
      ...(await this.#measure(facts, observations)),
      presence:
        meta?.finished || isOrphan
          ? DEAD
          : { liveness, ...(reason && { reason }), activity: isOver ? IDLE : (facts.activity ?? WORKING) },
    };
  }

  async #measure(facts: Facts, shared?: SharedObservations, process?: Pick<ContextSources, "report" | "startedAt">) {
    await this.#learner.noteProject(facts.cwd);
    return claudeContext(facts, {
      ...process,
      settings: this.context.settings(),
      layers: await this.#layers(facts.cwd),
      learn: (rule, isLikeOthers) => this.#learner.verdict(facts, rule, isLikeOthers, shared),
    });
  }

  #layers(cwd: string | null): Promise<SettingsLayer[]> {
    const { context } = this;
    const layers =
      this.#layersIn.get(cwd) ?? settingsLayers(this.#files, context.dir, cwd, context.environment().userHome);
    this.#layersIn.set(cwd, layers);
    return layers;
  }

  /** Claude Code's login and `.claude.json` depend on whether the variable is set, so the usual folder is named only if it was. */
  #configDir(): string | null {
    const [{ namedDir }, environment] = [this.context, this.context.environment()];
    const usual = path.join(environment.userHome, ".claude");
    const isNamed = foldersNamedBy("CLAUDE_CONFIG_DIR", environment).some(
      ({ dir }) => expandFolder(dir, environment.userHome) === namedDir,
    );
    return namedDir === usual && !isNamed ? null : namedDir;
  }

  async findConnector(): Promise<Bridge> {
    return this.statusLine;
  }

  problems(): Problem[] {
    return [this.#pointers, this.#files, this.#jobs, this.#reports].flatMap((part) => part.problems());
  }

  async diagnose(sessions: SessionReading[]): Promise<Finding[]> {
    const bridge = await diagnoseBridge(sessions, this.statusLine, this.#reports, (cwd) => this.#layers(cwd));
    return [...this.#pointers.diagnose(), ...bridge];
  }
}

const newestOf = (transcripts: Transcript[]) => maxBy(transcripts, ({ facts }) => facts.lastRecordAt ?? 0);

/** A file of nothing but titles, summaries of other sessions or housekeeping such as `/clear` is no session. */
function holdsConversation(facts: Facts | undefined): boolean {
  if (!facts) return false;
  const isAllDamaged = facts.damaged !== null && facts.lastRecordAt === null;
  return facts.firstPrompt !== null || facts.tokens !== null || facts.repliesWithoutUsage > 0 || isAllDamaged;
}

/** Early versions start three stubs at each launch, and some of them record only the reply. */
const isWarmUp = ({ firstPrompt, turns, version }: Facts): boolean =>
  firstPrompt === "Warmup" || (firstPrompt === null && turns <= 1 && isOlder(version, FIRST_WITH_PROMPTED_SUBAGENTS));
