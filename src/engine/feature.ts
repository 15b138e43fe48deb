// How a feature takes part in the engine's work. The engine knows no feature but through these.
import type { Home } from "../agents/agent";
import type { RootIndex } from "../index/root-index";
import type { SessionReading } from "../model/compose";
import type { DoctorSection, ReportProblems } from "../model/problem";
import type { RescanMode, RescanResult } from "../model/rescan";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import type { Sink } from "../model/sink";
import type { Status } from "../model/status";
import type { RootFolder } from "./discovery";
import type { Engine } from "./engine";
import type { ListMode } from "./listing";
import type { Moment } from "./stall-detector";
import type { Steps } from "./steps";

export interface FeatureContext {
  stateDir: string;
  settings(): Settings;
  /** See `Configuration.withHosts`. */
  withHosts(): boolean;
  report: ReportProblems;
  steps: Steps;
}

export type FeatureClass<Made extends Feature = Feature> = new (context: FeatureContext) => Made;

/** An engine has one of each. No method may throw: a failure is reported as a problem. */
export interface Feature {
  openRoot?(root: FeatureRoot): RootFeature;
  /** For a feature with sessions of its own: offers them to the table, in a process that looks only once. */
  list?(engine: Engine, mode: ListMode): Promise<void>;
  /** The same in a live engine, which calls it at the start and on each check. `announce` passes a change on. */
  follow?(engine: Engine, announce: () => void): Promise<void>;
  rescan?(engine: Engine, mode: RescanMode): Promise<RescanResult["roots"]>;
  /** Ends what it has started. */
  stop?(): Promise<void>;
  /** While this is true, a live engine calls `save` within seconds. */
  readonly hasUnsaved?: boolean;
  /** Also called on a clean stop. */
  save?(): Promise<void>;
  /** Saves, and keeps its part of the state folder in order. Called after a listing, and on each periodic check. */
  tidy?(): Promise<void>;
  /**
   * Looks across the sessions of every root, soon after any has changed. Resolves to whether `takeChanged` now has any.
   * `isFollowing` is false in a process that looks only once.
   */
  review?(engine: Engine, isFollowing: boolean): Promise<boolean>;
  /** A session with no record since then can need the user only while a process holds it. Known once writers were found. */
  newsSince?(): number;
  status?(): Partial<Status>;
  diagnose?(): Promise<DoctorSection | DoctorSection[]>;
}

export interface FeatureRoot {
  folder: RootFolder;
  home: Home;
  /** Not to be called before `openRoot` has returned. */
  index(): RootIndex;
  report: ReportProblems;
}

/** A feature's part in one agent folder. */
export interface RootFeature {
  /** Gets what the index reads. Only one feature may have one. */
  sink?: Sink;
  /** A change in one of these folders has `refresh` called at once. */
  watchedFolders?: string[];
  /** Called whenever the engine looks at who is writing. */
  refresh?(): Promise<void>;
  /** The main sessions to assemble again, because `complete` would now give them something else. */
  takeChanged?(sessions: ReadonlyMap<string, { session: Session }>): string[];
  /**
   * Adds the feature's fields to a session or subagent that is being assembled. Its subagents are complete.
   * It may set `reading.readAgainInMs`.
   */
  complete?(session: Session, reading: SessionReading, moment: Moment): Promise<void> | undefined;
  /** The main session with this key is no longer listed. */
  forget?(key: string): void;
  close?(): void;
}
