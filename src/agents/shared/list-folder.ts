import fs from "node:fs/promises";
import { ifMissing } from "../../system/errors";

export type Listing =
  { answer: "listed"; names: string[] } | { answer: "absent" } | { answer: "failed"; error: unknown };

/** Lists a folder, and tells one that is absent from one that cannot be read. */
export function listFolder(folder: string): Promise<Listing> {
  return fs
    .readdir(folder)
    .catch(ifMissing)
    .then(
      (names): Listing => (names ? { answer: "listed", names } : { answer: "absent" }),
      (error): Listing => ({ answer: "failed", error }),
    );
}
