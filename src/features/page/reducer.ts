import type { Position, SessionEvent } from "../../model/events";
import type { EventFollower, Reducer } from "../../transcripts/event-follower";
import { TimelineReducer } from "../breakdown/timeline";
import { CACHED_CHARACTERS, Conversation } from "./conversation";
import { FilesReducer } from "./files";
import { Outline } from "./outline";

const PREVIEW_ROWS = 40;

/** Feeds every view of a page from one read of the transcript. */
export class PageReducer implements Reducer {
  readonly outline = new Outline(CACHED_CHARACTERS);
  readonly files = new FilesReducer();
  readonly timeline = new TimelineReducer();
  readonly breakdown = this.timeline.breakdown;

  get rowCount(): number {
    return this.outline.entries.length;
  }

  add(event: SessionEvent, position: Position): void {
    this.outline.add(event, position);
    this.files.add(event, position);
    this.timeline.add(event, position);
  }

  endBase(): void {
    this.outline.endBase();
    this.breakdown.endBase();
  }

  namesSubagent(id: string): boolean {
    return this.outline.subagents.isNamed(id);
  }

  /** The rows that can be drawn while the first read goes on. */
  get previewRowCount(): number {
    const { entries, texts } = this.outline;
    const first = entries.slice(0, PREVIEW_ROWS);
    const unkept = first.findIndex(({ address }) => address && !texts.get(address));
    return unkept < 0 ? first.length : unkept;
  }

  endRead(subagentStarts: ReadonlyMap<string, number>): void {
    this.outline.texts.isFirstRead = false;
    for (const [id, at] of subagentStarts) this.outline.subagents.placeByTime(id, at);
  }

  conversation(follower: EventFollower<PageReducer>): Conversation {
    return new Conversation(this.outline, follower, (...text) => this.breakdown.attribution().tokensAt(...text));
  }
}
