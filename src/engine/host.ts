import os from "node:os";
import path from "node:path";
import { agents } from "../agents";
import type { Agent } from "../agents/agent";
import { defaultStateDir } from "../indexer/store";
import { thisSystem } from "../system";
import type { System } from "../system/system";

/** What the engine takes from the machine it runs on. */
export interface Host {
  agents: Agent[];
  system: System;
  stateDir: string;
  userHome: string;
  variables: Record<string, string | undefined>;
  /** The bundle of `reader-thread.ts`. Without it, a scan reads on one thread. */
  readerScript?: string;
}

export function thisHost(stateDir = defaultStateDir()): Host {
  const readerScript = path.join(__dirname, "reader.js");
  return { agents, system: thisSystem(), stateDir, userHome: os.homedir(), variables: process.env, readerScript };
}
