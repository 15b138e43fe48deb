// A page keeps only a bounded amount of a transcript's text. The rest is found again by its address.
import { LRUCache } from "lru-cache";
import type { Address, TextEvent } from "../../model/text-events";
import { inputTextOf } from "../breakdown/weight";

/** What an event costs beside its text, in characters. */
const OVERHEAD = 200;

/** The events that were used last, or during a first read, those that were read first. */
export class TextCache {
  readonly #events: LRUCache<Address, TextEvent>;
  isFirstRead = true;

  /** `capacity` is in characters. */
  constructor(readonly capacity: number) {
    this.#events = new LRUCache({ maxSize: capacity });
  }

  get(address: Address): TextEvent | undefined {
    return this.#events.get(address);
  }

  /** As `put`, but a first read does not pass all of a large file through the cache, which doubles its peak memory. */
  offer(address: Address, event: TextEvent): void {
    if (!this.isFirstRead || this.#events.calculatedSize < this.capacity / 2) this.put(address, event);
  }

  /** Returns the event's size. */
  put(address: Address, event: TextEvent): number {
    const size = OVERHEAD + (event.type === "toolCall" ? inputTextOf(event.input) : event.text).length;
    this.#events.set(address, event, { size });
    return size;
  }
}
