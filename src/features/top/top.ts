// `context-ring top`: the Sessions view, for a terminal.
import type { Key } from "node:readline";
import { fitLine } from "../../cli/layout";
import { type CommonOptions, UsageError } from "../../cli/options";
import { colours, warn } from "../../cli/output";
import { progressText } from "../../cli/progress";
import type { Engine } from "../../engine/engine";
import { LiveEngine, RECHECK_MS } from "../../engine/live-engine";
import { limitLabel, RUNNING_OUT_PERCENT } from "../../model/plan-limits";
import { errorMessage } from "../../model/problem";
import { hasUnseen, isClearedByLooking, needsUser } from "../../model/relevance";
import type { Session } from "../../model/session";
import type { Status } from "../../model/status";
import { oneLine, plural, shortId } from "../../model/text";
import { MINUTE, SECOND } from "../../model/time";
import { costCell } from "../../model/usage-words";
import { needYou } from "../../model/words";
import { Attention } from "../attention/attention";
import { homeFilter, limitsIn } from "../usage/homes";
import { Usage } from "../usage/usage";
import { jumpToPane } from "./jump";
import { Reading } from "./reading";
import { Screen } from "./screen";
import { SessionList } from "./session-list";

/** A burst of changes is drawn once. */
const DRAW_MS = 100;
const LIST_KEYS = "↑↓ move · Enter go to · c conversation · s seen · q quit";
const FAR = 1e9;

