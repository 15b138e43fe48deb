import { execFile } from "node:child_process";
import { SECOND } from "../model/time";
import { errorCode } from "./errors";

export type RunHelper = (program: string, args: string[]) => Promise<string>;

/** Runs a helper program without a shell. `ps` and `lsof` exit with 1 when they merely find nothing. */
export const runHelper: RunHelper = (program, args) =>
  new Promise((resolve, reject) => {
    const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
    const options = { env, timeout: 10 * SECOND, maxBuffer: 2 ** 26, windowsHide: true };
    execFile(program, args, options, (error, stdout, stderr) =>
      error && (error.code !== 1 || stderr.trim()) ? reject(error) : resolve(stdout),
    );
  });

export function answersSignalZero(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
