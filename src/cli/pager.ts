import { spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import which from "which";
import { errorCode } from "../system/errors";

/** As for git, `PAGER` is a command for the shell, and an empty one turns paging off. */
async function pagerCommand(): Promise<string | undefined> {
  if (!process.stdout.isTTY || process.env["TERM"] === "dumb") return undefined;
  return (process.env["PAGER"] ?? ((await which("less", { nothrow: true })) ? "less" : "")).trim() || undefined;
}

async function page(pieces: AsyncIterable<string>, command: string): Promise<void> {
  // With these, less leaves at once if the text fits the screen, and leaves the text there.
  const env = { LESS: "FRX", ...process.env };
  const pager = spawn(command, { shell: true, env, stdio: ["pipe", "inherit", "inherit"] });
  const ended = once(pager, "exit");
  // Ctrl+C is meant for the pager. If we left, the shell and the pager would both read the terminal.
  process.on("SIGINT", () => {});
  try {
    await pipeline(pieces, pager.stdin);
  } catch (error) {
    // The user may leave before the end.
    if (!["EPIPE", "EOF", "ERR_STREAM_PREMATURE_CLOSE"].includes(errorCode(error) ?? "")) throw error;
  } finally {
    await ended;
  }
  if (pager.exitCode)
    throw new Error(`The pager "${command}" ended with code ${pager.exitCode}. Correct PAGER, or add --no-pager.`);
}

/** Prints text as it comes, so that its length does not matter. In a terminal it goes through the user's pager. */
export async function printPaged(pieces: AsyncIterable<string>, mayPage: boolean): Promise<void> {
  const command = mayPage && (await pagerCommand());
  if (command) return page(pieces, command);
  for await (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, "drain");
}
