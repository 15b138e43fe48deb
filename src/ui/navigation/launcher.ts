// An agent that we open runs under a fixed script, which gets the program and its arguments as data, never as its text.
// The script starts the agent only on a fresh claim (see `Launches`), since the editor runs it again when it restores
// its terminals after a restart. It waits after a failure, since the terminal would close with the agent's error.
import path from "node:path";
import type { Launch } from "../../model/session";

const AFTER_FAILURE = "Press Enter to close this terminal.";

/** The trap keeps a Ctrl+C that is meant for the agent from ending the script. */
const POSIX_SCRIPT = `claim=$1
shift
[ -f "$claim" ] && [ ! -s "$claim" ] || exit 0
echo $$ >"$claim"
trap : INT
"$@"
code=$?
[ -f "$claim" ] && read -r owner <"$claim" && [ "$owner" = $$ ] && /bin/rm -f "$claim"
[ $code = 0 ] && exit
printf '\\nThe agent ended with exit code %s. ${AFTER_FAILURE}' $code
stty sane
read -r line
exit 0`;

/** Has no double quote, which Windows PowerShell would take out of its command line. */
const POWERSHELL_SCRIPT = [
  "$claim, $program, $arguments = $env:CONTEXT_RING_LAUNCH.Split([char]10)",
  "$env:CONTEXT_RING_LAUNCH = $null",
  "if (-not [IO.File]::Exists($claim) -or [IO.File]::ReadAllText($claim)) { exit 0 }",
  "[IO.File]::WriteAllText($claim, [string]$PID)",
  "& $program $arguments",
  "$succeeded = $?",
  "if ([IO.File]::Exists($claim) -and [IO.File]::ReadAllText($claim) -eq [string]$PID) { [IO.File]::Delete($claim) }",
  `if (-not $succeeded) { Write-Host ('The agent ended with exit code {0}. ${AFTER_FAILURE}' -f $LASTEXITCODE); $null = Read-Host }`,
  "exit 0",
].join("; ");

/** `program` is an absolute path, and `claim` is the file that `Launches` made for this start. */
export function underLauncher({ program, args, env }: Launch, claim: string, platform = process.platform): Launch {
  const words = [claim, program, ...args];
  if (platform !== "win32") return { program: "/bin/sh", args: ["-c", POSIX_SCRIPT, "sh", ...words], env };
  return {
    // By its bare name, Windows would look for it in the session's folder first.
    program: path.win32.join(
      process.env["SystemRoot"] ?? "C:\\Windows",
      "System32/WindowsPowerShell/v1.0/powershell.exe",
    ),
    args: ["-NoLogo", "-NoProfile", "-Command", POWERSHELL_SCRIPT],
    env: { ...env, CONTEXT_RING_LAUNCH: words.join("\n") },
  };
}
