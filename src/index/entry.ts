import type { Transcript } from "../agents/agent";
import { blankFacts, type Facts, needsBase } from "../model/facts";
import type { Mark } from "../model/sink";
import { BEGINNING, type Collector } from "../model/sink";
import { sha1 } from "../system/checksum";
import type { Bookmark, FollowOptions, Transcripts } from "../transcripts/transcripts";
import { summarise } from "./summary";

/** What the index knows of one transcript. */
export interface Entry extends Transcript {
  /** Missing while only the transcript's name is known. */
  bookmark?: Bookmark;
  /** The rebuild under which it was read from its beginning. An entry of a later one replaces it. */
  rebuildNumber: number;
  /** The bases that were looked for to get `inherited`. */
  bases?: { fileId: string; isFound: boolean }[];
  /** Of its bookmark. It stays the same when the transcript moves. */
  mark: Mark;
}

/** Raise it whenever an entry's shape, or what a decoder makes of a record, changes. */
export const INDEX_FORMAT = 3;

/** An entry as a read left it, and what that read found for the sink. */
export interface EntryRead extends Entry {
  from: Mark;
  collected: unknown;
}

export const unreadEntry = (transcripts: Transcripts, unit: string): Entry => ({
  path: unit,
  facts: blankFacts(transcripts.identify(unit)),
  rebuildNumber: 0,
  mark: BEGINNING,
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
  options: Omit<FollowOptions, "needs" | "from">,
  createCollector?: () => Collector,
): Promise<EntryRead> {
  let entry = unreadEntry(transcripts, unit);
  let collector: Collector | undefined;
  const bookmark = await transcripts.follow(
    unit,
    { ...options, needs: "figures", from: previous?.bookmark },
    (start) => {
      entry =
        previous && start === "cursor"
          ? { ...previous, path: unit, facts: copyOf(previous.facts) }
          : { ...unreadEntry(transcripts, unit), rebuildNumber };
      const { facts } = entry;
      collector = createCollector?.();
      return (event) => {
        summarise(facts, event);
        collector?.take(event);
      };
    },
  );
  const { facts, inherited, bases } = entry;
  return {
    path: unit,
    // The copy lets go of the records that the facts' strings were cut from.
    facts: copyOf(facts),
    bookmark,
    rebuildNumber: entry.rebuildNumber,
    mark: sha1(JSON.stringify([INDEX_FORMAT, unit, bookmark.cursor])).readUIntLE(0, 6),
    ...(bases && needsBase(facts) && { inherited, bases }),
    from: entry.mark,
    collected: collector?.finish(),
  };
}
