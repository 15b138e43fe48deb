// Which of a window's terminals a session runs in.
import path from "node:path";
import type { Engine } from "../engine/engine";
import { isLocal } from "../model/hosts";
import { hasOwnProcess, NOWHERE, type Sighting, type TerminalPlace } from "../model/places";
import type { Launch, Session } from "../model/session";
import { parseTime, SECOND } from "../model/time";
import { Ancestry } from "../system/ancestry";
import { type JobState, jobStates } from "../system/job-control";
import type { Invocation, System } from "../system/system";
import { isTmux, panesOf, type ServedPane } from "../system/tmux";

/** A process's start time is known to a second or so. */
const START_SLACK_MS = 2 * SECOND;

/** What is known of sessions, beside their own processes. */
export interface Clues {
  live: Session[];
  /** It takes a pass over the history, so it is called only to check a guess. */
  all(): Session[];
  launcherOf(key: string): Promise<number | undefined>;
}

/** An agent from npm runs as `node /…/bin/gemini` or `node /…/codex.js`. */
function runs({ args }: Invocation, program: string): boolean {
  const isInterpreted = /^(node|bun|sh|bash)$/.test(path.parse(args[0] ?? "").name);
  const script = isInterpreted ? args.slice(1).find((arg) => !arg.startsWith("-")) : args[0];
  return path.parse(script ?? "").name === program;
}

const isStartedAs = (invocation: Invocation, launch: Launch | null): boolean =>
  launch !== null && runs(invocation, launch.program) && launch.args.every((arg) => invocation.args.includes(arg));

/** The machine's processes at one moment. */
class Survey {
  readonly #panesByServer = new Map<number, Promise<ServedPane[]>>();
  #allSessions: Session[] | undefined;

  private constructor(
    private readonly terminalPids: number[],
    private readonly clues: Clues,
    private readonly ancestry: Ancestry,
    private readonly jobs: Map<number, JobState>,
    /** Of the processes in any terminal, in the editor or not. */
    private readonly inTerminals: Invocation[],
    private readonly tmuxServers: Invocation[],
  ) {}

  static async take(system: System, terminalPids: number[], clues: Clues): Promise<Survey> {
    const processes = await system.processes();
    const ancestry = new Ancestry(processes);
    const jobs = await jobStates(processes.map(({ pid }) => pid));
    const isInTerminal = (pid: number) => terminalPids.includes(pid) || jobs.get(pid)?.hasTerminal;
    const invocations = await system.invocations([
      ...new Set(processes.flatMap(({ pid, parentPid }) => (isInTerminal(pid) ? [pid, parentPid] : []))),
    ]);
    const inTerminals = invocations.filter(({ pid }) => isInTerminal(pid));
    const tmuxServers = invocations.filter((invocation) => !isInTerminal(invocation.pid) && isTmux(invocation));
    return new Survey(terminalPids, clues, ancestry, jobs, inTerminals, tmuxServers);
  }

