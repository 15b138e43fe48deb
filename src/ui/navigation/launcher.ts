// The editor closes a terminal when its process ends, and the agent's error goes with it. So the agent runs under a
// fixed script that waits after a failure. The program and its arguments reach that script as data, never as its text.
import path from "node:path";
import type { Launch } from "../../model/session";

const AFTER_FAILURE = "Press Enter to close this terminal.";

/** The trap keeps a Ctrl+C that is meant for the agent from ending the script. */
const POSIX_SCRIPT = `trap : INT
"$@" && exit
printf '\\nThe agent ended with exit code %s. ${AFTER_FAILURE}' "$?"
stty sane
read -r line
exit 0`;

/** Has no double quote, which Windows PowerShell would take out of its command line. */
const POWERSHELL_SCRIPT = [
  "$program, $arguments = $env:CONTEXT_RING_LAUNCH.Split([char]10)",
  "$env:CONTEXT_RING_LAUNCH = $null",
  "& $program $arguments",
  `if (-not $?) { Write-Host ('The agent ended with exit code {0}. ${AFTER_FAILURE}' -f $LASTEXITCODE); $null = Read-Host }`,
  "exit 0",
].join("; ");

/** `program` is an absolute path. */
export function keptOpenOnFailure({ program, args, env }: Launch, platform = process.platform): Launch {
  if (platform !== "win32") return { program: "/bin/sh", args: ["-c", POSIX_SCRIPT, "sh", program, ...args], env };
  return {
    // By its bare name, Windows would look for it in the session's folder first.
    program: path.win32.join(
      process.env["SystemRoot"] ?? "C:\\Windows",
      "System32/WindowsPowerShell/v1.0/powershell.exe",
    ),
    args: ["-NoLogo", "-NoProfile", "-Command", POWERSHELL_SCRIPT],
    env: { ...env, CONTEXT_RING_LAUNCH: [program, ...args].join("\n") },
  };
}
