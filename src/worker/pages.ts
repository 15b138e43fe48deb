import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Engine } from "../engine/engine";
import { EventFollower } from "../index/event-follower";
import { markdownOf } from "../index/page/markdown";
import { PageReducer } from "../index/page/reducer";
import type { PageCalls } from "../model/page";

interface OpenPage {
  follower: EventFollower<PageReducer>;
  /** As of the last read that ended. */
  reducer?: PageReducer;
}

/** Keeps what each open page is drawn from, until it is closed. */
export function pageCalls(engine: Engine): PageCalls {
  const pages = new Map<string, OpenPage>();

  function find(key: string) {
    const session = engine.table.find(key);
    const root = session && engine.rootOf(session);
    const unit = session && root?.unitOf(session);
    if (!root || !unit) throw new Error("this session's transcript is gone");
    return { session, transcripts: root.index.transcripts, unit };
  }

  function closePage(key: string): void {
    pages.get(key)?.follower.close();
    pages.delete(key);
  }

  return {
    closePage,
    async readPage(key) {
      const { transcripts, unit } = find(key);
      if (pages.get(key)?.follower.unit !== unit) closePage(key);
      const page = pages.get(key) ?? { follower: new EventFollower(transcripts, unit, () => new PageReducer()) };
      pages.set(key, page);
      page.reducer = await page.follower.read();
      return { rowCount: page.reducer.rowCount, version: page.follower.version };
    },
    async queryPage(key, query, args) {
      const page = pages.get(key);
      if (!page?.reducer) throw new Error("The transcript has not been read yet.");
      const ask: (...args: number[]) => unknown = page.reducer.queries(find(key).session, page.follower)[query];
      return ask(...args);
    },
    async exportPage(key, file) {
      const { session, transcripts, unit } = find(key);
      await pipeline(markdownOf(session, transcripts, unit), createWriteStream(file));
    },
  };
}
