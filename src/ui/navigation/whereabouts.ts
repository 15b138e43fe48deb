import type { Session, Surface } from "../../model/session";
import { truncate } from "../../model/text";
import { titleOf } from "../../model/words";

const PLACES: Record<Surface, string> = {
  terminal: "in a terminal outside this window",
  editor: "in an editor panel that cannot be opened from here",
  background: "in the agent's background server",
  job: "as a job outside this window",
};

/** Where a session is, for when we cannot take the user there. */
export function whereabouts(session: Session): string {
  const name = `“${truncate(titleOf(session), 60)}”`;
  const folder = session.cwd ? `, in ${session.cwd}` : "";
  if (session.liveness === "dead") return `${name} has ended${folder}.`;
  if (session.liveness === "unknown") return `${name} was last seen${folder}. ${session.livenessReason ?? ""}`;
  const process = session.pids.length > 0 ? ` (process ${session.pids.join(", ")})` : "";
  return `${name} runs ${session.surface ? PLACES[session.surface] : "outside this window"}${process}${folder}.`;
}
