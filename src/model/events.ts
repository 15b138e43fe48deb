// What happens in a transcript, in terms that no agent owns. A decoder emits these, and every feature is a reducer
// over them. Times are epoch ms, and null where a record has none.
import type { ConversationEvent } from "./conversation";
import type { ActivityState, Details, LimitReport } from "./facts";
import type { TokenTotals } from "./session";
import type { Spend } from "./spend";

/** Where an event's record is in its transcript. */
export interface Position {
  /** From 1. */
  line: number;
  offset: number;
}

/** A completed model response: the one definition that indexing, staleness, stalls and the timeline share. */
export interface Turn {
  at: number;
  /** How full the context is, by the agent's own formula. */
  tokens: number;
  usage: TokenTotals;
  /** Output that `tokens` leaves out, but that the next request will carry. */
  pendingTokens?: number;
  /** How long the provider keeps this request in its prompt cache. */
  cacheLifetimeMs?: number | null;
}

/** The events that a session's figures and state follow from. Every read emits them. */
export type FigureEvent =
  /** A change of title, folder, model or the like. */
  | { type: "details"; details: Partial<Details> }
  /**
   * What the user typed, without any wrapper. `title` is set if it names the session better than `text`.
   * `isAside` is set if it cannot name one at all, as with a shell command or an answer to a question.
   */
  | { type: "prompt"; at: number | null; text: string; title?: string | undefined; isAside?: boolean | undefined }
  | ({ type: "turn" } & Turn)
  /** A later record of the newest turn, which replaces what the earlier one gave. */
  | ({ type: "revision"; replacedUsage: TokenTotals } & Turn)
  /** `isMalformed` if the usage is missing or unreadable, rather than zero. */
  | { type: "replyWithoutUsage"; isMalformed: boolean }
  /** A tool has finished. */
  | { type: "progress"; at: number | null }
  | { type: "activity"; at: number | null; activity: ActivityState | null }
  /** `triggeredAt` is the fill at which the agent compacted, if it did so by itself. */
  | { type: "compaction"; at: number | null; triggeredAt?: number | undefined }
  /** A figure that comes from no new turn. `estimateReason` is set if it is not a measured one. */
  | { type: "figure"; tokens: number | null; estimateReason: string | null; isOldFill?: boolean }
  /** The model as the user chose it, or null if that is no longer known. `isPending` until it has replied. */
  | { type: "modelChoice"; model: string | null; isPending: boolean }
  /** The window as the agent stated it, or null if it went back to its default. */
  | { type: "window"; at: number | null; tokens: number | null }
  /** The process that wrote the session left it. */
  | { type: "exit" }
  /** The agent's own figure for the whole session so far. */
  | { type: "cost"; usd: number }
  | Spend
  /** The newest report for one of the account's limit buckets. */
  | { type: "limits"; bucket: string; limits: LimitReport[] }
  /** An event of a subagent whose records are in this transcript. Its `spend` is also emitted as the transcript's own. */
  | { type: "embedded"; subagentId: string; event: SessionEvent }
  /** A record of a type that the decoder does not know. Several in a row mean that the format has changed. */
  | { type: "unknownRecord"; mayBeConversation: boolean }
  /** A record that could not be parsed. The reason never quotes it. */
  | { type: "damaged"; reason: string };

export type SessionEvent = FigureEvent | ConversationEvent;

/** `figures` lets a decoder skip text, which is nearly all of a transcript. `text` adds the conversation's events. */
export type EventNeeds = "figures" | "text";

export type OnEvent = (event: SessionEvent, position: Position) => void;

export const AFTER_COMPACTION = "Estimated after a compaction, until the next reply.";
export const OLD_FILL = "This is the fill from before the compaction. The agent shows it too, until the next reply.";
