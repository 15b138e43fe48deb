// What a session's page shows, and the calls that bring it from the worker, through the editor, to the webview.

import type { FileUse } from "../../model/conversation";
import type { Pressure } from "../../model/forecast";
import type { ChangeTotal, Context, Forecast } from "../../model/session";
import type { Address } from "../../model/text-events";
import type { Subject, Timeline } from "../breakdown/timeline-types";
import type { Breakdown } from "../breakdown/types";
import type { Mark } from "../search/types";

export const VIEWS = ["window", "conversation", "files", "timeline"] as const;
export type View = (typeof VIEWS)[number];

/** The start of a text that may be too long to draw. */
export interface Excerpt {
  text: string;
  /** In characters. */
  omitted: number;
}

export interface FileDiff extends Pick<FileUse, "path" | "action"> {
  /** Each begins with `+`, `-` or a space, or is `@@` between two passages. */
  lines: string[];
  omittedLines: number;
  added: number;
  removed: number;
}

export interface ToolFacts extends Subject {
  kind: "tool";
  /** Of its result. Null until there is one. */
  tokens: number | null;
  isError: boolean;
}

/** Something that the agent itself put into the context. */
export interface Addition extends Subject {
  tokens: number;
  line: number;
}

/** The entries that need no text from the transcript to be drawn. */
export type Marker =
  { kind: "compaction"; tokensBefore: number | null } | { kind: "rewind" } | { kind: "failure" | "note"; text: string };

/** One entry of a conversation. */
export type Row = {
  /** Below zero in a transcript that the page's own takes up from. */
  line: number;
  at: number | null;
  isRewound: boolean;
  /** It is a prompt, or the first thing that the agent did after one. */
  opensTurn: boolean;
  /** The subagents that began here. */
  subagentIds: string[];
} & (
  | ({ kind: "prompt" | "reply" } & Excerpt)
  | (ToolFacts & { diffs: FileDiff[] })
  | { kind: "injected"; additions: Addition[] }
  | Marker
);

/** What a folded row holds. */
export interface RowDetail {
  input: Excerpt | null;
  output: Excerpt | null;
}

export interface UsedFile {
  /** Absolute, unless the session's folder is unknown. */
  path: string;
  /** From the session's folder, if it is in there. */
  shortPath: string;
  reads: number;
  changes: number;
  isDeleted: boolean;
  /** Of its last change, else of its last read. */
  line: number;
}

export interface Extent {
  rowCount: number;
  /** Changes whenever the transcript does. */
  version: string;
}

/** What can be asked about a transcript, as far as it has been read. */
export interface PageQueries {
  pageBreakdown(): Promise<Breakdown>;
  /** From `start` up to `end`, which is left out. */
  pageRows(start: number, end: number): Promise<Row[]>;
  /** Of a tool call, or of one of a row's additions. */
  pageDetail(row: number, addition: number): Promise<RowDetail>;
  /** The row that holds the text at an address, else a line of the transcript, else the next. */
  pageRowAt(line: number, address?: Address): Promise<number>;
  pageFiles(): Promise<UsedFile[]>;
  pageTimeline(): Promise<Timeline>;
}

/** The worker serves every page, so each query first names its own. */
type WorkerQueries = {
  [Name in keyof PageQueries]: (
    source: PageSource,
    ...args: Parameters<PageQueries[Name]>
  ) => ReturnType<PageQueries[Name]>;
};

export interface PageSource {
  /** The session's. */
  key: string;
  /** Set for a page of an earlier transcript than the one that the session has now. */
  transcript?: string;
}

export const pageIdOf = ({ key, transcript }: PageSource): string => JSON.stringify([key, transcript]);

/** The worker's part. */
export interface PageCalls extends WorkerQueries {
  /** The page that shows one of a session's transcripts. */
  pageOf(key: string, transcript: string): PageSource;
  /** Reads what is new. */
  readPage(source: PageSource): Promise<Extent>;
  /** How many of the first rows can be asked for before the first read has ended. */
  previewPage(source: PageSource): number;
  /** The transcript that holds a row's line, and its number there. */
  locateRecord(source: PageSource, line: number): { unit: string; line: number };
  /** As JSON text. */
  readRecord(source: PageSource, line: number): Promise<string>;
  pageMarkdown(source: PageSource & { lastPrompts?: number }): Promise<string>;
  exportPage(source: PageSource, file: string): Promise<void>;
  closePage(source: PageSource): void;
}

export interface Heading {
  key: string;
  title: string;
  /** Its state, agent, model and the like. */
  facts: string[];
  agentName: string;
  cwd: string | null;
  context: Context;
  forecast: Forecast | null;
  /** What colours the ring in the status bar. */
  pressure: Pressure | null;
  isLive: boolean;
  /** A sentence for each file or memory file in its window that has changed since. */
  outdated: string[];
  /** Set for the page of an earlier transcript, which has no window of its own. */
  isEarlier: boolean;
  parent: { key: string; title: string } | null;
  subagents: { key: string; id: string; title: string; summary: string }[];
}

/** A part that is left out stays as it was. */
export interface PageUpdate {
  heading?: Heading;
  extent?: Extent;
  /** Why the page is not current. */
  notice?: string | null;
}

export interface Destination {
  view: View;
  /** In the conversation. */
  line?: number;
  /** Which addition, where the line holds several. */
  name?: string | undefined;
  /** Which text, where the line holds several. */
  address?: Address | undefined;
  mark?: Mark | undefined;
}

/** What the webview asks of the editor. */
export interface EditorCalls extends PageQueries {
  /** As `previewPage`. */
  preview(): Promise<number>;
  openRecord(line: number): Promise<void>;
  openFile(path: string): Promise<void>;
  openSession(key: string): void;
  exportMarkdown(): Promise<void>;
  changeTotal(): Promise<ChangeTotal>;
  showChanges(): void;
}

/** What the editor tells the webview. */
export interface WebviewEvents {
  onUpdate(update: PageUpdate): void;
  onGoTo(destination: Destination): void;
}
