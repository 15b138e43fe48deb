// Where live sessions are in each other's way. A false alarm costs more than a missed one, so doubt is silence.
import fs from "node:fs/promises";
import path from "node:path";
import { groupsOf } from "../../model/groups";
import type { Overlap, Session } from "../../model/session";
import { HOUR, isoTime, SECOND } from "../../model/time";
import { ifGone } from "../../system/errors";
import { localPath } from "../../system/paths";
import { waitAtMost } from "../../system/waiting";
import { onDisk, RealPaths } from "./disk";
import { digestOf, type Footprint, type Mark } from "./footprint";
import { committedOf, lastCommitAt, topOf } from "./git";

/** Answers from git and the disk are asked for again at the next periodic check, or after another edit. */
const ANSWER_MS = 5 * SECOND;
const OUTSIDE_GIT_MS = HOUR;
const MAX_PER_KIND = 20;
const MAX_COMMITS_KEPT = 10_000;

export interface Member {
  session: Session;
  footprint: Footprint;
}

/** A mark of a footprint, with its real path. */
interface Use extends Mark {
  session: Session;
  path: string;
}

type Found = { use: Use; kind: Overlap["kind"]; other: Use | undefined; since: number };

const isAnothers = (use: Use, other: Use) => other.session.key !== use.session.key;
const newestOf = (uses: Use[]) => uses.toSorted((a, b) => b.at - a.at)[0];

export class OverlapFinder {
  #paths = new RealPaths();
  #answers = new Map<string, Promise<unknown>>();
  #askedAt = 0;
  /** The past does not change, so git is asked once for each change and checkout. */
  readonly #commits = new Map<string, number>();
  /** By file, the newest edit that was found committed or restored. */
  readonly #settledAt = new Map<string, number>();
  /** By file, its time on the disk when `noteRestored` last asked git about it. */
  readonly #comparedAt = new Map<string, number>();

