// How a feature takes part in the engine's work. The engine knows no feature but through these.
import type { Home } from "../agents/agent";
import type { RootIndex } from "../index/root-index";
import type { SessionReading } from "../model/compose";
import type { DoctorReport, ReportProblems } from "../model/problem";
import type { Session } from "../model/session";
import type { Settings } from "../model/settings";
import type { Sink } from "../model/sink";
import type { Status } from "../model/status";
import type { RootFolder } from "./discovery";
import type { Engine } from "./engine";
import type { Moment } from "./stall-detector";
import type { Steps } from "./steps";

export interface FeatureContext {
  stateDir: string;
  settings(): Settings;
  report: ReportProblems;
  steps: Steps;
}

export type FeatureClass<Made extends Feature = Feature> = new (context: FeatureContext) => Made;

/** An engine has one of each. No method may throw: a failure is reported as a problem. */
export interface Feature {
  openRoot(root: FeatureRoot): RootFeature;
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
  diagnose?(): Promise<DoctorReport["sections"][number]>;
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
