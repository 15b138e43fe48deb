import type { Problem } from "./problem";
import type { ScanProgress } from "./rescan";
import type { ComputedCost } from "./session";
import type { Settings } from "./settings";

/** What a client asks of the engine. */
export interface Configuration {
  /** Unchecked values by key, without the `contextRing.` prefix. */
  settings: Record<string, unknown>;
  /** False keeps to the folders that the settings name, for every agent. */
  discover: boolean;
  /** Whether the sessions and usage of the `hosts` setting are wanted. */
  withHosts?: boolean | undefined;
  /** Variables that the editor gives to an agent, and that are not in our own environment. */
  agentVariables: Record<string, string>;
}

/** A folder that was tried as an agent's home. */
export interface TriedFolder {
  agentName: string;
  path: string;
  found: boolean;
}

/** Everything about the engine but its sessions. */
export interface Status {
  settings: Settings;
  triedFolders: TriedFolder[];
  problems: Problem[];
  /** Until the first look at every root is complete. */
  isStarting: boolean;
  scan: ScanProgress | null;
  /** Transcripts that were found, and of which nothing has been read. */
  unread: number;
  /** A line for each host whose sessions are on their way. */
  hostProgress?: string[];
  /** Of every agent, since midnight. Null if nothing was spent. */
  costToday: ComputedCost | null;
}
