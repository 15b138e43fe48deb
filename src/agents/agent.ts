import type { BridgeAction, SettingsEdit } from "../model/bridge";
import type { Reading } from "../model/compose";
import type { Facts } from "../model/facts";
import type { Line } from "../model/json-line";
import type { Presence } from "../model/liveness";
import type { Finding, Problem } from "../model/problem";
import type { FolderSetting, Settings } from "../model/settings";
import type { System } from "../system/system";

/** The facts folded from one transcript, and what else its agent must remember to go on folding. Plain JSON data. */
export interface Digest<Memo = unknown> {
  facts: Facts;
  memo: Memo;
}

export interface Transcript<Memo = unknown> extends Digest<Memo> {
  path: string;
}

/** A `log` is appended to, line by line. The others are read whole whenever they change. */
export type Storage = "log" | "zstd-log" | "document";

/** Hears the detail that a digest leaves out. A fold with a listener takes no shortcuts. */
export interface FoldListener {
  onLine?(): void;
  onTurn?(at: number, tokens: number): void;
  onCompaction?(): void;
  /** A prompt or tool call whose weight will show in the given turn, counted from 1. */
  onCause?(turn: number, name: string, target: string | null): void;
}

/** One pass over consecutive lines. The digest is up to date only after `finish`. */
export interface Fold {
  push(lines: Line[]): void;
  finish(): void;
}

/** All that the indexer knows of an agent. Paths here are segments below the agent's home. */
export interface TranscriptFormat<Memo = unknown> {
  /** The home's folders that hold transcripts. Nothing outside them is walked. */
  readonly folders: string[];
  enters(folder: string[]): boolean;
  /** Undefined if the file is no transcript. */
  storageOf(file: string[]): Storage | undefined;
  /** The digest of an empty file with this name. */
  blank(file: string[]): Digest<Memo>;
  fold(digest: Digest<Memo>, listener?: FoldListener): Fold;
}

export interface Environment {
  userHome: string;
  /** The process's variables, then any that the editor gives to an agent. */
  variables: Record<string, string | undefined>[];
}

export interface HomeContext<Memo = unknown> {
  /** With links resolved. */
  dir: string;
  /** As the user or the environment named it. */
  namedDir: string;
  userHome: string;
  stateDir: string;
  system: System;
  settings(): Settings;
  findTranscript(matches: (path: string) => boolean): Transcript<Memo> | undefined;
  /** Folds a transcript again, from its start, onto the given digest. Undefined if it cannot be read. */
  refold(path: string, digest: Digest<Memo>): Promise<Digest<Memo> | undefined>;
}

export interface Subject<Memo = unknown> {
  id: string;
  /** Every file that carries this id; none before the first prompt. */
  transcripts: Transcript<Memo>[];
  /** Set for a subagent. */
  parent?: Presence | undefined;
}

export interface Survey {
  /** Ids of the sessions that some process may be writing. */
  claimed: string[];
  /** Changes when something changed that may alter any session's reading. */
  revision: string;
}

/** One of an agent's folders, and what it keeps there beside transcripts. */
export interface Home<Memo = unknown> {
  /** Folders in which a change calls for a new survey. */
  signalFolders(): string[];
  /** Looks again at who is writing. */
  survey(): Promise<Survey>;
  /** As of the last survey. Undefined if this is no session that a user would recognise. */
  read(subject: Subject<Memo>): Promise<Reading | undefined>;
  problems(): Problem[];
  diagnose(sessions: Reading[]): Promise<Finding[]>;
  /** Removes what we keep for this home and no longer need. Called after a rescan. */
  tidy?(): Promise<void>;
  readonly statusLine?: StatusLineBridge;
}

export interface StatusLineBridge {
  plan(action: BridgeAction): Promise<SettingsEdit>;
  /** Refuses if the file is no longer what the plan was made from. */
  apply(action: BridgeAction, edit: SettingsEdit): Promise<void>;
}

export interface Agent<Memo = unknown> {
  readonly id: string;
  readonly name: string;
  readonly folderSetting: FolderSetting;
  /** What to do about a session that goes on working after its evidence of life said that it had ended. */
  readonly unseenWriterFix?: string;
  readonly format: TranscriptFormat<Memo>;
  /** Where a home may be. The folders need not exist. */
  discover(environment: Environment): Promise<string[]>;
  openHome(context: HomeContext<Memo>): Home<Memo>;
}
