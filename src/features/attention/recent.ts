import type { SessionEvent } from "../../model/events";
import { label } from "../../model/text";
import type { WorkControl } from "../../system/watchdog";
import type { Bookmark, Transcripts } from "../../transcripts/transcripts";
import { SHORT_JOB_MS } from "./ended";
import { commandOf, errorOf, lastWordsOf, planOf } from "./excerpts";
import type { OpenCall, Recent } from "./state";

const LOOK_BYTES = { first: 128 * 1024, most: 32 * 2 ** 20 };

/** The reducer behind attention: what is open, what was said last, and how the last turn ended. */
class RecentReducer {
  #hasSeenWords = false;
  readonly #calls = new Map<string, OpenCall & { outlastsTurn: boolean }>();
  #lastWords: string | null = null;
  #plan: string | null = null;
  #ending: Recent["ending"] = null;
  #wakesAt: number | null = null;
  #activity: Recent["activity"] = null;
  #firstAt: number | null = null;
  #promptedAt: number | null = null;
  #idleAt: number | null = null;
  #hasExited = false;
  /** The call that was open when the last turn went idle, as it does when an agent closes it on the way out. */
  #abandoned: OpenCall | undefined;

  constructor(private readonly cwd: string | null) {}

  /** A look that begins later may have missed the open call, the last words, or the start of a short turn. */
  get hasSeenEnough(): boolean {
    const isLongTurn = this.#idleAt === null || this.#idleAt - (this.#firstAt ?? 0) >= SHORT_JOB_MS;
    return this.#hasSeenWords && (this.#promptedAt !== null || isLongTurn);
  }

  add(event: SessionEvent): void {
    switch (event.type) {
      case "prompt":
        this.#plan = this.#ending = this.#wakesAt = null;
        this.#hasExited = false;
        if (!event.isAside) this.#promptedAt = event.at;
        break;
      case "turn":
        // A new response means that the calls of the one before are over, whether or not their results were seen.
        for (const [id, call] of this.#calls) if (!call.outlastsTurn) this.#calls.delete(id);
        break;
      case "replyText":
        this.#hasSeenWords = true;
        this.#lastWords = lastWordsOf(event.text) ?? this.#lastWords;
        if (event.isPlan) this.#plan = planOf(event.text);
        this.#ending = { kind: "finished", at: event.at };
        break;
      case "toolCall": {
        const { id, name, target, asks, runsSubagent = false, at, precedesTurn = false } = event;
        this.#calls.set(id, {
          name: label(name) ?? "Tool",
          target: target && (asks === "plan" ? planOf(target) : commandOf(target, this.cwd)),
          asks,
          runsSubagent,
          since: at,
          outlastsTurn: precedesTurn,
        });
        this.#ending = null;
        break;
      }
      case "toolResult":
        this.#calls.delete(event.callId);
        this.#wakesAt = event.wakesAt ?? this.#wakesAt;
        break;
      case "failure": {
        const [{ at, limit }, text] = [event, errorOf(event.text)];
        this.#hasSeenWords = true;
        this.#ending = limit ? { kind: "limit", at, text, resetsAt: limit.resetsAt } : { kind: "failed", at, text };
        break;
      }
      case "activity":
        this.#noteActivity(event.activity, event.at);
        break;
      case "exit":
        this.#hasExited = true;
        this.#wakesAt = null;
        break;
      case "rewind":
        this.#calls.clear();
        this.#ending = this.#wakesAt = null;
    }
  }

  #noteActivity(activity: Recent["activity"], at: number | null): void {
    this.#firstAt ??= at;
    this.#activity = activity;
    if (activity?.wasInterrupted) this.#ending = null;
    if (activity?.hasFailed) this.#ending = { kind: "failed", at, text: null };
    if (activity?.state !== "idle") {
      this.#idleAt = null;
      this.#abandoned = undefined;
      if (activity) this.#hasExited = false;
      return;
    }
    const [call] = this.#calls.values();
    this.#idleAt ??= at;
    this.#abandoned = activity.wasInterrupted ? undefined : (call ?? this.#abandoned);
    this.#calls.clear();
  }

  get recent(): Recent {
    return {
      openCalls: [...this.#calls.values()],
      lastWords: this.#lastWords,
      plan: this.#plan,
      ending: this.#ending,
      wakesAt: this.#wakesAt,
      activity: this.#activity,
      promptedAt: this.#promptedAt,
      idleAt: this.#idleAt,
      hasExited: this.#hasExited,
      callAtExit: this.#hasExited && !this.#ending ? this.#abandoned : undefined,
    };
  }
}

export const NOTHING_YET: Recent = new RecentReducer(null).recent;

/** Follows the end of one transcript. It never reads the whole of a long one. */
export class RecentReader {
  #reducer = new RecentReducer(null);
  #bookmark: Bookmark | undefined;

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
    private readonly cwd: string | null,
  ) {}

  /** `version` is the unit's, if that is known: then an unchanged one is not opened. */
  async read(version: string | undefined, control: WorkControl): Promise<Recent> {
    if (version !== undefined && version === this.#bookmark?.cursor.version) return this.#reducer.recent;
    let from = this.#bookmark;
    // If this read fails halfway, the reducer is ahead of the bookmark, and the next read must start again.
    this.#bookmark = undefined;
    for (let lastBytes = from ? LOOK_BYTES.most : LOOK_BYTES.first; ; lastBytes *= 4) {
      let isFromMiddle = false;
      const bookmark = await this.transcripts.tail(
        this.unit,
        lastBytes,
        { ...control, needs: "text", from },
        (start) => {
          isFromMiddle = start === "middle";
          if (start !== "cursor") this.#reducer = new RecentReducer(this.cwd);
          return (event) => this.#reducer.add(event);
        },
      );
      from = undefined;
      if (isFromMiddle && !this.#reducer.hasSeenEnough && lastBytes < LOOK_BYTES.most) continue;
      this.#bookmark = bookmark;
      return this.#reducer.recent;
    }
  }
}