class Top {
  readonly live: LiveEngine;
  readonly screen = new Screen(
    (key) => this.#onKey(key),
    () => this.#draw(),
  );
  readonly #list = new SessionList();
  #reading: Reading | undefined;
  #status: Status | undefined;
  /** Takes the place of the keys' line until the next key. */
  #message: string | undefined;
  #isBusy = false;
  #timer: { handle: NodeJS.Timeout; isSoon: boolean } | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: CommonOptions,
    private readonly quit: () => void,
  ) {
    this.live = new LiveEngine(engine, {
      onChanges: (changes) => {
        this.#list.apply(changes, Date.now());
        this.#drawIn(DRAW_MS);
      },
      onStatus: (status) => {
        this.#status = status;
        this.#drawIn(DRAW_MS);
      },
    });
  }

  #drawIn(ms: number): void {
    if (this.#timer?.isSoon) return;
    clearTimeout(this.#timer?.handle);
    this.#timer = { handle: setTimeout(() => this.#draw(), ms), isSoon: ms === DRAW_MS };
  }

  #draw(): void {
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    const [{ width, height }, now] = [this.screen.size, Date.now()];
    const above = this.#reading ? [] : [this.#summary(now), ...this.#warnings()];
    const room = { width, height: Math.max(2, height - above.length - 1) };
    const body = this.#reading?.lines(room) ?? (this.#status ? this.#list.lines(room, now) : []);
    const keys = this.#reading
      ? `↑↓ scroll · q back · all of it: show ${shortId(this.#reading.session.id)}`
      : LIST_KEYS;
    const lines = [
      ...above.map((line) => fitLine(line, width)),
      ...Array.from({ length: room.height }, (_, row) => body[row] ?? ""),
      (this.#message ? colours.yellow : colours.dim)(fitLine(oneLine(this.#message ?? keys), width)),
    ];
    this.screen.draw(lines.slice(0, height));
    // Only a call's first minute is shown in seconds.
    const isCounting = ({ doing, attention }: Session) => doing && !attention && now - Date.parse(doing.since) < MINUTE;
    this.#drawIn(this.#list.sessions.some(isCounting) ? SECOND : RECHECK_MS);
  }

  #summary(now: number): string {
    const { sessions } = this.#list;
    const [needing, today] = [sessions.filter(needsUser).length, this.#status?.costToday];
    const limits = limitsIn(this.engine.feature(Usage), homeFilter(this.engine, this.options), now);
    const [fullest] = limits.sort((a, b) => b.usedPercent - a.usedPercent);
    return [
      needing > 0 && colours.bold(colours.yellow(needYou(needing))),
      `${sessions.filter(({ live }) => live).length} live`,
      today && `${costCell({ usd: today.usd, unpricedTokens: today.unpricedModels.length })} today`,
      fullest && (fullest.usedPercent >= RUNNING_OUT_PERCENT ? colours.red : String)(limitLabel(fullest)),
    ]
      .filter(Boolean)
      .join(" · ");
  }

  #warnings(): string[] {
    const { scan, isStarting = true, unread = 0, problems = [], hostProgress = [] } = this.#status ?? {};
    const count = problems.filter(({ affectsFigures }) => affectsFigures).length;
    const reading = scan && scan.done < scan.total ? progressText(scan) : isStarting && "Reading transcripts…";
    return [
      reading && colours.dim(reading),
      ...hostProgress.map((text) => colours.dim(oneLine(text))),
      !reading && unread > 0 && colours.yellow(`${plural(unread, "transcript")} not read yet: context-ring rescan`),
      count > 0 && colours.red(`${plural(count, "problem")} may affect this: context-ring doctor`),
    ].flatMap((line) => line || []);
  }

  #onKey({ name = "", ctrl, shift }: Key): void {
    const key = ctrl ? `ctrl+${name}` : shift && name === "g" ? "G" : name;
    const page = this.#reading ? this.screen.size.height - 2 : Math.ceil(this.screen.size.height / 4);
    const moves = { up: -1, k: -1, down: 1, j: 1, pageup: -page, b: -page, pagedown: page, space: page };
    const steps = new Map(Object.entries({ ...moves, home: -FAR, g: -FAR, end: FAR, G: FAR })).get(key);
    const { selected } = this.#list;
    this.#message = undefined;
    if (key === "ctrl+c" || (key === "q" && !this.#reading)) this.quit();
    else if (key === "ctrl+l") this.screen.repaint();
    else if (steps) (this.#reading ?? this.#list).move(steps);
    else if (["q", "escape", "left"].includes(key)) this.#reading = undefined;
    else if (selected && !this.#reading) {
      if (key === "return" || key === "enter") void this.#act(() => this.#goTo(selected));
      if (key === "c" || key === "right") void this.#act(() => this.#read(selected));
      if (key === "s") void this.#act(() => this.#markSeen(selected, hasUnseen));
    }
    this.#draw();
  }

  /** One at a time. A failure is shown, and `top` goes on. */
  async #act(action: () => Promise<void>): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    await action().catch((error) => {
      this.#message = errorMessage(error);
    });
    this.#isBusy = false;
    this.#draw();
  }

  async #goTo(session: Session): Promise<void> {
    const outcome = await jumpToPane(this.engine, session, this.screen);
    if (outcome === "no pane") await this.#read(session);
    if (outcome === "shown") await this.#markSeen(session, isClearedByLooking);
  }

  async #read(session: Session): Promise<void> {
    this.#reading = await Reading.open(this.engine, session);
    this.#draw();
    await this.#markSeen(session, isClearedByLooking);
  }

  async #markSeen(session: Session, applies: (session: Session) => boolean): Promise<void> {
    if (!applies(session)) return;
    await this.engine.feature(Attention).markSeen([session]);
    await Promise.all([this.live.refresh(), this.live.review()]);
  }
}

export async function top(engine: Engine, options: CommonOptions): Promise<number> {
  if (options.json || !process.stdin.isTTY || !process.stdout.isTTY || process.env["TERM"] === "dumb")
    throw new UsageError("top needs a terminal, and prints no JSON. For a script, use `context-ring watch --json`.");
  let quit: (cause?: string) => void = () => {};
  const ended = new Promise<string | undefined>((resolve) => {
    quit = resolve;
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) process.on(signal, quit);
  process.stdin.on("end", () => quit("SIGHUP")).on("error", () => quit("SIGHUP"));

  const { live, screen } = new Top(engine, options, quit);
  screen.take();
  const failed = (error: unknown) => {
    live.onError(error);
    quit("failed");
  };
  live.start().then(() => engine.feature(Usage).readLimits(), failed);
  const cause = await ended;
  // A terminal that has hung up fails every write, which would end us before the usage is saved.
  if (cause === "SIGHUP") screen.isMuted = true;
  else screen.giveBack();
  await live.stop();
  screen.giveBack();
  warn(engine.problems());
  // A scan may still be under way. It has given up the lock, and there is no reason to wait for it.
  return process.exit(cause === "failed" ? 1 : 0);
}
