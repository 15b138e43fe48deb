import path from "node:path";
import { onHost } from "../model/hosts";
import type { Session, SessionChange } from "../model/session";
import type { TriedFolder } from "../model/status";
import { oneLine, shortId } from "../model/text";
import { fullness, stateAndMarks, titleOf } from "../model/words";

/** Where a session works, such as `api` or `box:api`. */
export const projectText = ({ host, cwd }: Session): string => onHost(host, path.basename(cwd ?? ""));

export function changeLine({ event, session }: SessionChange, now: number): string {
  const time = new Date(now).toTimeString().slice(0, 8);
  const parts = [
    session.host === null ? session.agent : `${session.agent} on ${session.host}`,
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
