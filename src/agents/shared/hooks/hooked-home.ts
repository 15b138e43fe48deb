import type { SessionReading } from "../../../model/compose";
import { type Facts, INTERRUPTED } from "../../../model/facts";
import { DEAD, KILLED, type Presence } from "../../../model/liveness";
import type { Finding, Problem } from "../../../model/problem";
import { FILE_TIME_SLACK_MS, MINUTE, SECOND } from "../../../model/time";
import type { Home, HomeContext, SessionFiles, Writers } from "../../agent";
import { DropIn } from "./drop-in";
import { type Hook, reportsFolderOf } from "./hook";
import { type HookReport, HookReports, isFinal } from "./reports";

/** What an agent writes as it resumes or exits can follow its hook's report of that. */
const LATE_RECORDS_MS = 5 * SECOND;
/** A child that began sooner after the prompt opened is a hook, and not the approved command. */
const FASTEST_ANSWER_MS = 300;
/** How often, and for how long, to look for the approved command's process. After that, the periodic check looks. */
const LOOK = { everyMs: 2 * SECOND, forMs: 2 * MINUTE };

const wantOf = ({ state }: HookReport) =>
  state === "approval" || state === "question" || state === "plan" || state === "dialog" ? state : undefined;
const isWrittenAfter = ({ lastRecordAt }: Facts, moment: number) => (lastRecordAt ?? 0) > moment;

/** An agent's home, with what its hook reports added to each reading. */
export class HookedHome implements Home {
  readonly #reports: HookReports;
  /** The newest first. */
  #bySession = new Map<string, HookReport[]>();

  constructor(
    private readonly home: Home,
    private readonly hook: Hook,
    private readonly context: HomeContext,
  ) {
    this.#reports = new HookReports(reportsFolderOf(context.stateDir, hook.agentId), context.system);
  }

  livenessFolders(): string[] {
    return [...this.home.livenessFolders(), this.#reports.folder];
  }

  async findWriters(): Promise<Writers> {
    const [writers] = await Promise.all([this.home.findWriters(), this.#reports.refresh()]);
    const before = this.#bySession;
    this.#bySession = this.#groupBySession();
    const changed = [...new Set([...before.keys(), ...this.#bySession.keys()])].filter(
      (id) => JSON.stringify(before.get(id)) !== JSON.stringify(this.#bySession.get(id)),
    );
    const held = this.hook.provesLife ? [...this.#bySession.keys()].filter((id) => this.#aliveIn(id).length > 0) : [];
    return {
      ...writers,
      heldIds: [...new Set([...writers.heldIds, ...held])],
      changedIds: [...(writers.changedIds ?? []), ...changed],
    };
  }

  #groupBySession(): Map<string, HookReport[]> {
    const bySession = new Map<string, HookReport[]>();
    const placedPids = new Set<number>();
    for (const report of this.#reports.all) {
      // A process that has since reported another session may have left this one without saying so, or may hold both.
      const isDoubtful = this.hook.provesLife && report.liveness === "alive" && placedPids.has(report.pid);
      if (report.liveness === "alive") placedPids.add(report.pid);
      const current: HookReport = isDoubtful ? { ...report, liveness: "unknown" } : report;
      bySession.set(report.sessionId, [...(bySession.get(report.sessionId) ?? []), current]);
    }
    return bySession;
  }

  #aliveIn(id: string): HookReport[] {
    return this.#bySession.get(id)?.filter(({ liveness }) => liveness === "alive") ?? [];
  }

  async read(files: SessionFiles): Promise<SessionReading | undefined> {
    const { id, parent } = files;
    // A subagent takes on its parent's activity, but a wait is only that of whoever reported it.
    const inherited = parent?.activity?.state === "waiting" ? { ...parent, activity: undefined } : parent;
    const reading = await this.home.read({ ...files, parent: inherited });
    if (!reading) return undefined;
    const life = this.hook.provesLife && (parent?.liveness === "dead" ? DEAD : this.#lifeOf(id, reading.facts));
    const presence = life || reading.presence;

    const wait = this.#aliveIn(id).find(wantOf);
    const wants = wait && wantOf(wait);
    if (!wait || !wants || (await this.#isAnswered(wait, reading.facts))) return { ...reading, presence };
    const { reason: _reason, ...known } = presence;
    const pids = presence.pids?.includes(wait.pid) ? presence.pids : [wait.pid];
    const activity = { state: "waiting", detail: wants, wants } as const;
    const looksAgain = this.hook.missesAnswers && Date.now() - wait.at < LOOK.forMs;
    return {
      ...reading,
      presence: { ...known, liveness: "alive", pids, activity, changedAt: wait.at },
      ...(looksAgain && { readAgainInMs: LOOK.everyMs }),
    };
  }

  /** Undefined if the reports do not tell. */
  #lifeOf(id: string, facts: Facts): Presence | undefined {
    const alive = this.#aliveIn(id);
    const [newest] = alive;
    if (newest) {
      // No process has had a prompt yet, so a turn that is open was left by an earlier one.
      const isCutShort =
        facts.activity?.state !== "idle" &&
        alive.every(({ state, at }) => state === "started" && !isWrittenAfter(facts, at + LATE_RECORDS_MS));
      return {
        liveness: "alive",
        pids: alive.map(({ pid }) => pid),
        surface: newest.isJob ? "job" : undefined,
        ...(isCutShort && { activity: INTERRUPTED, changedAt: newest.at }),
      };
    }
    const reports = this.#bySession.get(id) ?? [];
    const [last] = reports;
    if (!last || reports.some(({ liveness }) => liveness === "unknown")) return undefined;
    // A later record is from a process that runs without the hook.
    if (isFinal(last) && isWrittenAfter(facts, last.at + LATE_RECORDS_MS)) return undefined;
    if (last.state !== "ended") return KILLED;
    // A job reports its end too, so an end shows that a user left only if the hook says that it was no job.
    return last.isJob === false ? { ...DEAD, wasLeft: true } : DEAD;
  }

  async #isAnswered({ state, pid, at }: HookReport, facts: Facts): Promise<boolean> {
    const [isIdle, hasGrown] = [facts.activity?.state === "idle", isWrittenAfter(facts, at + FILE_TIME_SLACK_MS)];
    if (!this.hook.missesAnswers) return isIdle && hasGrown && state !== "dialog";
    if (isIdle || hasGrown) return true;
    // The transcript stands still while an approved command runs.
    const processes = state === "approval" ? await this.context.system.processes() : [];
    return processes.some(({ parentPid, startedAt }) => parentPid === pid && startedAt > at + FASTEST_ANSWER_MS);
  }

  async findConnector(): Promise<DropIn | undefined> {
    const folder = await this.hook.findFolder();
    return folder === undefined ? undefined : new DropIn(this.hook, folder, this.context.stateDir);
  }

  problems(): Problem[] {
    return [...this.home.problems(), ...this.#reports.problems()];
  }

  async diagnose(sessions: SessionReading[]): Promise<Finding[]> {
    const own = await (await this.findConnector())?.diagnose(this.#reports.all.length);
    return [...(await this.home.diagnose(sessions)), ...(own ?? [])];
  }

  async tidy(): Promise<void> {
    await Promise.all([this.home.tidy?.(), this.#reports.tidy()]);
  }
}
