import { SECOND } from "../model/time";
import { answersSignalZero, helperRunner, type RunHelper } from "./helpers";
import { Lsof } from "./lsof";
import { isThisHost } from "./pid-domain";
import type { ProcessInfo, System } from "./system";

const COLUMNS = ["-o", "pid=", "-o", "ppid=", "-o", "time=", "-o", "lstart="];

/** `lstart` in the C locale and UTC, such as "Fri Dec  4 09:05:01 2026". */
const parseStart = (text: string): number =>
  /^\w{3} \w{3} +\d+ [\d:]{8} \d{4}$/.test(text.trim()) ? Date.parse(`${text} UTC`) : Number.NaN;

/** `[[dd-]hh:]mm:ss[.cc]` */
function parseCpuMs(text: string): number {
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = text.split(/[-:]/).map(Number).reverse();
  return Math.round((((days * 24 + hours) * 60 + minutes) * 60 + seconds) * SECOND);
}

function parseProcesses(output: string): ProcessInfo[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\S+) +(.+)$/gm)].flatMap(([, pid, parent, cpu = "", start = ""]) => {
    const startedAt = parseStart(start);
    if (Number.isNaN(startedAt)) return [];
    const startedAs = (token: string) =>
      Number.isNaN(parseStart(token)) ? undefined : parseStart(token) === startedAt;
    return { pid: Number(pid), parentPid: Number(parent), cpuMs: parseCpuMs(cpu), startedAt, startedAs };
  });
}

export function macos(run: RunHelper = helperRunner()): System {
  const lsof = new Lsof(run);
  const identify = async (pids: number[]) => parseProcesses(await run("ps", [...COLUMNS, "-p", pids.join(",")]));
  return {
    sharesPids: async (domain) => isThisHost(domain, "darwin"),
    identify,
    isRunning: answersSignalZero,
    processes: async () => parseProcesses(await run("ps", [...COLUMNS, "-A"])),
    async invocations(pids) {
      if (pids.length === 0) return [];
      const [lines, folders] = await Promise.all([
        run("ps", ["-ww", "-o", "pid=", "-o", "args=", "-p", pids.join(",")]),
        lsof.workingFolders(pids),
      ]);
      // ps joins the arguments with spaces, so one that holds a space comes apart.
      return [...lines.matchAll(/^ *(\d+) +(.+)$/gm)].map(([, pid, args = ""]) => ({
        pid: Number(pid),
        args: args.split(" "),
        cwd: folders.get(Number(pid)),
      }));
    },
    async programs(isWanted) {
      const lines = (await run("ps", ["-ww", "-o", "pid=", "-o", "args=", "-A"])).matchAll(/^ *(\d+) +(.+)$/gm);
      const pids = [...lines].flatMap(([, pid, args = ""]) => (isWanted(args.split(" ")) ? Number(pid) : []));
      if (pids.length === 0) return [];
      const [found, folders] = await Promise.all([identify(pids), lsof.workingFolders(pids)]);
      return found.map(({ pid, parentPid, startedAt }) => ({ pid, parentPid, startedAt, cwd: folders.get(pid) }));
    },
    lockHolders: (files) => lsof.lockHolders(files),
    writersUnder: (folder) => lsof.writersUnder(folder),
  };
}
