// The scripts that start the CLI. A launcher names an editor's Node and extension, which both move with each update,
// so the editor keeps it current. The user's own command only forwards to the launcher, and never has to change.
import path from "node:path";
import { isWithin } from "../../system/paths";
import { quote } from "../../system/shell-quote";

export const NAME = "context-ring";
/** A file with this comment may be replaced. */
export const MARK = "Written by the Context Ring extension.";
const GONE = `${NAME}: the editor's copy of this command has moved or gone. Open the editor, or install Context Ring again.`;

/** `node` is the editor's own program, which is Electron on a desktop. */
export interface Programs {
  node: string;
  cli: string;
}

/** Between an update and the editor's next start, it takes any installed version, and the `node` on the PATH. */
export function shellLauncher({ node, cli }: Programs): string {
  const extensions = path.resolve(cli, "..", "..", "..");
  return `#!/bin/sh
# ${MARK}
node=${quote(node)}
[ -x "$node" ] || node=$(command -v node)
for cli in ${quote(cli)} ${quote(extensions)}/${NAME}.${NAME}-*/dist/cli.js; do
  [ -n "$node" ] && [ -f "$cli" ] && ELECTRON_RUN_AS_NODE=1 exec "$node" "$cli" "$@"
done
echo ${quote(GONE)} >&2
exit 127
`;
}

export const shellForwarder = (launcher: string): string => `#!/bin/sh\n# ${MARK}\nexec ${quote(launcher)} "$@"\n`;

/** cmd.exe does not read a script as UTF-8, so a user's name such as José must come from a variable. */
function batchPath(file: string, userHome: string): string {
  const [start, rest] = isWithin(file, userHome) ? ["%USERPROFILE%\\", path.relative(userHome, file)] : ["", file];
  return `"${start}${rest.replaceAll("%", "%%")}"`;
}

const batch = (...lines: string[]) => ["@echo off", `rem ${MARK}`, ...lines, ""].join("\r\n");

export const batchLauncher = ({ node, cli }: Programs, userHome: string): string =>
  batch(
    "setlocal",
    ...[node, cli].map((file) => `if not exist ${batchPath(file, userHome)} goto gone`),
    "set ELECTRON_RUN_AS_NODE=1",
    `${batchPath(node, userHome)} ${batchPath(cli, userHome)} %*`,
    "exit /b %errorlevel%",
    ":gone",
    `echo ${GONE} 1>&2`,
    "exit /b 127",
  );

export const batchForwarder = (launcher: string, userHome: string): string =>
  batch(`${batchPath(launcher, userHome)} %*`);
