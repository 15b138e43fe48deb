// Offers one host's sessions to the engine's table, and keeps what the user has seen the same on both sides.
import type { Engine } from "../../engine/engine";
import { accountOf } from "../../model/hosts";
import { hasUnseen } from "../../model/relevance";
import type { Session } from "../../model/session";
import type { HostSetting } from "../../model/settings";
import { parseTime } from "../../model/time";
import { Attention } from "../attention/attention";
import type { SeenUntil } from "../attention/types";
import { Usage } from "../usage/usage";
import { KnownSessions } from "./known-sessions";
import { isInPlay, LastHeard } from "./last-heard";
import { HostView, withoutSeen } from "./shown";
import type { HostUpdate } from "./updates";

export class HostSessions {
  readonly known = new KnownSessions();
  readonly lastHeard: LastHeard;
  /** Whether `lastHeard` is behind. */
  hasUnsaved = false;
  readonly #view: HostView;
  readonly #inPlay = new Set<string>();

  constructor(
    private readonly engine: Engine,
    name: string,
    host: HostSetting,
  ) {
    this.#view = new HostView(name, host);
    this.lastHeard = new LastHeard(engine.host.stateDir, name);
  }

  get hasUnseen(): boolean {
    return this.#sessionsInPlay().some(hasUnseen);
  }

  apply(update: HostUpdate): void {
    for (const key of this.known.apply(update)) {
      const wasInPlay = this.#inPlay.has(key);
      this.#offer(key);
      this.hasUnsaved ||= wasInPlay || this.#inPlay.has(key);
    }
  }

  loseConnection(heardAt: number): void {
    const heard = [...this.known.all].filter(([, known]) => known.heardAt === undefined);
    this.known.loseConnection(heardAt);
    for (const [key] of heard) this.#offer(key);
    this.hasUnsaved ||= heard.length > 0;
  }

  /** For a host that has told nothing since this process began. */
  async recall(): Promise<void> {
    for (const known of await this.lastHeard.load()) {
      if (!this.known.all.has(known.session.key)) this.known.all.set(known.session.key, known);
      this.#offer(known.session.key);
    }
  }

  async save(): Promise<void> {
    this.hasUnsaved = false;
    await this.lastHeard.save(this.known.all.values(), Date.now());
  }

  /** Time has passed, or the user has seen something. */
  refresh(): void {
    for (const key of this.#inPlay) this.#offer(key);
  }

  /** The marks made here that would clear something that the host still reports. */
  marksToSend(): [string, SeenUntil][] {
    return this.#sessionsInPlay().flatMap((session) => {
      const seen = this.engine.feature(Attention).seenUntil(session.key);
      return withoutSeen(session, seen) === session ? [] : [[session.key, seen] as [string, SeenUntil]];
    });
  }

  #sessionsInPlay(): Session[] {
    return [...this.#inPlay].flatMap((key) => this.known.all.get(key)?.session ?? []);
  }

  #offer(key: string): void {
    const { engine } = this;
    const known = this.known.all.get(key);
    if (known && isInPlay(known)) this.#inPlay.add(key);
    else this.#inPlay.delete(key);
    const now = Date.now();
    const showsText = engine.settings["attention.showText"];
    let shown = known && this.#view.of(known, { now, sleeps: engine.sleeps.asOf(now), showsText });
    if (shown && hasUnseen(shown)) shown = withoutSeen(shown, engine.feature(Attention).seenUntil(key));
    if (shown) this.#noteLimits(shown);
    engine.table.offer(this, key, shown);
  }

  #noteLimits(session: Session): void {
    const { agent, agentName, limits } = session;
    const reports = limits.map((limit) => ({
      ...limit,
      resetsAt: parseTime(limit.resetsAt),
      reportedAt: Date.parse(limit.reportedAt),
    }));
    this.engine.feature(Usage).limits.note({ agent, agentName, home: accountOf(session) }, reports);
  }
}
