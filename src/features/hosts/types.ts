import type { Launch } from "../../model/session";
import type { SeenUntil } from "../attention/types";

/** What is copied to a host: the worker, and the files that it loads when it needs them. */
export const ENGINE_FILES = [
  "worker.js",
  "reader.js",
  "chokidar.js",
  "price-table.js",
  "sqlite.js",
  "sqlite3.wasm",
  "ws.js",
  "yaml.js",
];
/** Below the home folder there. */
export const COPIES_FOLDER = ".cache/context-ring/hosts";

/** What the loader is told on its command line. */
export interface LoaderOrder {
  /** Begins each line that it prints, so that a login banner is not taken for one. */
  token: string;
  /** Stands for this machine and its name for the host, so that removing the host leaves other machines' copies. */
  owner: string;
  /** The SHA-256 of the engine's files, one after the other. */
  hash: string;
  files: [name: string, bytes: number][];
}

/** One file of a host's ledger. For each of its batches, the marks up to which that counts its transcript. */
export interface LedgerPart {
  name: string;
  ends: number[][];
}

/** What a worker answers only when it runs on another host. */
export interface FarCalls {
  noteSeen(key: string, until: SeenUntil): Promise<void>;
  /** The parts that have come or changed since the last call. */
  takeLedgerNews(): Promise<LedgerPart[]>;
  /** In base64. None if the part has gone: its batches then come again in another. */
  readBatches(part: string, indexes: number[]): Promise<string[]>;
  /** Has tmux show the session's pane. Returns the command that attaches to it, or null if it is in none. */
  selectPane(key: string): Promise<Launch | null>;
  removeCopy(): Promise<void>;
}

/** How the user gets to a session on another host. */
export interface Way {
  /** For a terminal here. Null if it is not known how to get a terminal on that host. */
  launch: Launch | null;
  /** What to type in a shell there. */
  command: string;
}

export interface HostsCalls {
  /** Undefined if the session is in no tmux pane, and cannot be attached to in another way. */
  wayToJump(key: string): Promise<Way | undefined>;
  wayToResume(key: string): Promise<Way | undefined>;
  /** Resolves to the cause and remedy if the host does not answer. */
  tryHost(name: string): Promise<string | undefined>;
  /** Resolves to whether our copy there is gone. */
  removeCopyFrom(name: string): Promise<boolean>;
}
