import { type ChildProcess, type ExecFileException, execFile } from "node:child_process";
import { promisify } from "node:util";
import { SECOND } from "../model/time";
import { errorCode } from "./errors";
import { Backoff, waitAtMost } from "./waiting";

export type RunHelper = (program: string, args: string[]) => Promise<string>;

interface Failure {
  error: unknown;
  backoff: Backoff;
  child: ChildProcess;
}

function start(program: string, args: string[]): { child: ChildProcess; output: Promise<string> } {
  const options = { env: { ...process.env, LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 26, windowsHide: true };
  const running = promisify(execFile)(program, args, options);
  const output = running.then(
    ({ stdout }) => stdout,
    ({ code, signal, stdout = "", stderr = "" }: ExecFileException) => {
      // `ps` and `lsof` exit with 1, and may complain, when any one thing that they were asked for is not there.
      if (code === 1 && (stdout !== "" || stderr.trim() === "")) return stdout;
      throw new Error(`${program} failed: ${stderr.trim().split(/\r?\n/)[0] || signal || code}`);
    },
  );
  return { child: running.child, output };
}

/** A process that is stuck on a network mount outlives even SIGKILL, and must not keep ours from ending. */
function abandon(child: ChildProcess): void {
  child.kill("SIGKILL");
  child.stdout?.destroy();
  child.stderr?.destroy();
  child.unref();
}

const hasEnded = ({ pid, exitCode, signalCode }: ChildProcess) =>
  pid === undefined || exitCode !== null || signalCode !== null;

/** Runs helper programs without a shell. One that failed is not started again until it has ended and a pause is over. */
export function helperRunner(limitMs = 10 * SECOND): RunHelper {
  const failures = new Map<string, Failure>();
  return async (program, args) => {
    const last = failures.get(program);
    if (last && !(last.backoff.isDue && hasEnded(last.child))) throw last.error;
    const { child, output } = start(program, args);
    try {
      const answer = await waitAtMost(limitMs, output);
      if (answer === undefined) {
        abandon(child);
        throw new Error(`${program} gave no answer in ${limitMs / SECOND} s`);
      }
      failures.delete(program);
      return answer;
    } catch (error) {
      const backoff = last?.backoff ?? new Backoff();
      backoff.noteFailure();
      failures.set(program, { error, backoff, child });
      throw error;
    }
  };
}

export function answersSignalZero(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
