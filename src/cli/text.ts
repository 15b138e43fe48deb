import { needsUser } from "../model/relevance";
import type { Session, SessionChange } from "../model/session";
import type { TriedFolder } from "../model/status";
import { oneLine, shortId } from "../model/text";
import { fullness, marks, needYou, stateAndMarks, stateWord, titleOf } from "../model/words";

export function changeLine({ event, session }: SessionChange, now: number): string {
  const time = new Date(now).toTimeString().slice(0, 8);
  const parts = [
    session.agent,
    shortId(session.id),
    fullness(session.context) ?? "-",
    stateAndMarks(session),
    titleOf(session),
  ];
  return `${time}  ${event.padEnd(7)}  ${parts.map(oneLine).join("  ")}`;
}

export function emptyListing(triedFolders: TriedFolder[]): string {
  return [
    "No sessions. Looked in:",
    ...triedFolders.map(
      ({ agentName, path: folder, found }) => `  ${oneLine(folder)} (${agentName}${found ? "" : ", not there"})`,
    ),
    "If your agent writes elsewhere, name the folder: see --help.",
  ].join("\n");
}

/** Holds no text from a transcript: tmux and prompts give some characters a meaning. */
export function statusLineOf(mostUrgentFirst: Session[]): string {
  const [first] = mostUrgentFirst;
  if (!first) return "no live session";
  const count = mostUrgentFirst.filter(needsUser).length;
  return [fullness(first.context), stateWord(first), ...marks(first), count > 0 && needYou(count)]
    .filter(Boolean)
    .join(", ");
}
