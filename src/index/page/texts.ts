// A page keeps only a bounded amount of a transcript's text. The rest is found again by its address.
import type { SessionEvent } from "../../model/events";
import { inputSizeOf } from "./labels";

const TYPES = ["prompt", "replyText", "toolCall", "toolResult", "injected"] as const;
/** What an event costs beside its text, in characters. */
const OVERHEAD = 200;

export type TextEvent = Extract<SessionEvent, { type: (typeof TYPES)[number] }>;

/** A line, a type of event, and how many of that type came before it on the line. */
export type Address = `${number} ${TextEvent["type"]} ${number}`;

export const hasText = (event: SessionEvent): event is TextEvent => TYPES.some((type) => type === event.type);
export const lineOf = (address: Address): number => Number.parseInt(address, 10);

/** Gives each event of one read its address. */
export class Addresser {
  readonly #counts = new Map<string, number>();
  #line = 0;

  next({ type }: TextEvent, line: number): Address {
    if (line !== this.#line) this.#counts.clear();
    this.#line = line;
    const count = this.#counts.get(type) ?? 0;
    this.#counts.set(type, count + 1);
    return `${line} ${type} ${count}`;
  }
}

/** The events that were read last, or during a first read, those that were read first. */
export class TextCache {
  readonly #events = new Map<Address, { event: TextEvent; size: number }>();
  /** Kept between calls: a new iterator would step over every deleted entry again. */
  readonly #oldest = this.#events.entries();
  #size = 0;
  isFirstRead = true;

  /** `capacity` is in characters. */
  constructor(readonly capacity: number) {}

  get(address: Address): TextEvent | undefined {
    return this.#events.get(address)?.event;
  }

  /** As `put`, but a first read does not pass all of a large file through the cache, which doubles its peak memory. */
  offer(address: Address, event: TextEvent): void {
    if (!this.isFirstRead || this.#size < this.capacity / 2) this.put(address, event);
  }

  /** Returns the event's size. */
  put(address: Address, event: TextEvent): number {
    const size = OVERHEAD + (event.type === "toolCall" ? inputSizeOf(event) : event.text.length);
    this.#size += size - (this.#events.get(address)?.size ?? 0);
    this.#events.delete(address);
    this.#events.set(address, { event, size });
    while (this.#size > this.capacity && this.#events.size > 1) {
      const [evicted, { size: freed }] = this.#oldest.next().value as [Address, { size: number }];
      this.#events.delete(evicted);
      this.#size -= freed;
    }
    return size;
  }
}
