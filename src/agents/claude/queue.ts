// A prompt that is typed during a turn waits in a queue. If it is dequeued, a `user` row follows. If it is removed,
// the running turn has taken it in, and some versions write no other row for it.
import type { EventNeeds, SessionEvent } from "../../model/events";
import { parseTime } from "../../model/time";
import { asText, type Fields, textIn } from "../shared/fields";
import { promptIn } from "./prompts";

const MOST_WAITING = 50;
/** A slash command is run and not sent, and has rows of its own. */
const COMMAND = /^\/[\w:-]+(\s|$)/;

/** The queued prompts. Their text is kept only by a reader of text, so none reaches the index. */
export interface Queue {
  /** `text` is null if it was not read. `isGiven` once another row has recorded it. */
  waiting: { text: string | null; isNotification: boolean; isGiven?: true }[];
  /** What the turn has taken in since its last reply, which a later row may record again. */
  taken: { text: string; at: number | null }[];
}

/** Returns the text that the running turn takes in, if that is known. */
function applyOperation(queue: Queue, row: Fields, readsText: boolean): string | null | undefined {
  const { operation, reason = "absorbed_mid_turn" } = row;
  const content = textIn(row["content"]);
  const text = (readsText && content) || null;
  const isNotification = content.startsWith("<task-notification>");
  if (operation === "enqueue") queue.waiting = [...queue.waiting, { text, isNotification }].slice(-MOST_WAITING);
  if (operation === "popAll") queue.waiting = [];
  if (operation === "enqueue" || operation === "popAll") return undefined;

  // A row with no content means the oldest entry, but in some versions a notification waits until the turn is over.
  const oldestPrompt = queue.waiting.findIndex((entry) => !entry.isNotification && !entry.isGiven);
  const oldest = operation === "remove" ? Math.max(0, oldestPrompt) : 0;
  const index = content ? queue.waiting.findIndex((entry) => entry.text === text) : oldest;
  const [entry] = index < 0 ? [] : queue.waiting.splice(index, 1);
  const isTaken = operation === "remove" && reason === "absorbed_mid_turn";
  return isTaken && !entry?.isGiven ? (text ?? entry?.text) : undefined;
}

/** For a `queue-operation` row. `memory` is the decoder's state. */
export function takenPrompt(memory: { queue?: Queue }, row: Fields, needs: EventNeeds): SessionEvent[] {
  const at = parseTime(asText(row["timestamp"]));
  memory.queue ??= { waiting: [], taken: [] };
  const text = applyOperation(memory.queue, row, needs === "text");
  const prompt = text && !COMMAND.test(text) && promptIn(text);
  if (!prompt) return [];
  memory.queue.taken.push({ text, at });
  return [{ type: "prompt", at, ...prompt, isAside: true }];
}

/** False if the prompt in a `user` row or an attachment was already emitted when it left the queue. */
export function isNewToQueue(queue: Queue | undefined, text: string): boolean {
  if (!queue) return true;
  const taken = queue.taken.findIndex((entry) => entry.text.trim() === text.trim());
  const waiting = queue.waiting.find((entry) => entry.text === text && !entry.isGiven);
  if (taken >= 0) queue.taken.splice(taken, 1);
  else if (waiting) waiting.isGiven = true;
  return taken < 0;
}

/** Call for each reply. It goes by time, since rows of the previous reply can be written after the queue's own. */
export function noteReplyTo(queue: Queue | undefined, replyAt: number | null): void {
  if (queue?.taken.length) queue.taken = queue.taken.filter(({ at }) => (replyAt ?? Infinity) < (at ?? 0));
}
