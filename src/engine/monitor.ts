import { setImmediate as breathe } from "node:timers/promises";
import type { Home } from "../agents/agent";
import { Layout } from "../index/layout";
import type { Source } from "../index/read";
import { Rescanner, type ScanHooks } from "../index/rescanner";
import { RootIndex } from "../index/root-index";
import { Store } from "../index/store";
import type { Problem } from "../model/problem";
import type { RescanMode, RootOutcome, ScanProgress } from "../model/rescan";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import { isPastGrace } from "../model/staleness";
import type { Sleep } from "../model/stall";
import { SECOND } from "../model/time";
import { type Assembled, Assembler } from "./assembler";
import type { Host } from "./host";
import { type OwnThread, Readers } from "./readers";
import type { Root } from "./roots";
import { sessionProblems } from "./session-problems";
import { Steps } from "./steps";
import { Vigil } from "./vigil";

/** How many sessions are assembled before a live update gets its turn. */
const SLICE = 100;

export interface MonitorOwner {
  host: Host;
  settings(): Settings;
  sleeps(): Sleep[];
  onSession(monitor: Monitor, key: string, session: Session | undefined): void;
  /** Sessions or problems may have changed. */
  onPublished(): void;
}

/** The sessions of one root. It does nothing by itself: a listing or a follower drives it. */
export class Monitor {
  readonly index: RootIndex;
  readonly rescanner: Rescanner;
  readonly home: Home;
  readonly steps: Steps;
  readonly sessions = new Map<string, Assembled>();
  claimed = new Set<string>();
  scan: ScanProgress | null = null;
  /** Called when there is something to publish. */
  onDirty = () => {};
  onAssembled: (id: string, session: Session | undefined) => void = () => {};

  readonly #readers: Readers;
  readonly #vigil: Vigil;
  readonly #assembler: Assembler;
  readonly #dirty = new Set<string>();
  readonly #sessionProblems = new Map<string, Problem[]>();
  #revision: string | undefined;
  #publishing: Promise<void> | undefined;

  constructor(
    readonly root: Root,
    private readonly owner: MonitorOwner,
  ) {
    const { agent, dir, namedDir } = root;
    const { system, stateDir, userHome, readerScript } = owner.host;
    this.index = new RootIndex(new Layout(dir, agent.format), ({ facts }) => this.touch([facts.id, facts.parentId]));
    this.rescanner = new Rescanner(this.index, new Store(stateDir, agent.id, dir));
    this.home = agent.openHome({
      dir,
      namedDir,
      userHome,
      stateDir,
      system,
      settings: () => owner.settings(),
      findTranscript: (matches) => this.index.catalog.all().find(({ path }) => matches(path)),
      refold: (path, digest) => this.index.refold(path, digest),
    });
    this.steps = new Steps(dir);
    this.#readers = new Readers(readerScript, root);
    this.#vigil = new Vigil(system);
    this.#assembler = new Assembler(root, this.index, this.home, this.#vigil);
  }

  problems(): Problem[] {
    const parts = [this.steps, this.#readers, this.rescanner, this.home, this.index];
    return [...this.#sessionProblems.values(), ...parts.map((part) => part.problems())].flat();
  }

  /** Marks sessions to be assembled again at the next `publish`. */
  touch(ids: Iterable<string | null>): void {
    for (const id of ids) {
      if (id === null) continue;
      this.#dirty.add(this.index.catalog.mainIdOf(id));
      // A subagent passes for a main session until its transcript names a parent.
      if (this.sessions.has(id)) this.#dirty.add(id);
    }
    this.onDirty();
  }

  postpone(ids: Iterable<string>): void {
    for (const id of ids) this.#dirty.delete(id);
  }

  /** Looks again at who is writing. */
  async survey(): Promise<void> {
    const survey = await this.steps.attempt("Looking for running sessions", () => this.home.survey());
    if (!survey) return;
    const before = this.claimed;
    this.claimed = new Set(survey.claimed);
    this.touch([...before, ...this.claimed, ...(survey.revision === this.#revision ? [] : this.sessions.keys())]);
    this.#revision = survey.revision;
  }

  /** Whether a file's name says that it belongs to a session that some process may be writing. */
  isClaimed = (source: Source | undefined): boolean => {
    const facts = this.claimed.size > 0 ? source?.blank().facts : undefined;
    return facts !== undefined && this.claimed.has(facts.parentId ?? facts.id ?? "");
  };

  scanHooks(ownThread: OwnThread): ScanHooks {
    return {
      isUrgent: this.isClaimed,
      onProgress: (progress) => {
        this.scan = progress;
      },
      helpersFor: (bytes) => this.#readers.hire(bytes, ownThread),
    };
  }

  /** Whether the last probe found turns in the session's files that have not been read. */
  isLagging(id: string): boolean {
    return this.index.catalog.familyOf(id).some((file) => this.index.lagOf(file));
  }

  probe(files: string[]): Promise<void> {
    const graceMs = this.owner.settings()["stale.graceSeconds"] * SECOND;
    return this.index.probe(files, (at) => isPastGrace(at, Date.now(), graceMs));
  }

  async rescan(mode: RescanMode): Promise<RootOutcome> {
    const minIntervalSeconds = this.owner.settings()["rescan.minIntervalSeconds"];
    const outcome = await this.rescanner.rescan(mode, minIntervalSeconds, this.scanHooks("stands-aside"));
    this.scan = null;
    if (outcome.outcome === "scanned") await this.tidy();
    return outcome;
  }

  async tidy(): Promise<void> {
    await this.steps.attempt("Removing old files from the state folder", async () => this.home.tidy?.());
  }

  async sampleChildren(which: "quiet" | "overdue"): Promise<void> {
    this.touch(
      (await this.steps.attempt("Measuring the CPU use of quiet sessions", () => this.#vigil.sampleChildren(which))) ??
        [],
    );
  }

  /** Resolves when every session marked so far has been assembled and reported. */
  publish(): Promise<void> {
    this.#publishing ??= this.#drain();
    return this.#publishing;
  }

  async #drain(): Promise<void> {
    do {
      const slice = new Set([...this.claimed].filter((id) => this.#dirty.has(id)));
      // Live sessions go out by themselves, ahead of any backlog.
      if (slice.size === 0) for (const id of this.#dirty) if (slice.add(id).size === SLICE) break;
      for (const id of slice) this.#dirty.delete(id);
      await Promise.all([...slice].map((id) => this.#assemble(id)));
      this.owner.onPublished();
      await breathe();
    } while (this.#dirty.size > 0);
    this.#publishing = undefined;
  }

  async #assemble(id: string): Promise<void> {
    const moment = { settings: this.owner.settings(), sleeps: this.owner.sleeps(), now: Date.now() };
    const result = await this.steps.attempt(`Reading session ${id}`, async () => ({
      assembled: await this.#assembler.assemble(id, moment),
    }));
    if (!result) return;
    const { assembled } = result;
    const problems = assembled ? sessionProblems(this.root.agent, assembled, this.#vigil.hasOutlivedVerdict(id)) : [];
    if (problems.length > 0) this.#sessionProblems.set(id, problems);
    else this.#sessionProblems.delete(id);
    if (assembled) this.sessions.set(id, assembled);
    else {
      this.sessions.delete(id);
      this.#vigil.forget(id);
    }
    this.owner.onSession(this, `${this.root.agent.id}:${id}`, assembled?.session);
    this.onAssembled(id, assembled?.session);
  }
}
