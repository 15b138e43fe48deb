// The shell that runs in front of the user's status line. Commands written here live on in users' settings files,
// so `unwrap` must go on recognising every form that a release has written.
import path from "node:path";

export const delegateFile = (stateDir: string): string => path.join(stateDir, "statusline", "save.sh");
export const reportsFolder = (stateDir: string): string => path.join(stateDir, "statusline", "reports");

/** A filter: it saves its input and passes it on. `command -p` finds cat and mv whatever PATH holds. */
export const DELEGATE_SCRIPT = `# Context Ring: saves Claude Code's status line payload, and nothing else, then passes it on.
payload=$(command -p cat; echo .)
payload=\${payload%.}
id=\${payload#*'"session_id"'}
id=\${id#*'"'}
id=\${id%%'"'*}
case $id in '' | *[!0-9A-Za-z_-]*) id=unnamed ;; esac
case $payload in *'"session_id"'*) ;; *) id=unnamed ;; esac
report=\${0%/*}/reports/$id
umask 077
[ -d "\${report%/*}" ] || command -p mkdir "\${report%/*}"
printf %s "$payload" >"$report.$$" && command -p mv -f "$report.$$" "$report.json"
printf %s "$payload"
`;

export interface Wrapped {
  script: string;
  /** The user's own command; null if there was none. */
  original: string | null;
  /** Whether the settings file exists only for the bridge. */
  createdFile: boolean;
}

const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
const unquote = (quoted: string) => quoted.slice(1, -1).replaceAll(`'\\''`, "'");

/** If the script is gone, `cat` stands in for it. `eval` runs the user's command in the shell it always had. */
export function wrap({ script, original, createdFile }: Wrapped): string {
  const save = `/bin/sh ${quote(script.replaceAll(path.sep, "/"))}`;
  if (original !== null) return `{ ${save} || command -p cat; } 2>/dev/null | eval ${quote(original)} # context-ring`;
  return `${save} >/dev/null 2>&1 || : # context-ring${createdFile ? ", which created this file" : ""}`;
}

const QUOTED = String.raw`('[^']*'(?:\\''[^']*')*)`;
const WITH_ORIGINAL = new RegExp(
  String.raw`^\{ /bin/sh ${QUOTED} \|\| command -p cat; \} 2>/dev/null \| eval ${QUOTED} # context-ring$`,
);
const ALONE = new RegExp(
  String.raw`^/bin/sh ${QUOTED} >/dev/null 2>&1 \|\| : # context-ring(, which created this file)?$`,
);

export function unwrap(command: string): Wrapped | undefined {
  const [, script, original] = WITH_ORIGINAL.exec(command) ?? [];
  if (script && original)
    return { script: path.normalize(unquote(script)), original: unquote(original), createdFile: false };
  const [, alone, created] = ALONE.exec(command) ?? [];
  return alone
    ? { script: path.normalize(unquote(alone)), original: null, createdFile: created !== undefined }
    : undefined;
}

export const MEND_EDITED = "Put your own command back by hand, or remove statusLine if you had none";

export const mentionsBridge = (command: string): boolean => command.includes("# context-ring");
