// tmux's server is no child of the terminal that shows it, so it is asked which panes each client can show.
import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import which from "which";
import type { TmuxPane } from "../model/places";
import type { Launch } from "../model/session";
import { SECOND } from "../model/time";
import { socketOf } from "./job-control";
import type { Invocation } from "./system";

const CLIENT_FORMAT = "#{client_pid} #{session_id} #{client_tty}";
const PANE_FORMAT = "#{pane_pid} #{pane_id} #{session_id} #{session_attached} #{window_active}#{pane_active}";

export interface ServedPane {
  /** Of the first process in it. */
  pid: number;
  /** The clients of its session, or every client if its session has none. */
  clients: { pid: number; pane: TmuxPane }[];
  attach: Launch;
}

export const isTmux = ({ args }: Invocation): boolean => /^tmux(:|$)/.test(path.basename(args[0] ?? ""));

const select = (id: string) => [";", "select-window", "-t", id, ";", "select-pane", "-t", id];

async function run([program = "", ...options]: string[], ...command: string[]): Promise<string[][]> {
  const { stdout } = await promisify(execFile)(program, [...options, ...command], { timeout: 2 * SECOND });
  return stdout.split("\n").flatMap((line) => (line ? [line.split(" ")] : []));
}

/** None if the server cannot be reached. Its socket comes from the system, so it may be under any `TMUX_TMPDIR`. */
export async function panesOf(server: Invocation): Promise<ServedPane[]> {
  const [program, socket] = await Promise.all([which("tmux", { nothrow: true }), socketOf(server.pid)]);
  if (!program || !socket) return [];
  const options = ["-S", path.resolve(server.cwd ?? "/", socket)];
  const tmux = [program, ...options];
  // The server may be ending.
  const ask = (...command: string[]) => run(tmux, ...command).catch(() => []);
  const [clients, panes] = await Promise.all([
    ask("list-clients", "-F", CLIENT_FORMAT),
    ask("list-panes", "-a", "-F", PANE_FORMAT),
  ]);
  return panes.map(([pid, id = "", session, attached, active]) => ({
    pid: Number(pid),
    clients: clients
      .filter(([, clientSession]) => clientSession === session || attached === "0")
      .map(([clientPid, clientSession, clientTty = ""]) => ({
        pid: Number(clientPid),
        pane: { tmux, id, clientTty, isShown: clientSession === session && active === "11" },
      })),
    // If the editor was itself started in tmux, this variable would make tmux refuse to attach.
    attach: { program, args: [...options, "attach-session", "-t", id, ...select(id)], env: { TMUX: null } },
  }));
}

/** Makes the pane the active one of its session, without attaching. `attach` is from `panesOf`. */
export async function selectPane({ program, args }: Launch): Promise<void> {
  await run(
    [program],
    ...args.toSpliced(args.indexOf("attach-session"), args.indexOf(";") - args.indexOf("attach-session") + 1),
  );
}

/** Changes what tmux shows, and sends the pane nothing. */
export async function showPane({ tmux, id, clientTty }: TmuxPane): Promise<void> {
  await run(tmux, "switch-client", "-c", clientTty, "-t", id, ...select(id));
}

/** In place of a pane's `attach`, for a process that itself runs in that server. False if it does not. */
export async function switchOwnClient({ program, args }: Launch): Promise<boolean> {
  const [socketFlag = "", socket = "", _attach, ...target] = args;
  if (!process.env["TMUX"]?.startsWith(`${socket},`)) return false;
  await run([program, socketFlag, socket], "switch-client", ...target);
  return true;
}
