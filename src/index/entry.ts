import type { Transcript } from "../agents/agent";
import { blankFacts, type Facts, needsBase } from "../model/facts";
import { SpendCollector, type TranscriptUsage } from "../usage/collector";
import { summarise } from "./summary";
import type { Bookmark, EventReadOptions, Transcripts } from "./transcripts";

/** What the index knows of one transcript. */
export interface Entry extends Transcript {
  /** Missing while only the transcript's name is known. */
  bookmark?: Bookmark;
  /** The rebuild under which it was read from its beginning. An entry of a later one replaces it. */
  rebuildNumber: number;
  /** The bases that were looked for to get `inherited`. */
  bases?: { fileId: string; isFound: boolean }[];
  /** The ledger's generation when it was counted from its beginning. */
  ledgerGeneration?: string | undefined;
  /** What the read found for the ledger. The index hands it over, and does not keep it. */
  spent?: TranscriptUsage | undefined;
}

export const unreadEntry = (transcripts: Transcripts, unit: string): Entry => ({
  path: unit,
  facts: blankFacts(transcripts.identify(unit)),
  rebuildNumber: 0,
});

/** Facts are saved as JSON, and this is quicker than `structuredClone`. */
const copyOf = (facts: Facts): Facts => JSON.parse(JSON.stringify(facts));

export interface EntryRequest {
  unit: string;
  /** Left unchanged. */
  previous: Entry | undefined;
  rebuildNumber: number;
}

/** Reads what is new since the previous entry, or everything if the transcript is no longer the one that was read. */
export async function readEntry(
  transcripts: Transcripts,
  { unit, previous, rebuildNumber }: EntryRequest,
  options: Omit<EventReadOptions, "needs" | "from">,
): Promise<Entry> {
  let entry = unreadEntry(transcripts, unit);
  let collector: SpendCollector | undefined;
  const bookmark = await transcripts.read(unit, { ...options, needs: "figures", from: previous?.bookmark }, (start) => {
    entry =
      previous && start === "cursor"
        ? { ...previous, path: unit, facts: copyOf(previous.facts) }
        : { ...unreadEntry(transcripts, unit), rebuildNumber };
    const { facts } = entry;
    collector = new SpendCollector(transcripts.agent.id, start === "beginning");
    return (event) => {
      summarise(facts, event);
      collector?.take(event);
    };
  });
  const { facts, inherited, bases } = entry;
  // The copy lets go of the records that the facts' strings were cut from.
  return {
    path: unit,
    facts: copyOf(facts),
    bookmark,
    rebuildNumber: entry.rebuildNumber,
    ledgerGeneration: entry.ledgerGeneration,
    spent: collector?.finish(bookmark.cursor.createdAt ?? null),
    ...(bases && needsBase(facts) && { inherited, bases }),
  };
}
