import { setTimeout as delay } from "node:timers/promises";
import { byRelevance } from "../../model/relevance";
import type { Session } from "../../model/session";
import { stateAndMarks, titleOf } from "../../model/words";

const SLICE = 1000;

export interface Matches<Found> {
  /** No more than the limit. */
  best: Found[];
  total: number;
}

const withoutCaseOrAccents = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** How many of the words are in the title. Undefined unless each is somewhere in the session. */
function wordsInTitle(session: Session, words: string[]): number | undefined {
  if (words.length === 0) return 0;
  const title = withoutCaseOrAccents(titleOf(session));
  const { cwd, branch, agentName, activity, id } = session;
  const details = withoutCaseOrAccents([cwd, branch, agentName, activity, stateAndMarks(session), id].join("\n"));
  // As a part of the details, "live" would match "liveness unknown".
  const isDetail = (word: string) => (word === "live" ? session.live : details.includes(word));
  const elsewhere = words.filter((word) => !title.includes(word) || (word === "live" && !/\blive\b/.test(title)));
  return elsewhere.every(isDetail) ? words.length - elsewhere.length : undefined;
}

/** Title matches first, then the most relevant. It pauses between slices, since other extensions share this thread. */
export async function searchSessions<Found extends Session>(
  sessions: Found[],
  query: string,
  limit: number,
): Promise<Matches<Found>> {
  const words = withoutCaseOrAccents(query).split(/\s+/).filter(Boolean);
  let ranked: { session: Found; inTitle: number }[] = [];
  let total = 0;
  for (let from = 0; from < sessions.length; from += SLICE) {
    if (from > 0) await delay();
    const found = sessions.slice(from, from + SLICE).flatMap((session) => {
      const inTitle = wordsInTitle(session, words);
      return inTitle === undefined ? [] : { session, inTitle };
    });
    total += found.length;
    ranked = [...ranked, ...found]
      .sort((a, b) => b.inTitle - a.inTitle || byRelevance(a.session, b.session))
      .slice(0, limit);
  }
  return { best: ranked.map(({ session }) => session), total };
}
