// Which result answers which call. Agents write a result before its call or turns after it, and some models give
// every call the same id.
import type { SessionEvent } from "../../model/events";

export class CallPairs<Call, Result> {
  /** By id, in the order in which they were made. */
  readonly #open = new Map<string, { call: Call; response: number }[]>();
  readonly #early = new Map<string, Result[]>();
  /** Ids whose result came after their call. A further result of such an id is a repeat, and not the next call's. */
  readonly #answered = new Set<string>();
  #response = 0;

  /** Takes every event, to tell the calls of one response from those of the next. */
  see({ type }: SessionEvent): void {
    if (type === "turn" || type === "prompt") this.#response++;
  }

  /** Returns the call's result, if that came first. */
  addCall(id: string, call: Call): Result | undefined {
    const result = this.#early.get(id)?.shift();
    if (result === undefined) append(this.#open, id, { call, response: this.#response });
    return result;
  }

  /** Returns the result's call: the first unanswered one of the newest response that has one with this id. */
  addResult(id: string, result: Result): Call | undefined {
    const open = this.#open.get(id) ?? [];
    const newest = open.at(-1)?.response;
    const [answered] = open.splice(open.findLastIndex(({ response }) => response !== newest) + 1, 1);
    if (open.length === 0) this.#open.delete(id);
    if (answered) this.#answered.add(id);
    else if (!this.#answered.has(id)) append(this.#early, id, result);
    return answered?.call;
  }
}

function append<Value>(lists: Map<string, Value[]>, id: string, value: Value): void {
  if (!lists.get(id)?.push(value)) lists.set(id, [value]);
}
