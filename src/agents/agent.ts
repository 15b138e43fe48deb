import type { BridgeAction, SettingsEdit } from "../model/bridge";
import type { SessionReading } from "../model/compose";
import type { Facts } from "../model/facts";
import type { Presence } from "../model/liveness";
import type { SharedObservations } from "../model/observations";
import type { Finding, Problem } from "../model/problem";
import type { FolderSetting, Settings } from "../model/settings";
import type { System } from "../system/system";
import type { Readable } from "../transcripts/format";

export interface Agent extends Readable {
  readonly folderSetting: FolderSetting;
  /** What an agent's folder holds its transcripts in. It tells that folder from the one above or below it. */
  readonly transcriptFolders: string[];
  /** What to do about a session that goes on working after its evidence of life said that it had ended. */
  readonly unseenWriterFix?: string;
  /** Where its folder may be. */
  candidates(environment: Environment): Candidate[];
  /** Loads its code on first use, as `loadFormat` does. */
  openHome(context: HomeContext): Promise<Home>;
}

export interface Environment {
  userHome: string;
  /** The process's variables, then any that the editor gives to an agent. */
  variables: Record<string, string | undefined>[];
}

/** A folder that need not exist. With `hasProfiles`, its siblings such as `.claude-work` are looked for too. */
export interface Candidate {
  dir: string;
  hasProfiles?: boolean;
}

export interface Transcript {
  path: string;
  facts: Facts;
  /** For a transcript with a `base` and no figure of its own: the base's facts at the point where it takes up. */
  inherited?: Facts | undefined;
}

export interface HomeContext {
  /** With links resolved. */
  dir: string;
  /** As the user or the environment named it. */
  namedDir: string;
  environment(): Environment;
  stateDir: string;
  system: System;
  settings(): Settings;
}

export interface SessionFiles {
  id: string;
  /** Every transcript that carries this id; none before the first prompt. */
  transcripts: Transcript[];
  /** Set for a subagent. */
  parent?: Presence | undefined;
  /** Another session's transcripts. This session is then read again whenever that one changes. */
  transcriptsOf(id: string): Transcript[];
  /** Left out by a caller that has no use for the window. */
  observations?: SharedObservations;
}

export interface Writers {
  /** The sessions that some process may be writing. */
  heldIds: string[];
  /** Whether a session that is not among them is known not to be running. */
  seesAllWriters: boolean;
  /** Other sessions whose reading may have changed since the last `findWriters`. */
  changedIds?: string[];
  /** Changes when something changed that may alter every session's reading. */
  revision: string;
}

/** One of an agent's folders, and what it keeps there beside transcripts. */
export interface Home {
  /** Folders in which a change may mean that a session began or ended. */
  livenessFolders(): string[];
  /** Looks again at who is writing. */
  findWriters(): Promise<Writers>;
  /** As of the last `findWriters`. Undefined if this is no session that a user would recognise. */
  read(files: SessionFiles): Promise<SessionReading | undefined>;
  /** The sessions whose reading may have a `windowReport`, as of the last `findWriters`. */
  reportingIds?(): string[];
  problems(): Problem[];
  diagnose(sessions: SessionReading[]): Promise<Finding[]>;
  /** Renews what we keep for this home, and removes what is no longer needed. */
  tidy?(): Promise<void>;
  /** Undefined if there is nothing to connect in this folder. */
  findConnector?(): Promise<Connector | undefined>;
}

/** What the user can connect so that an agent tells more than its files do: the bridge, a hook or a server. */
export interface Connector {
  /** The file or folder that is connected. Several homes can share one. */
  readonly target: string;
  /** Both are sentences, which the user reads before agreeing. */
  readonly gain: string;
  readonly cost: string;
  /** Throws if it cannot be done. */
  plan(action: BridgeAction): Promise<SettingsEdit[]>;
  /** Refuses if a file of the user's is no longer what the plan was made from. */
  apply(action: BridgeAction, edits: SettingsEdit[]): Promise<void>;
}
