import { needsUser } from "../model/relevance";
import type { Session, SessionChange } from "../model/session";
import type { TriedFolder } from "../model/status";
import { oneLine, shortId } from "../model/text";
import { figure, marks, needYou, stateAndMarks, stateWord, titleOf } from "../model/words";

export function changeLine({ event, session }: SessionChange, now: number): string {
  const time = new Date(now).toTimeString().slice(0, 8);
  const parts = [
    session.agent,
    shortId(session.id),
    figure(session.context) ?? "-",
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
export function statusLineOf(live: Session[]): string {
  const [first] = live;
  if (!first) return "no live session";
  const count = live.filter(needsUser).length;
  const headline = [figure(first.context), stateWord(first), ...marks(first)].filter(Boolean).join(" ");
  return count > 0 ? `${headline}, ${needYou(count)}` : headline;
}
