import type { Forecast } from "./session";

/** Something that added to the context: a prompt, or a tool call and so its result. */
export interface Cause {
  name: string;
  target: string | null;
  /** In the transcript, from 1. */
  line: number;
}

export interface Jump {
  turn: number;
  growth: number;
  line: number;
  causes: Cause[];
}

export interface Timeline {
  /** Tokens in context at each turn; turn 1 is at index 0. */
  fills: number[];
  /** The turns that a compaction followed. */
  compactions: number[];
  /** The largest first. */
  jumps: Jump[];
}

/** What the timeline page draws. */
export interface TimelineView extends Timeline {
  title: string;
  summary: string;
  window: number | null;
  compactsAt: number | null;
  forecast: Forecast | null;
}

export type TimelineMessage = TimelineView | { failure: string };
export type TimelineRequest = { type: "ready" } | { type: "open"; line: number };
