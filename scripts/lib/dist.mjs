// The extension and the CLI are built into one folder, and each package leaves out the other's files.
// A file's owner is found from the code that names it, so a new chunk, page or asset needs no entry in a list.
import fs from "node:fs";
import path from "node:path";

const { main, bin, scripts } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const filesIn = (...commands) => commands.join(" ").match(/dist\/\S+/g);

export const ENTRY_POINTS = {
  extension: filesIn(main, scripts["vscode:uninstall"]),
  cli: filesIn(...Object.values(bin)),
};

/** Paths from `root`, with forward slashes. */
export const builtFiles = (root = ".") =>
  fs
    .readdirSync(path.join(root, "dist"), { recursive: true })
    .map((name) => `dist/${name.replaceAll(path.sep, "/")}`)
    .filter((file) => fs.statSync(path.join(root, file)).isFile());

/** The entry points, and every built file whose name ends a string or a `url()` in a file already found. */
export function loadedBy(entryPoints, root = ".") {
  const built = builtFiles(root);
  const loaded = new Set(built.filter((file) => entryPoints.includes(file)));
  for (const file of loaded) {
    const code = fs.readFileSync(path.join(root, file), "utf8");
    const names = new Set(code.match(/(?<=["'`/(])[\w.-]+(?=["'`)])/g));
    for (const other of built) if (names.has(path.posix.basename(other))) loaded.add(other);
  }
  return [...loaded];
}

/** A file that neither side names is not among these, so a name put together at run time still ships. */
export function loadedOnlyBy(entryPoints, otherEntryPoints, root = ".") {
  const others = loadedBy(otherEntryPoints, root);
  return loadedBy(entryPoints, root).filter((file) => !others.includes(file));
}
