import type { ProcessInfo } from "./system";

/** Who started whom, at one moment. */
export class Ancestry {
  readonly #byPid: Map<number, ProcessInfo>;

  constructor(processes: ProcessInfo[]) {
    this.#byPid = new Map(processes.map((entry) => [entry.pid, entry]));
  }

  get(pid: number): ProcessInfo | undefined {
    return this.#byPid.get(pid);
  }

  /** The pid itself, then its parent, and so on. Windows reuses the pids of parents, so chains can loop. */
  lineOf(pid: number): number[] {
    const line: number[] = [];
    for (let next = this.#byPid.get(pid); next && !line.includes(next.pid); next = this.#byPid.get(next.parentPid)) {
      line.push(next.pid);
    }
    return line;
  }

  descendantsOf(pids: number[]): ProcessInfo[] {
    return [...this.#byPid.values()].filter(({ parentPid }) =>
      this.lineOf(parentPid).some((pid) => pids.includes(pid)),
    );
  }
}
