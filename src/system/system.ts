export interface ProcessIdentity {
  pid: number;
  /** Epoch ms. */
  startedAt: number;
  /** Whether a start time in this OS's own notation is this process's; undefined if it is in no notation we know. */
  startedAs(token: string): boolean | undefined;
}

export interface ProcessInfo extends ProcessIdentity {
  parentPid: number;
  cpuMs: number;
}

/** How a process was started, and where it is. Arguments can hold secrets, and are never kept. */
export interface Invocation {
  pid: number;
  args: string[];
  cwd: string | undefined;
}

export type Program = Pick<Invocation, "cwd"> & Pick<ProcessInfo, "pid" | "parentPid" | "startedAt">;

/** `held` is by a process that cannot be named. `free` is positive evidence of no holder; `hidden` is the lack of any. */
export type Holder = { pid: number; otherPids?: number[] } | "held" | "free" | "hidden";

/** What differs by operating system. Everything here only looks: no lock is taken and no signal but 0 is sent. */
export interface System {
  /** Whether pids written under this domain name mean the processes that we see; undefined if it names no machine. */
  sharesPids(domain: string): Promise<boolean | undefined>;
  /** A running process that cannot be identified is left out. */
  identify(pids: number[]): Promise<ProcessIdentity[]>;
  /** How long to wait for `identify`. The default suits a client that looks again, and so can use a late answer. */
  identifyWaitMs?: number;
  isRunning(pid: number): boolean;
  processes(): Promise<ProcessInfo[]>;
  /** A process that cannot be looked at is left out. */
  invocations(pids: number[]): Promise<Invocation[]>;
  /** The running processes whose arguments pass the test. */
  programs(isWanted: (args: string[]) => boolean): Promise<Program[]>;
  /** Who holds an exclusive lock on each file or, with `shared`, a lock of any kind. */
  lockHolders(files: string[], kind?: "shared"): Promise<Map<string, Holder>>;
  /** Who has the files under a folder open for writing. */
  writersUnder(folder: string): Promise<(file: string) => Holder>;
}
