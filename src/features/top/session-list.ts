// The sessions that `top` lists, which of them is selected, and their lines.
import { fitLine, layOut } from "../../cli/layout";
import { colours } from "../../cli/output";
import { isRecent } from "../../cli/sessions";
import { paintOf, SESSION_COLUMNS, sessionRows } from "../../cli/table";
import { groupsOf } from "../../model/groups";
import { byLongestWait, byRecency, bySteadyRecency, isCurrent, standingOf, urgency } from "../../model/relevance";
import type { Session, SessionChange } from "../../model/session";
import { HEADINGS } from "../../model/words";
import type { Size } from "./screen";

const MOST_EARLIER = 30;
const MARKER = { selected: "▌ ", other: "  " };

const bySteadyUrgency = (a: Session, b: Session) =>
  urgency(b) - urgency(a) || byLongestWait(a, b) || bySteadyRecency(a, b);

export class SessionList {
  /** The rest of the history is not kept, so that no change costs a pass over it. */
  readonly #candidates = new Map<string, Session>();
  #total = 0;
  #ordered: Session[] | undefined;
  /** Undefined until the user moves, so that the most urgent session is selected meanwhile. */
  #selectedKey: string | undefined;
  #selectedAt = 0;
  #firstLine = 0;

  apply(changes: SessionChange[], now: number): void {
    for (const { event, session } of changes) {
      this.#total += { added: 1, changed: 0, removed: -1 }[event];
      if (event !== "removed" && (isCurrent(session) || isRecent(session, now)))
        this.#candidates.set(session.key, session);
      else this.#candidates.delete(session.key);
    }
    this.#ordered = undefined;
  }

  get sessions(): Session[] {
    if (!this.#ordered) {
      const all = [...this.#candidates.values()];
      const earlier = all.filter((session) => !isCurrent(session)).sort(byRecency);
      this.#ordered = [...all.filter(isCurrent).sort(bySteadyUrgency), ...earlier.slice(0, MOST_EARLIER)];
    }
    return this.#ordered;
  }

  /** It stays with its session when the order changes. */
  get selected(): Session | undefined {
    const { sessions } = this;
    const found = sessions.findIndex(({ key }) => key === this.#selectedKey);
    if (found >= 0) this.#selectedAt = found;
    return sessions[Math.min(this.#selectedAt, sessions.length - 1)];
  }

  move(steps: number): void {
    const { sessions, selected } = this;
    if (selected) this.selectAt(sessions.indexOf(selected) + steps);
  }

  selectAt(index: number): void {
    this.#selectedAt = Math.max(0, Math.min(index, this.sessions.length - 1));
    this.#selectedKey = this.sessions[this.#selectedAt]?.key;
  }

  /** The columns' headings, and as many lines as fit, scrolled so that the selected session is among them. */
  lines({ width, height }: Size, now: number): string[] {
    const { sessions, selected } = this;
    const rows = new Map(sessions.map((session) => [session, sessionRows(session, now, true)]));
    const table = layOut(SESSION_COLUMNS, [...rows.values()].flat(), width - MARKER.other.length);
    const lines: string[] = [];
    let [from, to] = [0, 0];
    for (const group of groupsOf(sessions, (session) => HEADINGS[standingOf(session)])) {
      lines.push(colours.bold(paintOf(group[0])(HEADINGS[standingOf(group[0])])));
      for (const session of group) {
        const own = table.rows.splice(0, rows.get(session)?.length).flat();
        if (session === selected) [from, to] = [lines.length - Number(session === group[0]), lines.length + own.length];
        lines.push(...own.map((line) => (session === selected ? colours.cyan(MARKER.selected) : MARKER.other) + line));
      }
    }
    const more = this.#total - sessions.length;
    if (more > 0) lines.push(colours.dim(fitLine(`${more} more: context-ring sessions --all`, width)));
    if (selected === sessions.at(-1)) to = lines.length;

    const room = height - 1;
    this.#firstLine = Math.max(0, Math.min(Math.max(this.#firstLine, to - room), from, lines.length - room));
    const shown = lines.slice(this.#firstLine, this.#firstLine + room);
    return sessions.length > 0 ? [MARKER.other + table.heading, ...shown] : ["No session is live or recent.", ...shown];
  }
}
