import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../engine/engine";
import type { Feature, FeatureContext } from "../../engine/feature";
import type { ListMode } from "../../engine/listing";
import { onHost } from "../../model/hosts";
import { type DoctorSection, ok, trouble } from "../../model/problem";
import type { RescanMode, RescanResult } from "../../model/rescan";
import type { Status } from "../../model/status";
import { Attention } from "../attention/attention";
import type { EngineCopy } from "./bootstrap";
import type { RemoteHost } from "./remote-host";
import { progressOf } from "./report";

/** Adds the sessions and usage of the hosts that the settings name. With none, it loads and starts nothing. */
export class Hosts implements Feature {
  readonly all = new Map<string, RemoteHost>();
  #copy: EngineCopy | undefined;
  #announce: (() => void) | undefined;
  #listing: Promise<unknown> | undefined;
  #isStopped = false;

  constructor(private readonly context: FeatureContext) {}

  get hasUnsaved(): boolean {
    return [...this.all.values()].some(({ sessions }) => sessions.hasUnsaved);
  }

  async list(engine: Engine, mode: ListMode): Promise<void> {
    this.#listing ??= this.#match(engine).then(() => this.#forEach((host) => host.list(mode)));
    await this.#listing;
    await this.review(engine);
  }

  async follow(engine: Engine, announce: () => void): Promise<void> {
    this.#announce = announce;
    await this.#match(engine);
    for (const host of this.all.values()) host.check();
  }

  /** A host that has failed is tried again at once. */
  async rescan(engine: Engine, mode: RescanMode): Promise<RescanResult["roots"]> {
    await this.#match(engine);
    const outcomes = await this.#forEach(async (host) => {
      host.connect();
      if (!this.#announce) await host.listed();
      const result = await host.attempt("Rescanning", () => host.calls.rescan(mode));
      return (result?.roots ?? []).map((outcome) => ({ ...outcome, root: onHost(host.name, outcome.root) }));
    });
    return outcomes.flat();
  }

  /** It offers the sessions again by itself, so the roots have nothing to do. */
  async review(engine: Engine): Promise<boolean> {
    if (this.all.size === 0) return false;
    if ([...this.all.values()].some(({ sessions }) => sessions.hasUnseen)) await engine.feature(Attention).load();
    for (const host of this.all.values()) {
      host.sessions.refresh();
      void host.sendMarks();
    }
    this.#announce?.();
    return false;
  }

  status(): Partial<Status> {
    const hostProgress = [...this.all].flatMap(([name, { state }]) => progressOf(name, state) ?? []);
    return hostProgress.length > 0 ? { hostProgress } : {};
  }

  async diagnose(): Promise<DoctorSection[]> {
    const reports = await this.#forEach(async (host) => {
      const { sections = [] } = (await host.attempt("Asking its Doctor", () => host.calls.doctor())) ?? {};
      const { failure } = host.state;
      const state = failure
        ? trouble(failure.message, failure.fix)
        : ok(progressOf(host.name, host.state) ?? "It answers.");
      return [
        { title: `Host ${host.name}`, findings: [state] },
        ...sections
          // Its problems are among ours.
          .filter(({ title }) => title !== "Problems")
          .map((section) => ({ ...section, title: `On ${host.name}: ${section.title}` })),
      ];
    });
    return reports.flat();
  }

  async save(): Promise<void> {
    await this.#forEach(
      async ({ name, sessions }) =>
        sessions.hasUnsaved && this.context.steps.attempt(`Saving what ${name} last told`, () => sessions.save()),
    );
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#forEach(async (host) => {
      // The saved sessions then have the time at which they were last known to be right.
      host.sessions.hasUnsaved ||= host.isUp;
      if (!this.#announce) await host.sendMarks();
      await host.close();
    });
    await this.save();
  }

  #forEach<Result>(work: (host: RemoteHost) => Promise<Result>): Promise<Result[]> {
    return Promise.all([...this.all.values()].map(work));
  }

  /** Connects the hosts that the settings have gained, and lets go of those that they have lost or changed. */
  async #match(engine: Engine): Promise<void> {
    const wanted = () => (this.context.withHosts() && !this.#isStopped ? this.context.settings().hosts : {});
    if (this.all.size + Object.keys(wanted()).length === 0) return;
    const [{ RemoteHost }, { describeEngine }, { LastHeard }] = await Promise.all([
      import("./remote-host"),
      import("./bootstrap"),
      import("./last-heard"),
    ]);
    this.#copy ??= await engine.steps.attempt("Reading the engine's own files", () =>
      describeEngine(engine.host.bundleFolder),
    );
    const addedAt = new Map<string, number | undefined>();
    for (const name of Object.keys(wanted()).filter(
      (each) => !isDeepStrictEqual(wanted()[each], this.all.get(each)?.setting),
    )) {
      const saved = new LastHeard(this.context.stateDir, name);
      addedAt.set(name, await engine.steps.attempt("Recording a new host", () => saved.addedAt()));
    }
    if (this.#isStopped) return;

    for (const [name, host] of this.all) {
      const setting = wanted()[name];
      // An entry with a mistake in it has not been removed, so its host stays as it was.
      const isInvalid = !setting && Object.hasOwn(Object(engine.configuration.settings["hosts"]), name);
      if (isInvalid || isDeepStrictEqual(setting, host.setting)) continue;
      this.all.delete(name);
      engine.remotes.delete(name);
      engine.table.withdrawAll(host.sessions);
      engine.report(`host ${name}`, []);
      void host.close(setting === undefined);
      if (!setting) void engine.steps.attempt("Forgetting a host", () => host.sessions.lastHeard.remove());
    }
    for (const [name, setting] of Object.entries(wanted())) {
      if (this.all.has(name) || !this.#copy) continue;
      const host = new RemoteHost(name, setting, engine, this.#copy, addedAt.get(name) ?? Date.now(), this.#announce);
      this.all.set(name, host);
      engine.remotes.set(name, host.calls);
      host.connect();
    }
  }
}
