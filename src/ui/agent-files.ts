import fs from "node:fs/promises";
import path from "node:path";

/** With links resolved, as far as the path exists. Writing through a link to nothing would create its target. */
async function realPathOf(file: string): Promise<string> {
  const folder = path.dirname(file);
  return fs.realpath(file).catch(async ({ code }) => {
    if (folder === file) return file;
    const realFolder = await realPathOf(folder);
    const target = code === "ENOENT" && (await fs.readlink(file).catch(() => undefined));
    return target ? realPathOf(path.resolve(realFolder, target)) : path.join(realFolder, path.basename(file));
  });
}

/** As given, with the links above it resolved, and with all resolved: a folder or its settings file may be a link. */
const spellingsOf = async (file: string) => [
  file,
  path.join(await realPathOf(path.dirname(file)), path.basename(file)),
  await realPathOf(file),
];

function belongsTo(file: string, folder: string): boolean {
  const relative = path.relative(folder, file);
  if (relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative)) return true;
  const [name, folderName] = [path.basename(file).toLowerCase(), path.basename(folder).toLowerCase()];
  return path.relative(path.dirname(folder), path.dirname(file)) === "" && name.startsWith(`${folderName}.`);
}

/** Whether a file is in one of the agents' folders, or beside one and named after it, as `.agent.json` is. */
export async function isAgentsFile(file: string, folders: string[]): Promise<boolean> {
  const [files, places] = await Promise.all([spellingsOf(file), Promise.all(folders.map(spellingsOf))]);
  return places.flat().some((folder) => files.some((each) => belongsTo(each, folder)));
}