  /** By the session's key. `seenUntil` gives the time up to which the user has seen a session's checkouts. */
  async find(members: Member[], seenUntil: (key: string) => number): Promise<Map<string, Overlap[]>> {
    if (Math.abs(Date.now() - this.#askedAt) > ANSWER_MS) this.#forgetAnswers();
    const changed = await this.usesOf(members, "changed");
    const byFile = new Map(groupsOf(changed, (use) => use.path).map((group) => [group[0].path, group]));
    for (const times of [this.#settledAt, this.#comparedAt])
      for (const file of times.keys()) if (!byFile.has(file)) times.delete(file);
    /** The newest change by another session, but not one that this session has too, as a fork does. */
    const othersChange = (use: Use) => {
      const all = byFile.get(use.path) ?? [];
      const isCopy = (other: Use) =>
        all.some((own) => !isAnothers(use, own) && own.id === other.id && own.at === other.at);
      return newestOf(all.filter((other) => isAnothers(use, other) && !isCopy(other)));
    };
    const kinds = [
      await this.#checkouts(members, changed, seenUntil),
      await this.#bothChanged(changed, othersChange),
      await this.#oldCopies(members, changed, othersChange),
      await this.#oldInstructions(members, othersChange),
    ];
    const overlapsOf = ({ session }: Member) =>
      kinds.flatMap((found) =>
        found
          .filter(({ use }) => use.session === session)
          .sort((a, b) => b.since - a.since)
          .slice(0, MAX_PER_KIND)
          .map(asOverlap),
      );
    return new Map(members.map((member) => [member.session.key, overlapsOf(member)]));
  }

  /** A restore leaves no trace once the file is edited again, so a window looks for one while there is no overlap yet. */
  async noteRestored(members: Member[]): Promise<void> {
    for (const { path: file, at } of await this.usesOf(members, "changed")) {
      if (at <= (this.#settledAt.get(file) ?? 0)) continue;
      const since = await this.#once(`modified ${file}`, () => modifiedAt(file));
      const isAsItWasLeft = since > 0 && since <= at + SECOND;
      if (isAsItWasLeft || since === this.#comparedAt.get(file)) continue;
      this.#comparedAt.set(file, since);
      if ((await committedOf(file))?.isClean) this.#settledAt.set(file, at);
    }
  }

  #forgetAnswers(): void {
    [this.#paths, this.#answers, this.#askedAt] = [new RealPaths(), new Map(), Date.now()];
  }

  /** One for each session and file. With `among`, only the files of the same name as one of those. */
  async usesOf(
    members: Member[],
    kind: "changed" | "held" | "instructions" | "checkouts",
    among?: Use[],
  ): Promise<Use[]> {
    const nameOf = (file: string) => path.basename(file).toLowerCase();
    const names = among && new Set(among.map((use) => nameOf(use.path)));
    const uses = members.flatMap(({ session, footprint }) =>
      Object.entries(footprint[kind])
        .filter(([file]) => names?.has(nameOf(file)) ?? true)
        .map(async ([file, mark]): Promise<Use> => ({ ...mark, session, path: await this.#paths.of(file) })),
    );
    return groupsOf(await Promise.all(uses), (use) => `${use.session.key} ${use.path}`).flatMap(
      (same) => newestOf(same) ?? [],
    );
  }

  #once<Answer>(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    const answer = this.#answers.get(question) ?? ask();
    this.#answers.set(question, answer);
    return answer as Promise<Answer>;
  }

  async #bothChanged(changed: Use[], othersChange: (use: Use) => Use | undefined): Promise<Found[]> {
    const found: Found[] = [];
    for (const use of changed) {
      const other = othersChange(use);
      if (!other) continue;
      const [earlier, later] = [Math.min(use.at, other.at), Math.max(use.at, other.at)];
      if (earlier <= (this.#settledAt.get(use.path) ?? 0)) continue;
      const committed = await this.#once(`committed ${use.path} ${later}`, () => committedOf(use.path));
      const settledAt = !committed ? Date.now() - OUTSIDE_GIT_MS : committed.isClean ? later : committed.at;
      this.#settledAt.set(use.path, Math.max(settledAt, this.#settledAt.get(use.path) ?? 0));
      if (earlier > settledAt) found.push({ use, kind: "bothChanged", other, since: later });
    }
    return found;
  }

  async #oldCopies(members: Member[], changed: Use[], othersChange: (use: Use) => Use | undefined): Promise<Found[]> {
    const droppedAt = new Map(members.map(({ session, footprint }) => [session, footprint.droppedAt]));
    return (await this.usesOf(members, "held", changed)).flatMap((use): Found | never[] => {
      const other = othersChange(use);
      const isHeld = use.at > (droppedAt.get(use.session) ?? 0);
      return other && isHeld && other.at > use.at ? { use, kind: "oldCopy", other, since: other.at } : [];
    });
  }

  /** An agent may trim the text that it loads, so the file must also be newer than that. */
  async #oldInstructions(members: Member[], othersChange: (use: Use) => Use | undefined): Promise<Found[]> {
    const found: Found[] = [];
    for (const use of await this.usesOf(members, "instructions")) {
      const other = othersChange(use);
      const since = await this.#once(`modified ${use.path} ${other?.at}`, () => modifiedAt(use.path));
      if (since <= use.at) continue;
      const { text } = await this.#once(`text ${use.path} ${since}`, () => onDisk(use.path));
      if (typeof text === "string" && digestOf(text) !== use.id)
        found.push({ use, kind: "oldInstructions", other: other && other.at > use.at ? other : undefined, since });
    }
    return found;
  }

  /** One for each command and each file whose change was not committed when it ran. */
  async #checkouts(members: Member[], changed: Use[], seenUntil: (key: string) => number): Promise<Found[]> {
    const found: Found[] = [];
    const topAbove = (folder: string) => this.#once(`top ${folder}`, () => topOf(folder));
    const checkouts = await this.usesOf(members, "checkouts");
    for (const other of checkouts) {
      const top = await topAbove(other.path);
      const isOwn = (use: Use) =>
        checkouts.some((own) => own.session === use.session && own.at > use.at && own.at <= other.at);
      const earlier = changed.filter(
        (use) => isAnothers(use, other) && use.at < other.at && other.at > seenUntil(use.session.key) && !isOwn(use),
      );
      for (const ofSession of groupsOf(earlier, ({ session }) => session.key)) {
        for (const use of ofSession.toSorted((a, b) => b.at - a.at).slice(0, MAX_PER_KIND)) {
          if (!top || (await topAbove(path.dirname(use.path))) !== top) continue;
          if (await this.#wasAtRisk(top, use, other.at)) found.push({ use, kind: "checkout", other, since: other.at });
        }
      }
    }
    return found;
  }

  /** A file that was never committed, and is still there, is one that git has left alone. */
  async #wasAtRisk(top: string, use: Use, at: number): Promise<boolean> {
    const committedAt = await this.#committedBefore(top, use, at);
    if (committedAt > 0) return committedAt < use.at;
    return (await this.#once(`modified ${use.path} ${at}`, () => modifiedAt(use.path))) === 0;
  }

  async #committedBefore(top: string, { path: file }: Use, before: number): Promise<number> {
    const question = `${file} ${before}`;
    if (this.#commits.size > MAX_COMMITS_KEPT) this.#commits.clear();
    const at = this.#commits.get(question) ?? (await lastCommitAt(top, file, before));
    this.#commits.set(question, at);
    return at;
  }
}

async function modifiedAt(file: string): Promise<number> {
  const stat = localPath(file) ? await waitAtMost(SECOND, fs.stat(file).catch(ifGone)) : undefined;
  return Math.floor(stat?.mtimeMs ?? 0);
}

const asOverlap = ({ use, kind, other, since }: Found): Overlap => ({
  kind,
  path: use.path,
  with: other?.session.key ?? null,
  withAgentName: other?.session.agentName ?? null,
  withTitle: other?.session.title ?? null,
  since: isoTime(since),
});
