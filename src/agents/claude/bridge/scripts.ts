// The bridge's files in the state folder. The editor's uninstall hook does not always run, so the scripts also expire:
// each Context Ring that is in use renews their modification time, and a script that finds it too old removes them all.
import fs from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { DAY } from "../../../model/time";
import { ifMissing } from "../../../system/errors";

const EXPIRY_DAYS = 14;
/** Raise it with any change to a script. Two releases can share the folder, and the later one's script stays. */
const REVISION = 2;
const HEADER = `# Context Ring, revision ${REVISION}: saves Claude Code's status line payload, and nothing else, then passes it on.`;

export const bridgeFolder = (stateDir: string): string => path.join(stateDir, "statusline");
export const reportsFolder = (stateDir: string): string => path.join(bridgeFolder(stateDir), "reports");
export const posixScript = (stateDir: string): string => path.join(bridgeFolder(stateDir), "save.sh");
export const powerShellTwin = (script: string): string => script.replace(/\.sh$/, ".ps1");

/** A filter. `command -p` finds its programs whatever PATH holds. Only a session's first report pays for `find`. */
const POSIX_SCRIPT = `${HEADER}
payload=$(command -p cat; echo .)
payload=\${payload%.}
id=\${payload#*'"session_id"'}
id=\${id#*'"'}
id=\${id%%'"'*}
case $id in '' | *[!0-9A-Za-z_-]*) id=unnamed ;; esac
case $payload in *'"session_id"'*) ;; *) id=unnamed ;; esac
here=\${0%/*}
report=$here/reports/$id
if [ ! -e "$report.json" ] && [ -n "$(command -p find "$0" -mtime +${EXPIRY_DAYS - 1})" ]; then
  command -p rm -rf "$here/reports" "$here/save.ps1" "$0"
else
  umask 077
  [ -d "$here/reports" ] || command -p mkdir "$here/reports"
  printf %s "$payload" >"$report.$$" && command -p mv -f "$report.$$" "$report.json"
fi
printf %s "$payload"
`;

/**
 * For Windows PowerShell 5.1 and later. Input cannot be put back once it is read, and a PowerShell pipe would re-encode
 * it, so the user's command runs in a second PowerShell, started as Claude Code starts the first.
 */
const POWERSHELL_SCRIPT = String.raw`${HEADER}
param($Command)
$ErrorActionPreference = 'Stop'
$buffer = [IO.MemoryStream]::new()
[Console]::OpenStandardInput().CopyTo($buffer)
$payload = $buffer.ToArray()

try {
  $id = 'unnamed'
  if ([Text.Encoding]::UTF8.GetString($payload) -cmatch '"session_id"\s*:\s*"([0-9A-Za-z_-]+)"') { $id = $Matches[1] }
  $reports = "$PSScriptRoot/reports"
  if ([IO.File]::GetLastWriteTimeUtc($PSCommandPath).AddDays(${EXPIRY_DAYS}) -lt [DateTime]::UtcNow) {
    [IO.File]::Delete($PSCommandPath)
    [IO.File]::Delete("$PSScriptRoot/save.sh")
    [IO.Directory]::Delete($reports, $true)
  } else {
    $null = [IO.Directory]::CreateDirectory($reports)
    $draft, $report = "$reports/$id.$PID", "$reports/$id.json"
    [IO.File]::WriteAllBytes($draft, $payload)
    try {
      if ([IO.File]::Exists($report)) { [IO.File]::Replace($draft, $report, [NullString]::Value) }
      else { [IO.File]::Move($draft, $report) }
    } finally { [IO.File]::Delete($draft) }
  }
} catch {}
if (!$Command) { exit 0 }

# On a UTF-8 console, .NET Framework would put a byte-order mark in front of the input.
try { if ([Console]::InputEncoding.CodePage -eq 65001) { [Console]::InputEncoding = [Text.UTF8Encoding]::new($false) } } catch {}
$quoted = $Command -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1'
$start = [Diagnostics.ProcessStartInfo]::new([Diagnostics.Process]::GetCurrentProcess().MainModule.FileName)
$start.Arguments = '-NoProfile -NonInteractive -Command "' + $quoted + '"'
$start.UseShellExecute = $false
$start.RedirectStandardInput = $true
$shell = [Diagnostics.Process]::Start($start)
# The command may end without reading its input.
try { $shell.StandardInput.BaseStream.Write($payload, 0, $payload.Length); $shell.StandardInput.Close() } catch {}
$shell.WaitForExit()
exit $shell.ExitCode
`;

const revisionOf = (text: string) => Number(/^# Context Ring, revision (\d+)/.exec(text)?.[1] ?? 1);

async function renew(script: string): Promise<void> {
  const wanted = script.endsWith(".ps1") ? POWERSHELL_SCRIPT : POSIX_SCRIPT;
  const found = (await fs.readFile(script, "utf8").catch(ifMissing)) ?? "";
  if (found !== wanted && revisionOf(found) <= REVISION) return writeFileAtomic(script, wanted);
  const now = new Date();
  if (Math.abs(now.getTime() - (await fs.stat(script)).mtimeMs) > DAY) await fs.utimes(script, now, now);
}

/** Writes the scripts that are missing or outdated, and puts off the expiry of the others. */
export async function renewScripts(stateDir: string, scripts: string[]): Promise<void> {
  await fs.mkdir(reportsFolder(stateDir), { recursive: true, mode: 0o700 });
  await Promise.all(scripts.map(renew));
}
