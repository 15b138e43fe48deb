// Where Pi's transcripts lie, and what their paths say.
//   sessions/--<cwd>--/<time>_<id>.jsonl, or <time>_<id>.jsonl directly in a folder that Pi was given for its sessions
// The pi-subagents extension keeps a subagent's in a folder that is named after its parent's file:
//   <time>_<id>/<run id>/run-<n>/session.jsonl, or <time>_<id>/forks/<time>_<id>.jsonl
import type { Details } from "../../model/facts";
import type { FileLayout } from "../../transcripts/file-source";

const SESSION_STEM = /^\d{4}-[\d-]+T[\d-]+Z_(.+)$/s;
const RUN_STEM = "session";
const EXTENSION = /\.jsonl$/;

/** The id of each session that a path names, from the main one down. */
function lineageIn(file: string[]): string[] {
  const stems = file.with(-1, file.at(-1)?.replace(EXTENSION, "") ?? "");
  const ids: string[] = [];
  for (const [index, stem] of stems.entries()) {
    const isRun = stem === RUN_STEM && ids.length > 0;
    const id = isRun ? stems.slice(Math.max(0, index - 2), index).join("-") : SESSION_STEM.exec(stem)?.[1];
    if (id) ids.push(id);
  }
  return ids;
}

function isTranscript(file: string[]): boolean {
  const name = file.at(-1) ?? "";
  if (name === `${RUN_STEM}.jsonl`) return file.some((folder) => SESSION_STEM.test(folder));
  return EXTENSION.test(name) && SESSION_STEM.test(name.replace(EXTENSION, ""));
}

/** The folder of the main session that a file or folder belongs to. Any other folder is returned whole. */
export function mainFolderOf(segments: string[]): string[] {
  const session = segments.findIndex((name) => SESSION_STEM.test(name));
  return session < 0 ? segments : segments.slice(0, session);
}

/**
 * `name` is that of the agent's folder. The layout begins one level above it, so that transcripts directly in it are
 * found.
 */
export const layoutOf = (name: string): FileLayout => ({
  folders: [name],
  enters([, ...folders]) {
    const [first = "sessions", ...deeper] = mainFolderOf(folders);
    return first === "sessions" && deeper.length <= 1;
  },
  storageOf: (file) => (isTranscript(file.slice(1)) ? "line-log" : undefined),
});

export function identify(file: string[]): Partial<Details> {
  const [id = null, parentId] = isTranscript(file) ? lineageIn(file).reverse() : [];
  return parentId === undefined ? { id } : { id, parentId, role: "subagent" };
}
