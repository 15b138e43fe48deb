import path from "node:path";

/** On Windows, `\\?\C:\app` as `C:\app` and `\\?\UNC\host\app` as `\\host\app`. Any other path is left as it is. */
export function plainPath(file: string, flavour: typeof path = path): string {
  if (flavour.sep === "/") return file;
  return file.replace(/^[\\/]{2}[?.][\\/](?=[a-z]:[\\/])/i, "").replace(/^[\\/]{2}[?.][\\/]UNC[\\/]/i, "\\\\");
}

/**
 * The plain form of an absolute path on this machine, and undefined for any other: a relative one, another system's,
 * a device, or a network share. Check a path from a transcript with this before touching it.
 */
export function localPath(file: string, flavour: typeof path = path): string | undefined {
  const plain = plainPath(file, flavour);
  return (flavour.sep === "/" ? /^\/(?![\\/])/ : /^[a-z]:[\\/]/i).test(plain) ? plain : undefined;
}

/** Whether a path is that folder, or lies below it. */
export function isWithin(file: string, folder: string, flavour: typeof path = path): boolean {
  const relative = flavour.relative(folder, file);
  return relative.split(flavour.sep)[0] !== ".." && !flavour.isAbsolute(relative);
}

/** A folder as a user typed it, made absolute. */
export const expandFolder = (folder: string, userHome: string): string =>
  path.resolve(folder.replace(/^~(?=$|[\\/])/, () => userHome));
