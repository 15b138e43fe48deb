// The observations of one root's sessions. It needs no entry, so it can be filled from anywhere.
import {
  judge,
  type Observation,
  type Question,
  type SharedObservations,
  supersedes,
  type Verdict,
  withObservation,
} from "../model/observations";

/** What one transcript or report has shown. Plain data. */
export interface Source {
  project: string | null;
  /** By `observationKey`. */
  observed: Record<string, Observation[]>;
}

/** All that the sources of one key have shown, without what others of the same project supersede. */
export type ByProject = [project: string | null, observations: Observation[]][];

/** The observations of some projects, without those that others supersede. */
interface Digest {
  includes(project: string | null): boolean;
  observations: Observation[];
}

interface Answer {
  question: Question;
  verdict: Verdict;
  askers: Set<string>;
}

/** All that belongs to one key. A new turn costs one step for each digest and answer, however many sources there are. */
class Group {
  readonly #sources = new Map<string, { project: string | null; observations: Observation[] }>();
  readonly #sourcesByProject = new Map<string | null, number>();
  readonly #digests = new Map<string, Digest>();
  readonly #answers = new Map<string, Answer>();

  get projects(): string[] {
    return [...this.#sourcesByProject.keys()].filter((project) => project !== null).sort();
  }

  byProject(): ByProject {
    const digests = new Map<string | null, Observation[]>();
    for (const { project, observations } of this.#sources.values())
      digests.set(project, observations.reduce(withObservation, digests.get(project) ?? []));
    return [...digests];
  }

  set(name: string, project: string | null, observations: Observation[]): void {
    const before = this.#sources.get(name);
    if (before) this.#count(before.project, -1);
    if (observations.length > 0) {
      this.#sources.set(name, { project, observations });
      this.#count(project, 1);
    } else this.#sources.delete(name);

    const isWithdrawn = (old: Observation) =>
      before?.project !== project || !observations.some((observation) => supersedes(observation, old));
    const withdrawn = before?.observations.filter(isWithdrawn) ?? [];
    for (const [scope, digest] of this.#digests) {
      // What a withdrawn observation superseded counts again, and only the sources still have it.
      if (withdrawn.some((old) => digest.observations.some((kept) => supersedes(old, kept))))
        this.#digests.delete(scope);
      else if (digest.includes(project))
        digest.observations = observations.reduce(withObservation, digest.observations);
    }
  }

  ask(question: Question, asker: string): Verdict {
    const verdict = this.#judge(question);
    const text = JSON.stringify([question, verdict]);
    const answer = this.#answers.get(text) ?? { question, verdict, askers: new Set() };
    this.#answers.set(text, answer);
    answer.askers.add(asker);
    return verdict;
  }

  takeCorrected(): string[] {
    return [...this.#answers].flatMap(([text, { question, verdict, askers }]) => {
      if (JSON.stringify(this.#judge(question)) === JSON.stringify(verdict)) return [];
      this.#answers.delete(text);
      return [...askers];
    });
  }

  #judge({ rule, project, ignoredProjects }: Question): Verdict {
    const own = this.#digest(`in ${project}`, (other) => other === project);
    const all = this.#digest(`not in ${ignoredProjects}`, (other) => !ignoredProjects.includes(other ?? ""));
    return judge(rule, own, all);
  }

  #digest(scope: string, includes: Digest["includes"]): Observation[] {
    const digest = this.#digests.get(scope) ?? {
      includes,
      observations: [...this.#sources.values()]
        .flatMap(({ project, observations }) => (includes(project) ? observations : []))
        .reduce<Observation[]>(withObservation, []),
    };
    this.#digests.set(scope, digest);
    return digest.observations;
  }

  #count(project: string | null, step: 1 | -1): void {
    const count = (this.#sourcesByProject.get(project) ?? 0) + step;
    if (count > 0) this.#sourcesByProject.set(project, count);
    else this.#sourcesByProject.delete(project);
  }
}

export class ObservationTable {
  readonly #sources = new Map<string, Source>();
  readonly #groups = new Map<string, Group>();
  readonly #changed = new Set<Group>();

  /** `name` is a transcript's path, or anything else that stays the same for one source. Undefined removes it. */
  set(name: string, source: Source | undefined): void {
    const before = this.#sources.get(name);
    if (JSON.stringify(before) === JSON.stringify(source)) return;
    if (source) this.#sources.set(name, source);
    else this.#sources.delete(name);
    for (const key of Object.keys({ ...before?.observed, ...source?.observed })) {
      const group = this.#group(key);
      group.set(name, source?.project ?? null, source?.observed[key] ?? []);
      this.#changed.add(group);
    }
  }

  byProject(key: string): ByProject {
    return this.#group(key).byProject();
  }

  /** Stands in for the sources that `byProject` summed up. */
  addSaved(key: string, saved: ByProject): void {
    for (const [project, observations] of saved)
      this.set(`${key} ${project}`, { project, observed: { [key]: observations } });
  }

  /** For the session with this id to consult. */
  sharedWith(asker: string): SharedObservations {
    return {
      projects: (key) => this.#group(key).projects,
      judge: (question) => this.#group(question.key).ask(question, asker),
    };
  }

  /** The sessions that would now get another verdict than they did. */
  takeCorrected(): string[] {
    const groups = [...this.#changed];
    this.#changed.clear();
    return groups.flatMap((group) => group.takeCorrected());
  }

  #group(key: string): Group {
    const group = this.#groups.get(key) ?? new Group();
    this.#groups.set(key, group);
    return group;
  }
}
