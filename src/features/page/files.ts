import type { FileUse } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import type { Reducer } from "../../transcripts/event-follower";
import { copyOf } from "../breakdown/labels";
import { pathsLike, shortPath } from "../changes/disk";
import { FileOutcomes } from "../changes/outcomes";
import type { UsedFile } from "./types";

type Use = Pick<FileUse, "path" | "action"> & { line: number };

function locate(file: string, cwd: string | null): Pick<UsedFile, "path" | "shortPath"> {
  const paths = pathsLike(cwd ?? file);
  if (cwd === null) return { path: paths.normalize(file), shortPath: paths.normalize(file) };
  const whole = paths.resolve(cwd, file);
  return { path: whole, shortPath: shortPath(whole, cwd) };
}

/**
 * The files that a session's tools read and changed, by calls whose result says that they succeeded.
 * A rewind does not always undo an edit, so it removes none.
 */
export class FilesReducer implements Reducer {
  readonly #uses: Use[] = [];
  readonly #outcomes = new FileOutcomes(({ path, action, line }) =>
    this.#uses.push({ path: copyOf(path), action, line }),
  );

  add(event: SessionEvent, position: Position): void {
    this.#outcomes.add(event, position);
  }

  /** The changed ones first, and by path within each. */
  files(cwd: string | null): UsedFile[] {
    const byPath = new Map<string, UsedFile>();
    const bySpelling = new Map<string, UsedFile>();
    const fileAt = (spelling: string): UsedFile => {
      const place = locate(spelling, cwd);
      const file = byPath.get(place.path) ?? { ...place, reads: 0, changes: 0, isDeleted: false, line: 0 };
      byPath.set(place.path, file);
      bySpelling.set(spelling, file);
      return file;
    };
    for (const { path: spelling, action, line } of this.#uses) {
      const file = bySpelling.get(spelling) ?? fileAt(spelling);
      file[action === "read" ? "reads" : "changes"]++;
      file.isDeleted = action === "delete";
      if (action !== "read" || file.changes === 0) file.line = line;
    }
    return [...byPath.values()].sort(
      (a, b) => Math.sign(b.changes) - Math.sign(a.changes) || (a.shortPath < b.shortPath ? -1 : 1),
    );
  }
}
