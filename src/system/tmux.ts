// tmux's server is no child of the terminal that shows it, so it is asked which panes each client can show.
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import which from "which";
import type { TmuxPane } from "../model/places";
import { SECOND } from "../model/time";
import type { Invocation } from "./system";

const CLIENT_FORMAT = "#{client_pid} #{session_id} #{client_tty}";
const PANE_FORMAT = "#{pane_pid} #{pane_id} #{session_id} #{session_attached} #{window_active}#{pane_active}";

export const isTmuxClient = ({ args }: Invocation): boolean => path.basename(args[0] ?? "") === "tmux";

async function run([program = "", ...options]: string[], ...command: string[]): Promise<string[][]> {
  // If the editor was itself started in tmux, this variable would lead to that server.
  const { TMUX: _tmux, ...env } = process.env;
  const { stdout } = await promisify(execFile)(program, [...options, ...command], { env, timeout: 2 * SECOND });
  return stdout.split("\n").map((line) => line.split(" "));
}

/** `-L name` or `-S path`, from among the options before the client's command. */
function socketOptions({ args, cwd }: Invocation): string[] {
  const options = /^(?: -[2CDlNquvV]+| -[cfT] ?\S+)* -[2CDlNquvV]*([LS]) ?(\S+)/;
  const [, flag, value = ""] =
    options.exec(
      args
        .slice(1)
        .map((arg) => ` ${arg.replaceAll(" ", "\0")}`)
        .join(""),
    ) ?? [];
  const socket = value.replaceAll("\0", " ");
  return flag ? [`-${flag}`, flag === "S" ? path.resolve(cwd ?? "/", socket) : socket] : [];
}

/** The panes of the client's session, and of those that no client shows. None if its server cannot be reached. */
export async function panesOf(client: Invocation): Promise<{ pid: number; pane: TmuxPane }[]> {
  const program = await which("tmux", { nothrow: true });
  if (!program) return [];
  const tmux = [program, ...socketOptions(client)];
  // A client may be ending, or be a command that is not attached at all.
  const ask = (...command: string[]) => run(tmux, ...command).catch(() => []);
  const [, sessionId, clientTty] =
    (await ask("list-clients", "-F", CLIENT_FORMAT)).find(([pid]) => Number(pid) === client.pid) ?? [];
  if (!clientTty) return [];
  return (await ask("list-panes", "-a", "-F", PANE_FORMAT)).flatMap(([pid, id = "", session, clients, active]) =>
    session === sessionId || clients === "0"
      ? { pid: Number(pid), pane: { tmux, id, clientTty, isShown: session === sessionId && active === "11" } }
      : [],
  );
}

/** Changes what tmux shows, and sends the pane nothing. */
export async function showPane({ tmux, id, clientTty }: TmuxPane): Promise<void> {
  await run(
    tmux,
    "switch-client",
    "-c",
    clientTty,
    "-t",
    id,
    ";",
    "select-window",
    "-t",
    id,
    ";",
    "select-pane",
    "-t",
    id,
  );
}
