import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../engine/engine";
import type { Feature, FeatureContext, FeatureRoot, RootFeature } from "../../engine/feature";
import { isLocal } from "../../model/hosts";
import type { Problem } from "../../model/problem";
import type { Session } from "../../model/session";
import { failure, isGone, unreadable } from "../../system/errors";
import { Attention } from "../attention/attention";
import type { Footprints } from "./footprints";
import type { Member, OverlapFinder } from "./overlaps";
import { totalOf } from "./types";

type Fields = Pick<Session, "overlaps" | "changes">;
const NONE: Fields = { overlaps: [], changes: null };

/** Tells where live sessions overlap, and how much each finished one has changed. */
export class Changes implements Feature {
  #parts: { footprints: Footprints; finder: OverlapFinder } | undefined;
  #members: Member[] = [];
  #fields = new Map<string, Fields>();
  /** The finishes whose changes have been counted, by the session's key. */
  #counted = new Map<string, { since: string; changes: Session["changes"] }>();
  readonly #finished = new Set<string>();
  readonly #outdated = new Set<Session>();

  constructor(private readonly context: FeatureContext) {}

  openRoot({ folder }: FeatureRoot): RootFeature {
    const isHere = ({ agent, home }: Session) => agent === folder.agent.id && home === folder.dir;
    return {
      takeChanged: () =>
        [...this.#outdated].filter((session) => isHere(session) && this.#outdated.delete(session)).map(({ id }) => id),
      complete: (session) => {
        const { key, live, attention } = session;
        const { overlaps, changes } = this.#fields.get(key) ?? NONE;
        const isFinished = attention?.kind === "finished";
        Object.assign(session, live && { overlaps }, isFinished && { changes });
        if (isFinished) this.#finished.add(key);
        else this.#finished.delete(key);
        return undefined;
      },
      forget: (key) => this.#finished.delete(key),
    };
  }

  async review(engine: Engine, isFollowing: boolean): Promise<boolean> {
    const sessions = [
      ...new Set([...engine.table.live(), ...[...this.#finished].flatMap((key) => engine.table.find(key) ?? [])]),
    ].filter(isLocal);
    const problems: Problem[] = [];
    const overlaps = await this.#overlapsOf(
      engine,
      sessions.filter(({ live }) => live),
      problems,
      isFollowing,
    ).catch((error) => {
      problems.push(failure("Looking for overlaps", this.context.stateDir, error));
    });
    if (isFollowing) await this.#countFinished(engine, sessions, problems);
    this.context.report(
      "changes",
      problems.map((problem) => ({ ...problem, affectsFigures: false })),
    );

    const before = this.#fields;
    const fieldsOf = ({ key }: Session) => ({
      overlaps: overlaps?.get(key) ?? [],
      changes: this.#counted.get(key)?.changes ?? null,
    });
    this.#fields = new Map(sessions.map((session) => [session.key, fieldsOf(session)]));
    const keys = [...new Set([...before.keys(), ...this.#fields.keys()])];
    const changed = keys.filter((key) => !isDeepStrictEqual(before.get(key) ?? NONE, this.#fields.get(key) ?? NONE));
    for (const session of changed.flatMap((key) => engine.table.find(key) ?? [])) this.#outdated.add(session);
    return changed.length > 0;
  }

  async tidy(): Promise<void> {
    const { footprints } = this.#parts ?? {};
    if (footprints)
      await this.context.steps.attempt("Saving which files the live sessions use", () => footprints.save());
  }

  /** By real path, the keys of the live sessions that have changed a file. */
  async changedByLive(): Promise<Map<string, string[]>> {
    const keys = new Map<string, string[]>();
    for (const { path, session } of (await this.#parts?.finder.usesOf(this.#members, "changed")) ?? [])
      keys.set(path, [...(keys.get(path) ?? []), session.key]);
    return keys;
  }

  async #overlapsOf(engine: Engine, live: Session[], problems: Problem[], isFollowing: boolean) {
    if (live.length > 0 && !this.#parts) {
      const [{ Footprints }, { OverlapFinder }] = await Promise.all([import("./footprints"), import("./overlaps")]);
      this.#parts = { footprints: new Footprints(this.context.stateDir), finder: new OverlapFinder() };
    }
    if (!this.#parts) return undefined;
    const { footprints, finder } = this.#parts;
    footprints.keepOnly(new Set(live.map(({ key }) => key)));
    const members = live.map(async (session) => {
      const footprint = await footprints.of(engine, session).catch(noteIn(problems, session));
      return footprint ? { session, footprint } : [];
    });
    this.#members = (await Promise.all(members)).flat();
    const overlaps = await finder.find(this.#members, (key) => engine.feature(Attention).seenUntil(key).checkouts);
    if (isFollowing) await finder.noteRestored(this.#members);
    return overlaps;
  }

  /** That takes a read of the whole session, which a listing would have to repeat each time. */
  async #countFinished(engine: Engine, sessions: Session[], problems: Problem[]): Promise<void> {
    const counted = new Map<string, { since: string; changes: Session["changes"] }>();
    for (const session of sessions) {
      const { key, attention } = session;
      const footprint = this.#members.find((member) => member.session.key === key)?.footprint;
      if (attention?.kind !== "finished" || (footprint && Object.keys(footprint.changed).length === 0)) continue;
      const known = this.#counted.get(key);
      if (known?.since === attention.since) counted.set(key, known);
      else {
        const found = await (await import("./read")).readChanges(engine, session).catch(noteIn(problems, session));
        if (found) counted.set(key, { since: attention.since, changes: found.length > 0 ? totalOf(found) : null });
      }
    }
    this.#counted = counted;
  }
}

const noteIn =
  (problems: Problem[], { transcript, home }: Session) =>
  (error: unknown): undefined => {
    if (!isGone(error)) problems.push(unreadable(transcript ?? home, error));
  };
