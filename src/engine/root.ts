// Wires up the parts that serve one agent folder. None starts work by itself: a listing or a `RootScheduler` calls each.
import type { Environment, Home } from "../agents/agent";
import type { Catalog } from "../index/catalog";
import { RootIndex } from "../index/root-index";
import { SavedIndex } from "../index/saved-index";
import { Store } from "../index/store";
import type { ReportProblems } from "../model/problem";
import type { Settings } from "../model/settings";
import { Transcripts } from "../transcripts/transcripts";
import type { RootFolder } from "./discovery";
import type { Feature, RootFeature } from "./feature";
import type { Host } from "./host";
import type { ProblemRegistry } from "./problems";
import { Publisher } from "./publisher";
import { Scanner } from "./scanner";
import type { SessionTable } from "./session-table";
import type { Sleeps } from "./sleeps";
import { Steps } from "./steps";
import { Writers } from "./writers";

/** What every root shares. */
export interface Shared {
  readonly host: Host;
  readonly environment: Environment;
  readonly settings: Settings;
  readonly sleeps: Sleeps;
  readonly table: SessionTable;
  readonly registry: ProblemRegistry;
  readonly features: Feature[];
}

/** A caller takes the parts that it needs. */
export interface Root {
  folder: RootFolder;
  home: Home;
  transcripts: Transcripts;
  catalog: Catalog;
  index: RootIndex;
  store: Store;
  saved: SavedIndex;
  writers: Writers;
  scanner: Scanner;
  publisher: Publisher;
  steps: Steps;
  report: ReportProblems;
  /** Stops any scan, and takes the root's sessions and problems off show. */
  close(): Promise<void>;
}

export async function createRoot(folder: RootFolder, shared: Shared): Promise<Root> {
  const { agent, dir } = folder;
  const { stateDir, system, readerScript } = shared.host;
  const settings = () => shared.settings;
  const home = await agent.openHome({ ...folder, stateDir, system, environment: () => shared.environment, settings });
  const report = shared.registry.reporterFor(home);
  const steps = new Steps(dir, report);
  const features: RootFeature[] = shared.features.map(
    (feature) => feature.openRoot?.({ folder, home, report, index: () => index }) ?? {},
  );
  const transcripts = new Transcripts(agent, dir);
  const index = new RootIndex(transcripts, report, features.find(({ sink }) => sink)?.sink);
  const store = new Store(stateDir, agent.id, dir);
  const saved = new SavedIndex(index, store, report);
  const writers: Writers = new Writers({ home, features, steps, report }, (ids) => publisher.markChanged(ids));
  const scanner = new Scanner({ folder, index, saved, writers, report, settings, readerScript });
  const publisher = new Publisher({ folder, home, index, writers, features, steps, report }, shared);

  async function close(): Promise<void> {
    publisher.close();
    shared.registry.forget(home);
    for (const feature of features) feature.close?.();
    await scanner.stop();
  }
  const { catalog } = index;
  return { folder, home, transcripts, catalog, index, store, saved, writers, scanner, publisher, steps, report, close };
}

/** Merges the saved index if it has changed. Returns the paths whose entries were taken from it. */
export async function loadSaved({ steps, saved }: Root): Promise<string[]> {
  return (await steps.attempt("Loading the index", () => saved.load())) ?? [];
}

/** How every use of a whole root begins: what was saved, then what is on disk now and who is writing. */
export async function startRoot(root: Root): Promise<void> {
  await loadSaved(root);
  await Promise.all([root.index.list(), root.writers.find()]);
}

export async function tidyHome({ steps, home }: Root): Promise<void> {
  await steps.attempt("Tidying the state folder", async () => home.tidy?.());
}
