import path from "node:path";
import type { FileUse } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import type { UsedFile } from "../../model/page";
import type { Reducer } from "../event-follower";
import { copyOf } from "../labels";

type Use = Pick<FileUse, "path" | "action"> & { line: number; hasFailed: boolean };

/** A transcript may have been written on another system than this one. */
const pathsLike = (sample: string) => (/^([a-z]:[\\/]|\\\\)/i.test(sample) ? path.win32 : path.posix);

function locate(file: string, cwd: string | null): Pick<UsedFile, "path" | "shortPath"> {
  const paths = pathsLike(cwd ?? file);
  if (cwd === null) return { path: paths.normalize(file), shortPath: paths.normalize(file) };
  const whole = paths.resolve(cwd, file);
  const relative = paths.relative(cwd, whole);
  return { path: whole, shortPath: relative.split(paths.sep)[0] === ".." ? whole : relative || whole };
}

/** The files that a session's tools read and changed. A rewind does not always undo an edit, so it removes none. */
export class FilesReducer implements Reducer {
  readonly #uses: Use[] = [];
  readonly #openCalls = new Map<string, Use[]>();

  add(event: SessionEvent, { line }: Position): void {
    if (event.type === "toolCall") {
      const uses = (event.files ?? []).map(({ path, action }) => ({
        path: copyOf(path),
        action,
        line,
        hasFailed: false,
      }));
      for (const use of uses) this.#uses.push(use);
      this.#openCalls.set(event.id, uses);
    } else if (event.type === "toolResult") {
      for (const use of this.#openCalls.get(event.callId) ?? []) use.hasFailed = event.isError;
      this.#openCalls.delete(event.callId);
    }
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
    for (const { path: spelling, action, line, hasFailed } of this.#uses) {
      if (hasFailed) continue;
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
