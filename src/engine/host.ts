import os from "node:os";
import path from "node:path";
import { agents } from "../agents";
import type { Agent } from "../agents/agent";
import { thisSystem } from "../system";
import { stateFolder } from "../system/state-folder";
import type { System } from "../system/system";
import type { FeatureClass } from "./feature";

/** What the engine takes from the machine it runs on. */
export interface Host {
  agents: Agent[];
  features: FeatureClass[];
  system: System;
  stateDir: string;
  /** False if the user named the state folder. */
  isUsualStateDir?: boolean;
  userHome: string;
  variables: Record<string, string | undefined>;
  /** macOS and Windows send no event for a file that its writer keeps open, as Codex does. */
  reportsEveryWrite: boolean;
  /** Where the bundles are, of which other hosts are sent a copy. */
  bundleFolder: string;
  /** The bundle of `start/reader.ts`. Without it, a scan reads on one thread. */
  readerScript?: string;
}

export function thisHost(features: FeatureClass[], stateDir?: string): Host {
  return {
    agents,
    features,
    system: thisSystem(),
    stateDir: stateFolder(stateDir),
    isUsualStateDir: !stateDir && !process.env["CONTEXT_RING_STATE_DIR"],
    userHome: os.homedir(),
    variables: process.env,
    reportsEveryWrite: process.platform === "linux",
    bundleFolder: __dirname,
    readerScript: path.join(__dirname, "reader.js"),
  };
}
