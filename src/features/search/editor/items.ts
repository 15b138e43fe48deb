// What the search shows, as plain values.

import { findSession, mainKeyOf } from "../../../model/session-key";
import { plural } from "../../../model/text";
import { ago, titleOf } from "../../../model/words";
import { asIconText } from "../../../ui/escape";
import { folderName } from "../../../ui/project-names";
import type { Snapshot } from "../../../ui/snapshot";
import type { Hit, SearchResult } from "../types";

export interface Filters {
  project?: string | undefined;
  agentName?: string | undefined;
  tools: boolean;
}

export const ROLE_ICONS: Record<Hit["role"], string> = { user: "account", assistant: "comment", tool: "tools" };

/** Undefined if no filter leaves a session out. */
export function keysWithin({ sessions }: Snapshot, { project, agentName }: Filters): string[] | undefined {
  if (project === undefined && agentName === undefined) return undefined;
  return [...sessions.values()]
    .filter((session) => session.project === (project ?? session.project))
    .filter((session) => session.agentName === (agentName ?? session.agentName))
    .map(({ key }) => key);
}

/** The editor itself highlights what was typed in the label. */
export function hitText({ sessions }: Snapshot, hit: Hit, now: number): { label: string; detail: string } {
  const session = findSession(sessions, hit.key);
  const main = sessions.get(mainKeyOf(hit.key));
  const details = [
    { user: "Prompt", assistant: "Reply", tool: "Tool" }[hit.role],
    hit.at && ago(hit.at, now),
    main && folderName(main.project),
    session?.agentName,
    session && session !== main && "subagent",
    hit.isEarlier && "earlier transcript",
    session && titleOf(session),
  ];
  return { label: asIconText(hit.snippet), detail: asIconText(details.filter(Boolean).join(" · ")) };
}

export function searchTitle({ project, agentName, tools }: Filters, result: SearchResult | undefined): string {
  const scope = [project && folderName(project), agentName, tools && "with tool output"].filter(Boolean).join(", ");
  const title = scope ? `Search sessions (${scope})` : "Search sessions";
  if (!result?.isDone) return title;
  const { hits, truncated, problems } = result;
  const count = truncated ? `the newest ${hits.length} hits; type more to narrow` : plural(hits.length, "hit");
  return `${title}: ${hits.length > 0 ? count : "nothing found"}${problems.length > 0 ? `, ${plural(problems.length, "problem")}` : ""}`;
}
