// What the agents have reported of each account's plan limits, and the pace that follows from it.
import fs from "node:fs/promises";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { LimitReport } from "../../model/facts";
import { splitHost } from "../../model/hosts";
import { DAY, HOUR, isoTime, isoTimeOrNull, MINUTE } from "../../model/time";
import { checkedBody, withChecksum } from "../../system/checksum";
import { ifGone } from "../../system/errors";
import { writeWhole } from "../../system/write-whole";
import type { LimitView } from "./types";

/** Codex works out the reset from a countdown, so it varies a little within one window. */
const SAME_RESET_MS = 5 * MINUTE;
/** Sessions record what they heard a little late, so a fall of up to this many points is an older report. */
const MOST_LAG = 10;
const LEAST_REPORTS = 3;
/** Percents are rounded, so a smaller rise may be none. */
const LEAST_RISE = 2;
/** A window of hours is judged by its last hour, and one of days by its last day. */
const SHORT = { looksBackMs: HOUR, leastSpanMs: 10 * MINUTE };
const LONG = { looksBackMs: DAY, leastSpanMs: 6 * HOUR };

export interface Account {
  agent: string;
  agentName: string;
  home: string;
}

interface Window extends Account {
  name: string;
  /** Oldest first, and all with the newest one's reset. */
  reports: LimitReport[];
}

const isSameReset = (a: LimitReport, b: LimitReport) =>
  Math.abs((a.resetsAt ?? 0) - (b.resetsAt ?? 0)) <= SAME_RESET_MS;

/** The newest report, and one a minute of those that lead up to it. A new window, plan or account starts afresh. */
function current(reports: LimitReport[]): LimitReport[] {
  const kept: LimitReport[] = [];
  for (const report of reports.toSorted((a, b) => a.reportedAt - b.reportedAt || a.usedPercent - b.usedPercent)) {
    const last = kept.at(-1);
    const fall = last ? last.usedPercent - report.usedPercent : 0;
    if (!last || !isSameReset(last, report) || fall > MOST_LAG) kept.length = 0;
    else if (fall > 0) continue;
    else if (Math.floor(last.reportedAt / MINUTE) === Math.floor(report.reportedAt / MINUTE)) kept.pop();
    kept.push(report);
  }
  const newest = kept.at(-1)?.reportedAt ?? 0;
  return kept.filter(({ reportedAt }) => newest - reportedAt <= LONG.looksBackMs);
}

function paceOf({ name, reports }: Window, last: LimitReport, now: number): LimitView["pace"] {
  const { looksBackMs, leastSpanMs } = /\d-day$/.test(name) ? LONG : SHORT;
  const recent = reports.filter(({ reportedAt }) => last.reportedAt - reportedAt <= looksBackMs);
  const [first = last] = recent;
  const [spanMs, rise] = [last.reportedAt - first.reportedAt, last.usedPercent - first.usedPercent];
  if (recent.length < LEAST_REPORTS || spanMs < leastSpanMs || rise < LEAST_RISE) return null;
  if (last.usedPercent >= 100 || now - last.reportedAt > looksBackMs / 2) return null;
  const fullAt = Math.round(last.reportedAt + ((100 - last.usedPercent) * spanMs) / rise);
  const resetsFirst = last.resetsAt !== null && last.resetsAt <= fullAt;
  return { percentPerHour: (rise * HOUR) / spanMs, fullAt: resetsFirst ? null : isoTime(fullAt) };
}

const isOpen = ({ resetsAt, reportedAt }: LimitReport, now: number) => (resetsAt ?? reportedAt + DAY) > now;

/** A cache: Codex's transcripts hold the same, and Claude Code's status line soon reports again. */
export class LimitHistory {
  readonly #windows = new Map<string, Window>();
  readonly #file: string;
  #hasUnsaved = false;

  constructor(
    cacheFolder: string,
    private readonly isShown = (_home: string) => true,
  ) {
    this.#file = path.join(cacheFolder, "limits.v2");
  }

  note(account: Account, reports: LimitReport[]): void {
    const now = Date.now();
    const open = reports.filter((report) => isOpen(report, now));
    for (const name of new Set(open.map((report) => report.name))) {
      const key = JSON.stringify([account.agent, account.home, name]);
      const before = this.#windows.get(key)?.reports ?? [];
      const after = current([...before, ...open.filter((report) => report.name === name)]);
      this.#windows.set(key, {
        agent: account.agent,
        agentName: account.agentName,
        home: account.home,
        name,
        reports: after,
      });
      this.#hasUnsaved ||= !isDeepStrictEqual(after.at(-1), before.at(-1));
    }
  }

  /** Adds what other processes have saved. */
  async load(): Promise<Buffer | undefined> {
    const file = await fs.readFile(this.#file).catch(ifGone);
    const body = file && checkedBody(file);
    const hadUnsaved = this.#hasUnsaved;
    for (const window of body ? (JSON.parse(body.toString()) as Window[]) : []) this.note(window, window.reports);
    this.#hasUnsaved = hadUnsaved;
    return body;
  }

  async save(): Promise<void> {
    if (!this.#hasUnsaved) return;
    const saved = await this.load();
    const body = Buffer.from(JSON.stringify(this.#open(Date.now()).map(({ window }) => window)));
    this.#hasUnsaved = false;
    if (saved?.equals(body)) return;
    await fs.mkdir(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    await writeWhole(this.#file, withChecksum(body));
  }

  clear(): void {
    this.#windows.clear();
  }

  views(now: number): LimitView[] {
    const shown = this.#open(now).filter(({ window }) => this.isShown(window.home));
    // A host that sees the same transcripts as this machine or another host tells the very same report.
    const isEcho = ({ window, last }: (typeof shown)[number], index: number) =>
      splitHost(window.home).host !== null &&
      shown.slice(0, index).some((other) => isDeepStrictEqual(other.last, last));
    return shown
      .filter((each, index) => !isEcho(each, index))
      .map(({ window, last }) => ({
        agent: window.agent,
        agentName: window.agentName,
        home: window.home,
        name: window.name,
        usedPercent: last.usedPercent,
        resetsAt: isoTimeOrNull(last.resetsAt),
        reportedAt: isoTime(last.reportedAt),
        pace: paceOf(window, last, now),
      }));
  }

  #open(now: number): { window: Window; last: LimitReport }[] {
    return [...this.#windows]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([, window]) => {
        const last = window.reports.at(-1);
        return last && isOpen(last, now) ? { window, last } : [];
      });
  }
}
