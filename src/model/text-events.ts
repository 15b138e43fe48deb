// The events that hold text, and the address by which one is found again in its transcript.
import type { SessionEvent } from "./events";

const TYPES = ["prompt", "replyText", "toolCall", "toolResult", "injected"] as const;

export type TextEvent = Extract<SessionEvent, { type: (typeof TYPES)[number] }>;

/** A line, a type of event, and how many of that type came before it on the line. */
export type Address = `${number} ${TextEvent["type"]} ${number}`;

export const hasText = (event: SessionEvent): event is TextEvent => TYPES.some((type) => type === event.type);
export const lineOf = (address: Address): number => Number.parseInt(address, 10);
export const typeAt = (address: Address) => address.split(" ")[1] as TextEvent["type"];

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
