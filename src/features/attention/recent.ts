import type { SessionEvent } from "../../model/events";
import { label } from "../../model/text";
import type { WorkControl } from "../../system/watchdog";
import type { Bookmark, Transcripts } from "../../transcripts/transcripts";
import type { OpenCall, Recent } from "./state";

const LOOK_BYTES = { first: 128 * 1024, most: 32 * 2 ** 20 };

/** The reducer behind attention: what is open, what was said last, and how the last turn ended. */
class RecentReducer {
  /** Whether enough has been seen: a look that begins later may have missed the open call or the last words. */
  hasSeenEnough = false;
  readonly #calls = new Map<string, OpenCall & { outlastsTurn: boolean }>();
  #lastWords: string | null = null;
  #plan: string | null = null;
  #ending: Recent["ending"] = null;
  #wakesAt: number | null = null;

  add(event: SessionEvent): void {
    switch (event.type) {
      case "prompt":
        this.#plan = this.#ending = this.#wakesAt = null;
        break;
      case "turn":
        // A new response means that the calls of the one before are over, whether or not their results were seen.
        for (const [id, call] of this.#calls) if (!call.outlastsTurn) this.#calls.delete(id);
        break;
      case "replyText":
        this.hasSeenEnough = true;
        this.#lastWords = label(event.text) ?? this.#lastWords;
        if (event.isPlan) this.#plan = label(event.text);
        this.#ending = { kind: "finished", at: event.at };
        break;
      case "toolCall": {
        const { id, name, target, asks, runsSubagent = false, at, precedesTurn = false } = event;
        this.#calls.set(id, {
          name: label(name) ?? "Tool",
          target: label(target),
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
        const [{ at, limit }, text] = [event, label(event.text)];
        this.hasSeenEnough = true;
        this.#ending = limit ? { kind: "limit", at, text, resetsAt: limit.resetsAt } : { kind: "failed", at, text };
        break;
      }
      case "activity":
        if (event.activity?.state === "idle") this.#calls.clear();
        if (event.activity?.wasInterrupted) this.#ending = null;
        break;
      case "rewind":
      case "exit":
        this.#calls.clear();
        this.#ending = this.#wakesAt = null;
    }
  }

  get recent(): Recent {
    return {
      openCalls: [...this.#calls.values()],
      lastWords: this.#lastWords,
      plan: this.#plan,
      ending: this.#ending,
      wakesAt: this.#wakesAt,
    };
  }
}

/** Follows the end of one transcript. It never reads the whole of a long one. */
export class RecentReader {
  #reducer = new RecentReducer();
  #bookmark: Bookmark | undefined;

  constructor(
    private readonly transcripts: Transcripts,
    readonly unit: string,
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
          if (start !== "cursor") this.#reducer = new RecentReducer();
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
