import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import path from "node:path";
import { SECOND } from "../../model/time";
import { errorCode } from "../../system/errors";
import { waitAtMost } from "../../system/waiting";

const LIMIT_MS = 10 * SECOND;
const KEPT_CHARACTERS = 300;
/** A child of the program can keep its output open long after it has ended. */
const LAST_OUTPUT_MS = SECOND / 2;

/** The message names only the program, since its arguments can hold a secret, and its output what it was sent. */
export class ProgramError extends Error {
  constructor(
    program: string,
    fault: string,
    readonly errorOutput = "",
  ) {
    super(`${path.basename(program)} ${fault}`);
  }
}

export type Run = (command: string[], options?: { input?: string; env?: Record<string, string> }) => Promise<string>;

/** Runs a program without a shell, under a time limit, and gives the start of its output. */
export const programRunner =
  (limitMs = LIMIT_MS): Run =>
  async ([program = "", ...args], { input = "", env } = {}) => {
    // Windows looks for a program in the current folder first, and that may be a cloned repository.
    const child = spawn(program, args, { cwd: os.homedir(), env: { ...process.env, ...env }, windowsHide: true });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] = (output[name] + text).slice(0, KEPT_CHARACTERS);
      });
    // A program need not read its input.
    child.stdin.on("error", () => {}).end(input);
    const closed = new Promise((resolve) => child.on("close", resolve));

    const ending = await waitAtMost(limitMs, once(child, "exit")).catch((error) => {
      const code = errorCode(error);
      throw new ProgramError(program, code === "ENOENT" ? "was not found" : `could not be started (${code})`);
    });
    if (ending) await waitAtMost(LAST_OUTPUT_MS, closed);
    else child.kill("SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
    if (!ending) throw new ProgramError(program, `did not finish in ${limitMs / SECOND} s`, output.stderr);
    const [code, signal] = ending;
    if (code !== 0) throw new ProgramError(program, `ended with ${signal ?? `exit code ${code}`}`, output.stderr);
    return output.stdout;
  };
