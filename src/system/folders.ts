import path from "node:path";

/** A folder as a user typed it, made absolute. */
export const expandFolder = (folder: string, userHome: string): string =>
  path.resolve(folder.replace(/^~(?=$|[\\/])/, () => userHome));
