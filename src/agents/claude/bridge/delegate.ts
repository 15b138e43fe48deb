// The command that runs in front of the user's status line. Commands written here live on in users' settings files,
// so `unwrap` must go on recognising every form that a release has written.

import path from "node:path";
import { quote } from "../../../system/shell-quote";
import { powerShellTwin } from "./scripts";

/** On Windows, Claude Code runs the command in Git Bash if it finds one, and otherwise in PowerShell. */
export type Shells = "posix" | "posix-or-powershell";

export const shellsOn = (platform: NodeJS.Platform): Shells => (platform === "win32" ? "posix-or-powershell" : "posix");

export interface Wrapped {
  /** The POSIX script. */
  script: string;
  /** The user's own command; null if there was none. */
  original: string | null;
  /** Whether the settings file exists only for the bridge. */
  createdFile: boolean;
  shells: Shells;
}

const unquote = (quoted: string) => quoted.slice(1, -1).replaceAll(`'\\''`, "'");
/** PowerShell takes curly quotes for quotes too. */
const quoteForPowerShell = (text: string) => `'${text.replace(/['\u2018-\u201B]/g, "$&$&")}'`;
const withSlashes = (file: string) => file.replaceAll(path.sep, "/");

/** If the script is gone, `cat` stands in for it. `eval` runs the user's command in the shell it always had. */
function forPosix({ script, original }: Wrapped): string {
  const save = `/bin/sh ${quote(withSlashes(script))}`;
  return original === null
    ? `${save} >/dev/null 2>&1 || :`
    : `{ ${save} || command -p cat; } 2>/dev/null | eval ${quote(original)}`;
}

/** If the script is gone or may not run, the input is still unread, and the user's command runs in this very shell. */
function forPowerShell({ script, original }: Wrapped): string {
  const save = `& ${quoteForPowerShell(powerShellTwin(withSlashes(script)))}`;
  if (original === null) return `try { ${save} } catch {}; exit 0`;
  // PowerShell fills $input only for a command that names it outside quotes.
  const run = /\$input\b/i.test(original) ? "[Console]::In.ReadToEnd() | & ([scriptblock]::Create($own))" : "iex $own";
  return `$own = ${quoteForPowerShell(original)}; try { ${save} $own; exit $LASTEXITCODE } catch { ${run} }`;
}

// One line for both shells, since installing or removing Git changes which of them runs it. To PowerShell, `<# … #>`
// is a comment. To a POSIX shell, the backquotes hold nothing and `#>` begins a comment.
const POSIX_BEGINS = "echo `# <#` >/dev/null; ";
const POSIX_ENDS = "; exit #> >$null; ";
/** `#>` in the user's command would end PowerShell's comment. It only ever stands inside single quotes. */
const [COMMENT_END, SPLIT_COMMENT_END] = ["#>", "#''>"];

export function wrap(wrapped: Wrapped): string {
  const mark = ` # context-ring${wrapped.createdFile ? ", which created this file" : ""}`;
  if (wrapped.shells === "posix") return forPosix(wrapped) + mark;
  const posix = forPosix(wrapped).replaceAll(COMMENT_END, SPLIT_COMMENT_END);
  return POSIX_BEGINS + posix + POSIX_ENDS + forPowerShell(wrapped) + mark;
}

const QUOTED = String.raw`('[^']*'(?:\\''[^']*')*)`;
const WITH_ORIGINAL = new RegExp(
  String.raw`^\{ /bin/sh ${QUOTED} \|\| command -p cat; \} 2>/dev/null \| eval ${QUOTED} # context-ring$`,
);
const ALONE = new RegExp(
  String.raw`^/bin/sh ${QUOTED} >/dev/null 2>&1 \|\| : # context-ring(, which created this file)?$`,
);

function unwrapPosix(command: string): Wrapped | undefined {
  const [, script, original] = WITH_ORIGINAL.exec(command) ?? [];
  if (script && original)
    return {
      script: path.normalize(unquote(script)),
      original: unquote(original),
      createdFile: false,
      shells: "posix",
    };
  const [, alone, created] = ALONE.exec(command) ?? [];
  return alone
    ? { script: path.normalize(unquote(alone)), original: null, createdFile: created !== undefined, shells: "posix" }
    : undefined;
}

export function unwrap(command: string): Wrapped | undefined {
  if (!command.startsWith(POSIX_BEGINS)) return unwrapPosix(command);
  const posix = command.slice(POSIX_BEGINS.length, command.indexOf(POSIX_ENDS));
  const mark = command.slice(command.lastIndexOf(" # context-ring"));
  const half = unwrapPosix(posix.replaceAll(SPLIT_COMMENT_END, COMMENT_END) + mark);
  const whole: Wrapped | undefined = half && { ...half, shells: "posix-or-powershell" };
  // The user's command stands there twice, and one of the two may have been edited.
  return whole && wrap(whole) === command ? whole : undefined;
}

export const MEND_EDITED = "Put your own command back by hand, or remove statusLine if you had none";

export const mentionsBridge = (command: string): boolean => command.includes("# context-ring");
