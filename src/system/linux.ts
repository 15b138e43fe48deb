import { readFileSync } from "node:fs";
import fs from "node:fs/promises";
import { errorCode, ifMissing } from "./errors";
import { answersSignalZero } from "./helpers";
import type { Holder, Invocation, ProcessInfo, Program, System } from "./system";

/** USER_HZ is 100 on every architecture that Node runs on. */
const TICK_MS = 10;
/** `statfs` types whose files another kernel may hold: NFS, SMB, CIFS, SMB2, 9p (WSL), FUSE (virtiofs), Ceph. */
const SHARED_FILE_SYSTEMS = new Set([0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x01021997, 0x65735546, 0x00c36400]);

/** Processes end while we look at them, and other users' may be closed to us. */
function ifOutOfSight(error: unknown): undefined {
  if (!["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(errorCode(error) ?? "")) throw error;
}

/** By the clock from which `/proc` counts the start of each process. */
const bootedAt = () => Date.now() - Number.parseFloat(readFileSync("/proc/uptime", "utf8")) * 1000;

/** Synchronous, because `/proc/<pid>/stat` is served from memory and never blocks. */
function readProcess(pid: number): (ProcessInfo & { zombie: boolean }) | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch (error) {
    return ifOutOfSight(error);
  }
  // The name, in field 2, may itself hold spaces and brackets. Field numbers are those of proc(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const field = (number: number) => Number(fields[number - 3]);
  return {
    pid,
    parentPid: field(4),
    zombie: fields[0] === "Z",
    cpuMs: (field(14) + field(15) + field(16) + field(17)) * TICK_MS,
    startedAt: bootedAt() + field(22) * TICK_MS,
    startedAs: (token) => (/^\d+$/.test(token) ? Number(token) === field(22) : undefined),
  };
}

const allPids = async () => (await fs.readdir("/proc")).filter((name) => /^\d+$/.test(name)).map(Number);

/** What "no holder found" means for a path. */
async function unheld(path: string): Promise<Holder> {
  const volume = await fs.statfs(path).catch(ifMissing);
  return volume && SHARED_FILE_SYSTEMS.has(volume.type) ? "hidden" : "free";
}

/** Undefined if we may not see the process's descriptors. */
async function filesOpenForWriting(pid: number, prefix: string): Promise<string[] | undefined> {
  const descriptors = await fs.readdir(`/proc/${pid}/fd`).catch(ifOutOfSight);
  if (!descriptors) return undefined;
  const files = descriptors.map(async (descriptor) => {
    const link = `/proc/${pid}/fd/${descriptor}`;
    const target = await fs.readlink(link).catch(ifOutOfSight);
    if (!target?.startsWith(prefix)) return [];
    // The link's own permission bits tell how the file was opened.
    const mode = (await fs.lstat(link).catch(ifOutOfSight))?.mode ?? 0;
    return mode & fs.constants.S_IWUSR ? [target] : [];
  });
  return (await Promise.all(files)).flat();
}

function deviceName(device: bigint): string {
  const major = ((device >> 8n) & 0xfffn) | ((device >> 32n) & 0xfffff000n);
  const minor = (device & 0xffn) | ((device >> 12n) & 0xffffff00n);
  return [major, minor].map((part) => part.toString(16).padStart(2, "0")).join(":");
}

async function lockHolders(files: string[], kind?: "shared"): Promise<Map<string, Holder>> {
  const table = await fs.readFile("/proc/locks", "utf8");
  const all = [...table.matchAll(/^\d+: \w+ +ADVISORY +(?:WRITE|READ) +(-?\d+) (\w+:\w+):(\d+) /gm)];
  const locks = all.filter(([line]) => kind === "shared" || line.includes("WRITE"));

  async function holderOf(file: string): Promise<Holder> {
    const stat = await fs.stat(file, { bigint: true }).catch(ifMissing);
    if (!stat) return "free";
    const own = locks.filter((lock) => lock[3] === String(stat.ino));
    for (const [, owner, device] of own) {
      const pid = Number(owner);
      const others = new Set(own.flatMap((lock) => (lock[1] !== owner && lock[2] === device ? Number(lock[1]) : [])));
      const holder: Holder = others.size > 0 ? { pid, otherPids: [...others] } : { pid };
      if (device === deviceName(stat.dev)) return pid > 0 ? holder : "hidden";
      // On btrfs and overlayfs, stat gives another device number than the lock table does.
      const open = await filesOpenForWriting(pid, file);
      if (!open) return "hidden";
      if (open.length > 0) return holder;
    }
    return unheld(file);
  }
  return new Map(await Promise.all(files.map(async (file) => [file, await holderOf(file)] as const)));
}

async function writersUnder(folder: string): Promise<(file: string) => Holder> {
  const writers = new Map<string, Holder>();
  for (const pid of await allPids()) {
    for (const file of (await filesOpenForWriting(pid, `${folder}/`)) ?? []) writers.set(file, { pid });
  }
  const seesOwner = [0, (await fs.stat(folder)).uid].includes(process.getuid?.() ?? -1);
  const otherwise = seesOwner ? await unheld(folder) : "hidden";
  return (file) => writers.get(file) ?? otherwise;
}

async function invocationOf(pid: number): Promise<Invocation[]> {
  const line = await fs.readFile(`/proc/${pid}/cmdline`, "utf8").catch(ifOutOfSight);
  return line ? [{ pid, args: line.split("\0"), cwd: await fs.readlink(`/proc/${pid}/cwd`).catch(ifOutOfSight) }] : [];
}

async function programs(isWanted: (args: string[]) => boolean): Promise<Program[]> {
  const wanted = (await allPids()).flatMap((pid) => {
    try {
      return (isWanted(readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")) && readProcess(pid)) || [];
    } catch (error) {
      return ifOutOfSight(error) ?? [];
    }
  });
  const withFolder = async ({ pid, parentPid, startedAt }: ProcessInfo) => {
    return { pid, parentPid, startedAt, cwd: await fs.readlink(`/proc/${pid}/cwd`).catch(ifOutOfSight) };
  };
  return Promise.all(wanted.map(withFolder));
}

async function readOwnDomain(): Promise<string> {
  const machine = (await fs.readFile("/etc/machine-id", "utf8").catch(ifMissing)) ?? "";
  return `linux:${machine.trim()}:${await fs.readlink("/proc/self/ns/pid")}`;
}

export function linux(): System {
  let ownDomain: Promise<string> | undefined;
  return {
    async sharesPids(domain) {
      ownDomain ??= readOwnDomain();
      return domain === (await ownDomain);
    },
    identify: async (pids) => pids.flatMap((pid) => readProcess(pid) ?? []),
    isRunning: (pid) => answersSignalZero(pid) && !readProcess(pid)?.zombie,
    processes: async () => (await allPids()).flatMap((pid) => readProcess(pid) ?? []),
    invocations: async (pids) => (await Promise.all(pids.map(invocationOf))).flat(),
    programs,
    lockHolders,
    writersUnder,
  };
}