  async sight(session: Session): Promise<Sighting> {
    const known = await this.#knownProcesses(session);
    if (known.length > 0) {
      // What a terminal on another host shows by now cannot be told from here.
      const sightings = await Promise.all(known.map((pid) => this.#sightProcess(pid, !isLocal(session))));
      return sightings.find(({ place }) => place) ?? sightings[0] ?? NOWHERE;
    }
    const pids = this.#unclaimedRuns(session);
    const sightings = await Promise.all(pids.map((pid) => this.#sightProcess(pid, true)));
    const written = this.#writtenDuring(pids, session);
    const [first] = sightings;
    if (first && written.length === 1 && written[0]?.key === session.key) return first;
    return { ...NOWHERE, hasProcess: first !== undefined, candidates: sightings.flatMap(({ place }) => place ?? []) };
  }

  /** Its own, else the launcher that we started for it, else those whose command line names it. */
  async #knownProcesses(session: Session): Promise<number[]> {
    if (hasOwnProcess(session)) return session.pids;
    // An agent that was started on this session may have gone on to a new one.
    const written = this.#writtenDuring(this.#unclaimedRuns(session), session);
    if (written.some(({ lastActivityAt }) => (lastActivityAt ?? "") > (session.lastActivityAt ?? ""))) return [];
    const launcher = await this.clues.launcherOf(session.key);
    if (launcher) return [launcher];
    if (session.liveness === "dead" || !isLocal(session)) return [];
    return this.inTerminals.flatMap((invocation) =>
      isStartedAs(invocation, session.attach ?? session.resume) ? invocation.pid : [],
    );
  }

  /** One pid for each run of the session's agent in its folder that is not known to belong to another session. */
  #unclaimedRuns({ resume, attach, cwd, liveness, host }: Session): number[] {
    if (!resume || attach || liveness === "dead" || host !== null) return [];
    const pids = this.inTerminals.flatMap((invocation) =>
      invocation.cwd === cwd && runs(invocation, resume.program) ? invocation.pid : [],
    );
    // An agent may start itself again as its own child.
    const outermost = pids.filter((pid) => !pids.some((other) => other !== pid && this.#isUnder(pid, other)));
    const claimed = this.clues.live
      .filter((other) => other.resume?.program === resume.program && hasOwnProcess(other) && other.surface !== "job")
      .flatMap(({ pids }) => pids);
    return outermost.filter((pid) => !claimed.some((other) => this.#isUnder(other, pid)));
  }

  /** If there is only one run, the sessions of that agent and folder that it may have written. Otherwise none. */
  #writtenDuring([pid, ...otherRuns]: number[], { agent, cwd }: Session): Session[] {
    if (pid === undefined || otherRuns.length > 0) return [];
    const startedAt = (this.ancestry.get(pid)?.startedAt ?? 0) - START_SLACK_MS;
    this.#allSessions ??= this.clues.all();
    return this.#allSessions.filter(
      (other) =>
        isLocal(other) &&
        other.agent === agent &&
        other.cwd === cwd &&
        other.liveness !== "dead" &&
        other.surface !== "job" &&
        !hasOwnProcess(other) &&
        (parseTime(other.lastActivityAt) ?? 0) >= startedAt,
    );
  }

  async #sightProcess(pid: number, isGuess: boolean): Promise<Sighting> {
    const marks = { isGuess, isSuspended: this.jobs.get(pid)?.isSuspended ?? false };
    const pane = await this.#paneOf(pid);
    const ways = pane ? pane.clients : [{ pid, pane: null }];
    const places = ways.flatMap(({ pid, pane }): TerminalPlace | never[] => {
      const terminalPid = this.ancestry.lineOf(pid).find((ancestor) => this.terminalPids.includes(ancestor));
      return terminalPid === undefined ? [] : { terminalPid, pane, ...marks };
    });
    const place = places.find(({ pane }) => pane?.isShown) ?? places[0];
    return { hasProcess: true, place, candidates: [], tmuxAttach: pane?.attach };
  }

  /** Only a server that the process runs under is asked. */
  async #paneOf(pid: number): Promise<ServedPane | undefined> {
    const line = this.ancestry.lineOf(pid);
    const server = this.tmuxServers.find((server) => line.includes(server.pid));
    if (!server) return undefined;
    const panes = this.#panesByServer.get(server.pid) ?? panesOf(server);
    this.#panesByServer.set(server.pid, panes);
    return (await panes).find((pane) => line.includes(pane.pid));
  }

  #isUnder(pid: number, ancestor: number): boolean {
    return this.ancestry.lineOf(pid).includes(ancestor);
  }
}

/** By key, the live sessions that run in these terminals. */
export async function findTerminals(
  system: System,
  terminalPids: number[],
  live: Session[],
  clues: Omit<Clues, "live"> = { all: () => live, launcherOf: async () => undefined },
): Promise<Map<string, TerminalPlace>> {
  const places = new Map<string, TerminalPlace>();
  if (terminalPids.length === 0 || live.length === 0) return places;
  const survey = await Survey.take(system, terminalPids, { ...clues, live });
  for (const session of live) {
    const { place } = await survey.sight(session);
    if (place) places.set(session.key, place);
  }
  return places;
}

/** All that can be told of where one session runs, live or not. */
export async function sight(system: System, terminalPids: number[], session: Session, clues: Clues): Promise<Sighting> {
  if (session.liveness === "dead" && !(await clues.launcherOf(session.key))) return NOWHERE;
  return (await Survey.take(system, terminalPids, clues)).sight(session);
}

/** The command that attaches to the session's tmux pane, for a process that has no editor's terminals to look in. */
export async function tmuxAttachOf({ host, table }: Engine, session: Session): Promise<Sighting["tmuxAttach"]> {
  const clues = { live: table.live(), all: () => table.all(), launcherOf: async () => undefined };
  return (await sight(host.system, [], session, clues)).tmuxAttach;
}
