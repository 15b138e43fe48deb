// Corrects or confirms a guessed window from the user's own sessions.
import type { Facts } from "../../model/facts";
import {
  judge,
  type Observation,
  observationKey,
  type Rule,
  type SharedObservations,
  type Verdict,
} from "../../model/observations";
import { type SettingsLayer, setsWindow } from "./settings";

export const ownObservations = (facts: Facts): Observation[] => facts.window.observed?.[observationKey(facts)] ?? [];

export class Learner {
  /** By project folder, whether its settings change the window. Updated whenever a session of that folder is read. */
  readonly #setsOwnWindow = new Map<string, boolean>();

  /** `projectLayers` gives a folder's settings files, without the user's. */
  constructor(private readonly projectLayers: (project: string) => Promise<SettingsLayer[]>) {}

  async noteProject(project: string | null): Promise<void> {
    if (project !== null) this.#setsOwnWindow.set(project, (await this.projectLayers(project)).some(setsWindow));
  }

  /** `isLikeOthers` is false if a setting, or a choice of 1M context that is not on record, may set this session apart. */
  async verdict(facts: Facts, rule: Rule, isLikeOthers: boolean, shared?: SharedObservations): Promise<Verdict> {
    const own = judge(rule, ownObservations(facts));
    if (!shared) return own;
    const key = observationKey(facts);
    const projects = shared.projects(key);
    await Promise.all(projects.filter((each) => !this.#setsOwnWindow.has(each)).map((each) => this.noteProject(each)));
    // Where a project's settings move the trigger, its sessions show those settings and not Claude Code's default.
    const ignoredProjects = projects.filter((project) => this.#setsOwnWindow.get(project));
    const verdict = shared.judge({ key, rule, project: facts.cwd, ignoredProjects });
    if (isLikeOthers) return verdict;

    // For a session that may differ from the others, their evidence may make the warning earlier, but never later.
    const isEarlier = verdict.window === rule.window && (verdict.compactsAt ?? Infinity) < rule.compactsAt;
    return own.basis === null && isEarlier ? verdict : own;
  }
}
