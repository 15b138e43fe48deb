import { SECOND } from "../model/time";
import { answersSignalZero, type RunHelper, runHelper } from "./helpers";
import type { Holder, ProcessInfo, System } from "./system";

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

/** `lsof -F pan` prints a line per field: `p` starts a process, `a` is a file's access mode and `n` its name. */
function parseWriters(output: string): Map<string, Holder> {
  const writers = new Map<string, Holder>();
  let [pid, writable] = [0, false];
  for (const line of output.split("\n")) {
    const value = line.slice(1);
    if (line.startsWith("p")) pid = Number(value);
    else if (line.startsWith("a")) writable = value === "w" || value === "u";
    else if (line.startsWith("n") && writable) writers.set(value, { pid });
  }
  return writers;
}

export function macos(run: RunHelper = runHelper): System {
  const lsof = async (...args: string[]) => parseWriters(await run("lsof", ["-w", "-n", "-P", "-F", "pan", ...args]));
  return {
    sharesPids: async (domain) => domain.startsWith("darwin"),
    identify: async (pids) => parseProcesses(await run("ps", [...COLUMNS, "-p", pids.join(",")])),
    isRunning: answersSignalZero,
    processes: async () => parseProcesses(await run("ps", [...COLUMNS, "-A"])),
    async lockHolders(files) {
      const writers = await lsof("--", ...files);
      return new Map(files.map((file) => [file, writers.get(file) ?? "free"]));
    },
    async writersUnder() {
      const writers = await lsof("-u", String(process.getuid?.()));
      return (file) => writers.get(file) ?? "free";
    },
  };
}
