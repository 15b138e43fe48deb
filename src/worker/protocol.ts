import type { BridgeAction, BridgePlan, SettingsEdit } from "../model/bridge";
import type { DoctorReport } from "../model/problem";
import type { PlacedSession } from "../model/relevance";
import type { RescanMode, RescanResult } from "../model/rescan";
import type { Patch } from "../model/session-patch";
import type { Configuration, Status } from "../model/status";
import type { Timeline } from "../model/timeline";
import type { Grouping, UsageChoice, UsageView } from "../model/usage";

export interface WorkerSetup {
  configuration: Configuration;
  workspaceFolders: string[];
}

/** What the editor asks of the worker. */
export interface WorkerCalls {
  configure(setup: WorkerSetup): Promise<void>;
  /** Probes every session for staleness. */
  checkEverything(): Promise<void>;
  rescan(mode: RescanMode): Promise<RescanResult>;
  doctor(): Promise<DoctorReport>;
  planStatusLine(action: BridgeAction): Promise<BridgePlan[]>;
  applyStatusLine(action: BridgeAction, home: string, edit: SettingsEdit): Promise<void>;
  /** Undefined if the session has no transcript. */
  readTimeline(key: string): Promise<Timeline | undefined>;
  closeTimeline(key: string): void;
  readUsage(choice: UsageChoice): Promise<UsageView>;
  /** As CSV. */
  exportUsage(choice: UsageChoice, by: Grouping): Promise<string>;
  /** Erases the ledger, and counts the transcripts that are still on disk again. */
  forgetUsage(): Promise<void>;
  /** For each pid: itself, its parent, and so on. */
  lineages(pids: number[]): Promise<number[][]>;
  /** True for exactly one caller, across all windows. */
  claimNotice(episode: string): Promise<boolean>;
  ping(): void;
  /** Releases the lock, which terminating the thread would leave behind. */
  stop(): Promise<void>;
}

export interface Update {
  changed: Patch<PlacedSession>[];
  removedKeys: string[];
  status?: Status;
}

/** What the worker tells the editor. It awaits each update, so that a flood reaches the editor as many short tasks. */
export interface WorkerEvents {
  onUpdate(update: Update): void;
}

/** Either end of a message channel. */
export interface Port {
  postMessage(message: unknown): void;
  on(event: "message", listener: (message: unknown) => void): unknown;
}
