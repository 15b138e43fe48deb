import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../engine/engine";
import type { LiveEngine } from "../../engine/live-engine";
import { basesOf } from "../../index/bases";
import { splitTranscript } from "../../model/embedded";
import { groupsOf } from "../../model/groups";
import { isLocal } from "../../model/hosts";
import { writeWhole } from "../../system/write-whole";
import { EventFollower } from "../../transcripts/event-follower";
import { RelatedCalls } from "../breakdown/mcp-servers";
import { relatedUnits } from "../breakdown/read";
import { markdownOf } from "./markdown";
import { readRecord } from "./records";
import { PageReducer } from "./reducer";
import { startsOf } from "./start-time";
import { type PageCalls, type PageSource, pageIdOf } from "./types";

interface OpenPage {
  follower: EventFollower<PageReducer>;
  relatedCalls: RelatedCalls;
  /** As of the last read that ended. */
  reducer?: PageReducer;
  /** The one that a read is filling. */
  filling: { reducer?: PageReducer };
  /** By id, when each subagent began. Only for those that no tool result names. */
  subagentStarts: Map<string, number>;
}

/** Keeps what each open page is drawn from, until it is closed. */
export function pageCalls({ engine }: Pick<LiveEngine, "engine">): PageCalls {
  const pages = new Map<string, OpenPage>();

  function find({ key, transcript }: PageSource) {
    const session = engine.table.find(key);
    const found = session && engine.sourceOf(session);
    const unit = transcript ?? found?.unit;
    if (!session || !found || !unit || !found.catalog.get(splitTranscript(unit).file)) throw new Error("it is gone");
    return { ...found, session, unit };
  }

  function opened(source: PageSource): Required<OpenPage> {
    const page = pages.get(pageIdOf(source));
    const reducer = page?.reducer ?? page?.filling.reducer;
    if (!page || !reducer) throw new Error("The transcript has not been read yet.");
    return { ...page, reducer };
  }

  function conversationOf(source: PageSource) {
    const { reducer, follower } = opened(source);
    return reducer.conversation(follower);
  }

  function closePage(source: PageSource): void {
    const page = pages.get(pageIdOf(source));
    page?.follower.close();
    page?.relatedCalls.close();
    pages.delete(pageIdOf(source));
  }

  /** A page starts again when its session has moved to another transcript. */
  function open(source: PageSource): OpenPage {
    const { catalog, transcripts, unit } = find(source);
    const bases = basesOf(unit, catalog);
    const known = pages.get(pageIdOf(source));
    if (known?.follower.unit === unit && isDeepStrictEqual(known.follower.bases, bases)) return known;
    closePage(source);
    const filling: OpenPage["filling"] = {};
    const createReducer = () => {
      filling.reducer = new PageReducer();
      return filling.reducer;
    };
    const page = {
      follower: new EventFollower(transcripts, unit, createReducer, bases),
      relatedCalls: new RelatedCalls(transcripts),
      filling,
      subagentStarts: new Map(),
    };
    pages.set(pageIdOf(source), page);
    return page;
  }

  async function findSubagentStarts(source: PageSource): Promise<void> {
    const { session, transcripts } = find(source);
    const { reducer, subagentStarts } = opened(source);
    const unplaced = session.subagents.filter(({ id }) => !reducer.namesSubagent(id) && !subagentStarts.has(id));
    const ids = new Map(unplaced.map((subagent) => [engine.sourceOf(subagent)?.unit, subagent.id]));
    const units = [...ids.keys()].filter((unit) => unit !== undefined);
    for (const inOneFile of groupsOf(units, (unit) => splitTranscript(unit).file)) {
      const starts = await engine.steps.attempt("Finding when a subagent began", () =>
        startsOf(transcripts, inOneFile),
      );
      for (const [unit, start] of starts ?? []) subagentStarts.set(ids.get(unit) ?? "", start);
    }
  }

  function markdown(source: PageSource & { lastPrompts?: number }): AsyncIterable<string> {
    const found = find(source);
    return markdownOf(found.session, found, found.unit, source.lastPrompts);
  }

  const calls = onOwnHost<Omit<PageCalls, "exportPage">>(engine, {
    closePage,
    pageOf: (key, transcript) => (find({ key }).unit === transcript ? { key } : { key, transcript }),
    async readPage(source) {
      const page = open(source);
      page.reducer = await page.follower.read();
      if (source.transcript === undefined) await findSubagentStarts(source);
      page.reducer.endRead(page.subagentStarts);
      return { rowCount: page.reducer.rowCount, version: `${page.follower.version} ${page.subagentStarts.size}` };
    },
    previewPage: (source) => pages.get(pageIdOf(source))?.filling.reducer?.previewRowCount ?? 0,
    async pageBreakdown(source) {
      const [{ reducer, relatedCalls }, { session }] = [opened(source), find(source)];
      // A server that a subagent or the parent has called is not unused.
      const unused = await relatedCalls.uncalledIn(relatedUnits(engine, session), reducer.breakdown.servers.uncalled);
      return reducer.breakdown.breakdown(session.context.tokens, unused);
    },
    pageRows: async (source, start, end) => conversationOf(source).rows(start, end),
    pageDetail: async (source, row, addition) => conversationOf(source).detail(row, addition),
    pageRowAt: async (source, line, address) => opened(source).reducer.outline.indexAt(line, address),
    pageFiles: async (source) => opened(source).reducer.files.files(find(source).session.cwd),
    pageTimeline: async (source) => opened(source).reducer.timeline.timeline(),
    locateRecord: (source, line) => opened(source).follower.locate(line),
    readRecord(source, line) {
      const { transcripts, unit } = find(source);
      return readRecord(transcripts, unit, line);
    },
    pageMarkdown: (source) => text(markdown(source)),
  });

  return {
    ...calls,
    async exportPage(source, file) {
      const isHere = isLocal(engine.table.get(source.key));
      await writeWhole(file, isHere ? markdown(source) : await calls.pageMarkdown(source), { mode: 0o666 });
    },
  };
}

/** Has each call answered by the host of the session that its first argument names. */
function onOwnHost<Calls extends object>(engine: Engine, local: Calls): Calls {
  const routed = Object.entries(local).map(([name, call]) => {
    const route = (first: PageSource | string, ...rest: unknown[]) => {
      const host = engine.table.find(typeof first === "string" ? first : first.key)?.host;
      return (host ? Reflect.get(engine.callsOn(host), name) : call)(first, ...rest);
    };
    return [name, route];
  });
  return Object.fromEntries(routed);
}
