// The commands that reach a host. What a host or a transcript supplied is only ever a quoted word for the shell there.
import path from "node:path";
import type { Launch } from "../../model/session";
import type { HostSetting } from "../../model/settings";
import type { Way } from "./types";

/**
 * They keep a link from prompting, from forwarding anything, and from becoming the master that other logins share.
 * The two time limits end an `ssh` that outlives us.
 */
const LINK_OPTIONS = [
  "BatchMode=yes",
  "ClearAllForwardings=yes",
  "ConnectTimeout=20",
  "ControlMaster=no",
  "ForwardAgent=no",
  "ForwardX11=no",
  "PermitLocalCommand=no",
  "RemoteCommand=none",
  "ServerAliveInterval=30",
].flatMap((option) => ["-o", option]);

/** A login shell may be fish, which unlike `sh` reads a backslash inside quotes. Outside them both read it alike. */
export const quoted = (word: string): string =>
  /^[\w/.:@+-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;

/** It runs a shell on the host, which reads from standard input. */
export const shellCommand = (host: HostSetting): [string, ...string[]] =>
  "ssh" in host ? ["ssh", "-T", ...LINK_OPTIONS, "--", host.ssh, "sh"] : [...host.command, "sh"];

/** Undefined for a command of which it is not known how it gives a terminal. */
function withTerminal([program, ...args]: [string, ...string[]]): [string, ...string[]] | undefined {
  const name = path.parse(program).name.toLowerCase();
  const at = args.findIndex((arg) => ["-i", "--interactive", "--stdin"].includes(arg));
  const takesFlag = ["docker", "podman", "kubectl"].includes(name) && at >= 0;
  return takesFlag ? [program, ...args.toSpliced(at + 1, 0, "-t")] : undefined;
}

function commandLine({ program, args, env }: Launch, cwd: string | null): string {
  const variables = Object.entries(env);
  const unset = variables.flatMap(([name, value]) => (value === null ? ["-u", name] : []));
  const set = variables.flatMap(([name, value]) => (value === null ? [] : `${name}=${value}`));
  const words = [...(variables.length > 0 ? ["env", ...unset, ...set] : []), program, ...args];
  return `${cwd === null ? "" : `cd ${quoted(cwd)} && `}${words.map(quoted).join(" ")}`;
}

/** A launch of the host's as one of this machine's, which has a terminal if `hasTerminal`. */
export function launchOn(host: HostSetting, launch: Launch, cwd: string | null): Launch & { hasTerminal: boolean } {
  const line = commandLine(launch, cwd);
  // An agent's bare name may be on the PATH only of the user's own interactive shell.
  const words = launch.program.startsWith("/")
    ? ["sh", "-c", line]
    : ["sh", "-c", '[ -n "$SHELL" ] || SHELL=sh; exec "$SHELL" -lic "$0"', line];
  if ("ssh" in host) {
    const args = ["-t", "-o", "RemoteCommand=none", "--", host.ssh, words.map(quoted).join(" ")];
    return { program: "ssh", args, env: {}, hasTerminal: true };
  }
  const inTerminal = withTerminal(host.command);
  const [program, ...args] = inTerminal ?? host.command;
  return { program, args: [...args, ...words], env: {}, hasTerminal: inTerminal !== undefined };
}

export function wayTo(host: HostSetting, launch: Launch, cwd: string | null): Way {
  const { hasTerminal, ...local } = launchOn(host, launch, cwd);
  return { launch: hasTerminal ? local : null, command: commandLine(launch, cwd) };
}
