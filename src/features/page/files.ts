import path from "node:path";
import type { FileUse } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import type { Reducer } from "../../transcripts/event-follower";
import { CallPairs } from "../breakdown/call-pairs";
import { copyOf } from "../breakdown/labels";
import type { UsedFile } from "./types";

type Use = Pick<FileUse, "path" | "action"> & { line: number };
type Call = { line: number; asked: Use[] };
/** `done` is set if the result itself says what was done. */
type Outcome = { isError: boolean; done: Use[] | undefined };

const usesAt = (line: number, files: FileUse[]): Use[] =>
  files.map(({ path, action }) => ({ path: copyOf(path), action, line }));

/** A transcript may have been written on another system than this one. */
const pathsLike = (sample: string) => (/^([a-z]:[\\/]|\\\\)/i.test(sample) ? path.win32 : path.posix);

function locate(file: string, cwd: string | null): Pick<UsedFile, "path" | "shortPath"> {
  const paths = pathsLike(cwd ?? file);
  if (cwd === null) return { path: paths.normalize(file), shortPath: paths.normalize(file) };
  const whole = paths.resolve(cwd, file);
  const relative = paths.relative(cwd, whole);
  return { path: whole, shortPath: relative.split(paths.sep)[0] === ".." ? whole : relative || whole };
}

/**
 * The files that a session's tools read and changed, by calls whose result says that they succeeded.
 * A rewind does not always undo an edit, so it removes none.
 */
export class FilesReducer implements Reducer {
  readonly #uses: Use[] = [];
  readonly #pairs = new CallPairs<Call, Outcome>();

  add(event: SessionEvent, { line }: Position): void {
    this.#pairs.see(event);
    if (event.type === "toolCall") {
      const call = { line, asked: usesAt(line, event.files ?? []) };
      const early = this.#pairs.addCall(event.id, call);
      // What such a result named itself was counted when it came.
      if (early && !early.done) this.#count(call, early);
    } else if (event.type === "toolResult") {
      const outcome = { isError: event.isError, done: event.files && usesAt(line, event.files) };
      this.#count(this.#pairs.addResult(event.callId, outcome) ?? { line, asked: [] }, outcome);
    }
  }

  #count({ line, asked }: Call, { isError, done }: Outcome): void {
    for (const use of done ?? (isError ? [] : asked)) this.#uses.push({ ...use, line });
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
