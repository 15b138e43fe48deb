import type { Sighting } from "../../model/places";
import type { Session, Surface } from "../../model/session";
import { plural, truncate } from "../../model/text";
import { titleOf } from "../../model/words";

const PLACES: Record<Surface, string> = {
  terminal: "in a terminal outside this window",
  editor: "in an editor panel that cannot be opened from here",
  background: "in the agent's background server",
  job: "as a job outside this window",
};

/** Where a session is, for when we cannot take the user there. */
export function whereabouts(session: Session, { hasProcess, candidates, tmuxAttach }: Sighting): string {
  const name = `“${truncate(titleOf(session), 60)}”`;
  const folder = session.cwd ? `, in ${session.cwd}` : "";
  if (tmuxAttach) return `${name} runs in a tmux session that no terminal here shows${folder}.`;
  if (candidates.length > 0) {
    const terminals = plural(candidates.length, "terminal");
    return `${name} may be here or elsewhere: ${session.agentName} runs in its folder in ${terminals} of this window, but does not say with which session.`;
  }
  if (session.liveness !== "alive" && hasProcess) return `${name} may be open outside this window${folder}.`;
  if (session.liveness === "dead") return `${name} has ended${folder}.`;
  if (session.liveness === "unknown") return `${name} was last seen${folder}. ${session.livenessReason ?? ""}`;
  const process = session.pids.length > 0 ? ` (process ${session.pids.join(", ")})` : "";
  return `${name} runs ${session.surface ? PLACES[session.surface] : "outside this window"}${process}${folder}.`;
}
