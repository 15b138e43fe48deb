import type { Liveness } from "../model/session";
import { SECOND } from "../model/time";
import type { ProcessIdentity, System } from "./system";
import { Backoff, waitAtMost } from "./waiting";

/** Start times are rounded, and are compared with a clock that may have been adjusted since. */
const START_SLACK_MS = 5 * SECOND;
/** How long a slow helper program may hold up the sessions. */
const WAIT_MS = 3 * SECOND;

/** A process as some file names it. */
export interface RecordedProcess {
  pid: number;
  /** The process's start time, in the OS's own notation. */
  startToken: string | undefined;
  /** When the process wrote the file. A process that began later has only inherited the pid. */
  recordedAt: number | undefined;
}

function compare({ startToken, recordedAt }: RecordedProcess, found: ProcessIdentity): Liveness {
  if (startToken !== undefined) {
    const same = found.startedAs(startToken);
    return same === undefined ? "unknown" : same ? "alive" : "dead";
  }
  if (recordedAt === undefined) return "unknown";
  return found.startedAt <= recordedAt + START_SLACK_MS ? "alive" : "dead";
}

const keyOf = ({ pid, startToken, recordedAt }: RecordedProcess) => `${pid} ${startToken ?? recordedAt}`;

/** What is known of one recorded process. */
interface Inquiry {
  verdict?: Liveness;
  /** While the system is being asked: resolves when it has answered, or has been waited for long enough. */
  waiting?: Promise<unknown> | undefined;
  error?: unknown;
  backoff: Backoff;
}

/** Identifies each recorded process once, which may take a helper program, and from then on only asks whether it runs. */
export class ProcessVerifier {
  #inquiries = new Map<string, Inquiry>();

  constructor(private readonly system: System) {}

  /** A process that is not identified in time stays `unknown`, and a later call picks up the answer. */
  async verify(processes: RecordedProcess[]): Promise<void> {
    const inquiries = new Map<string, Inquiry>();
    const due = new Map<RecordedProcess, Inquiry>();
    for (const recorded of processes) {
      const key = keyOf(recorded);
      const inquiry = inquiries.get(key) ?? this.#inquiries.get(key) ?? { backoff: new Backoff() };
      inquiries.set(key, inquiry);
      if (!this.system.isRunning(recorded.pid)) inquiry.verdict = "dead";
      if (!inquiry.verdict && !inquiry.waiting && inquiry.backoff.isDue) due.set(recorded, inquiry);
    }
    this.#inquiries = inquiries;
    if (due.size > 0) {
      const waiting = waitAtMost(this.system.identifyWaitMs ?? WAIT_MS, this.#identify(due));
      for (const inquiry of due.values()) inquiry.waiting = waiting;
    }
    await Promise.all([...inquiries.values()].map(({ waiting }) => waiting));
    const failed = [...inquiries.values()].find(({ verdict, error }) => !verdict && error);
    if (failed) throw failed.error;
  }

  verdictOn(recorded: RecordedProcess): Liveness {
    return this.#inquiries.get(keyOf(recorded))?.verdict ?? "unknown";
  }

  async #identify(due: Map<RecordedProcess, Inquiry>): Promise<void> {
    let error: unknown;
    const identities = await this.system.identify([...due.keys()].map(({ pid }) => pid)).catch((cause) => {
      error = cause;
      return [];
    });
    for (const [recorded, inquiry] of due) {
      const found = identities.find(({ pid }) => pid === recorded.pid);
      inquiry.waiting = undefined;
      inquiry.error = error;
      if (found) inquiry.verdict ??= compare(recorded, found);
      else inquiry.backoff.noteFailure();
    }
  }
}
