// Collects the edits of a session and its subagents, file by file.
import { setImmediate as nextTask } from "node:timers/promises";
import type { Engine } from "../../engine/engine";
import { splitTranscript } from "../../model/embedded";
import type { Position, SessionEvent } from "../../model/events";
import type { ChangeTotal, Session } from "../../model/session";
import { EventFollower } from "../../transcripts/event-follower";
import { targetsIn } from "../search/search";
import { onDisk, RealPaths } from "./disk";
import { blobsOf, topOf } from "./git";
import { fileChange, type Net, netOf } from "./net";
import { type DoneUse, isUnrecordedCreation, TranscriptOutcomes } from "./outcomes";
import { type ChangesCalls, type FileChange, type Folders, type Span, totalOf } from "./types";

/** A rewind does not always undo an edit, so it removes none. */
class EditsReducer {
  readonly edits: DoneUse[] = [];
  lastPromptAt = 0;
  readonly #outcomes = new TranscriptOutcomes((use) => {
    if (use.action !== "read") this.edits.push({ ...use, at: use.at ?? this.edits.at(-1)?.at ?? this.lastPromptAt });
  });

  add(event: SessionEvent, position: Position): void {
    if (event.type === "prompt" && !event.isAside) this.lastPromptAt = event.at ?? this.lastPromptAt;
    this.#outcomes.add(event, position);
  }
}

/** With their real paths, the oldest first. */
async function editsOf(engine: Engine, session: Session, span: Span): Promise<DoneUse[]> {
  const targets = [...targetsIn(engine, [session.key])];
  const units = new Set(targets.map(({ unit }) => unit));
  const paths = new RealPaths();
  const edits: DoneUse[] = [];
  /** A session's earlier transcript may have been copied into its later one. */
  const known = new Set<string>();
  let lastPromptAt = 0;
  for (const { session: member, transcripts, unit, isEarlier } of targets) {
    const { file } = splitTranscript(unit);
    if (file !== unit && units.has(file)) continue;
    const read = await new EventFollower(transcripts, unit, () => new EditsReducer()).read();
    if (member.key === session.key) lastPromptAt = Math.max(lastPromptAt, read.lastPromptAt);
    const cwd = member.cwd ?? session.cwd;
    const idOf = ({ callId, path }: DoneUse) => `${member.key} ${callId} ${path}`;
    const own = read.edits.filter((edit) => !isEarlier || !known.has(idOf(edit)));
    for (const edit of own) {
      known.add(idOf(edit));
      const movedFrom = edit.movedFrom && (await paths.of(edit.movedFrom, cwd));
      edits.push({ ...edit, path: await paths.of(edit.path, cwd), ...(movedFrom && { movedFrom }) });
    }
  }
  const since = span === "all" ? 0 : lastPromptAt;
  return edits.filter(({ at }) => (at ?? 0) >= since).sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
}

/** What was done to one file, under any of its names. */
interface History {
  origin: string;
  /** Null if another file was moved into its place. */
  path: string | null;
  edits: DoneUse[];
}

/** In the order in which they began. */
function historiesOf(edits: DoneUse[]): History[] {
  const histories = new Set<History>();
  const byPath = new Map<string, History>();
  for (const edit of edits) {
    const { path, movedFrom } = edit;
    const history = byPath.get(movedFrom ?? path) ?? { origin: movedFrom ?? path, path, edits: [] };
    if (movedFrom) {
      // A move comes as the deletion of the old path, and then the edit of the new one.
      const deletion = history.edits.pop();
      edit.recorded ??= deletion?.recorded;
      byPath.delete(movedFrom);
      const replaced = byPath.get(path);
      if (replaced) replaced.path = null;
    }
    if (!movedFrom || edit.edits.length > 0) history.edits.push(edit);
    history.path = path;
    byPath.set(path, history);
    histories.add(history);
  }
  return [...histories];
}

function withCreation([first, ...rest]: DoneUse[], createdAt: number | undefined): DoneUse[] {
  if (!first) return [];
  return [isUnrecordedCreation(first, createdAt) ? { ...first, recorded: { before: null } } : first, ...rest];
}

/** By path. A file that ends as it began is left out. */
export async function readChanges(engine: Engine, session: Session, span: Span = "all"): Promise<FileChange[]> {
  if (session.host !== null) return engine.callsOn<ChangesCalls>(session.host).changesOf(session.key, span);
  const histories = historiesOf(await editsOf(engine, session, span));
  const top = (await readFolders(engine, session))?.top;
  const blobs =
    top === undefined
      ? undefined
      : await blobsOf(
          top,
          histories.map(({ origin }) => origin),
        );
  // After a move, a path's text before and its text after can be those of different files.
  const [began, ended] = [new Map<string, Net>(), new Map<string, Net>()];
  for (const { origin, path, edits } of histories) {
    const disk = path === null ? { text: undefined } : await onDisk(path);
    const net = netOf(withCreation(edits, disk.createdAt), disk, blobs?.get(origin));
    if (!began.has(origin)) began.set(origin, net);
    if (path !== null) ended.set(path, net);
    await nextTask();
  }
  return [...new Set([...began.keys(), ...ended.keys()])].sort().flatMap((path) => {
    const [first, last] = [began.get(path), ended.get(path)];
    const [before, after, doubt] = [first?.before ?? null, last?.after ?? null, first?.doubt ?? last?.doubt ?? null];
    if (before === after && (doubt === null || before === null)) return [];
    return fileChange(path, { before, after, doubt, isExecutable: (first ?? last)?.isExecutable === true });
  });
}

export async function readFolders(engine: Engine, { host, key, cwd }: Session): Promise<Folders | null> {
  if (host !== null) return engine.callsOn<ChangesCalls>(host).foldersOf(key);
  if (cwd === null) return null;
  const real = await new RealPaths().of(cwd);
  return { cwd: real, top: (await topOf(real)) ?? real };
}

/** Another host adds it up itself, so that no file has to be sent. */
export async function readTotal(engine: Engine, session: Session): Promise<ChangeTotal> {
  if (session.host !== null) return engine.callsOn<ChangesCalls>(session.host).totalOf(session.key);
  return totalOf(await readChanges(engine, session));
}
