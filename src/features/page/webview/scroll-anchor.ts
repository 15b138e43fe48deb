import type { VirtualizerHandle } from "virtua";
import { type Saved, save } from "./editor";

/** How long the list must keep its size before a place counts as reached. */
const SETTLE_MS = 600;
const NEAR_END_PX = 24;

/** Rows get their height only once their text has come, so a place is held until they settle or the user moves. */
export class ScrollAnchor {
  list: VirtualizerHandle | null = null;
  rowCount = 0;
  #held: Saved["place"] | undefined;
  #timer: number | undefined;

  constructor(private readonly isLoading: () => boolean) {}

  get isAtEnd(): boolean {
    const { list } = this;
    if (this.#held) return this.#held === "end";
    return (
      list !== null && list.viewportSize > 0 && list.scrollOffset + list.viewportSize >= list.scrollSize - NEAR_END_PX
    );
  }

  hold(place: Saved["place"]): void {
    this.#held = place;
    save({ place });
    this.onResize();
  }

  readonly release = (): void => {
    this.#held = undefined;
  };

  readonly onResize = (): void => {
    const held = this.#held;
    if (!held) return;
    if (held === "end") this.list?.scrollToIndex(this.rowCount - 1, { align: "end" });
    else this.list?.scrollToIndex(held.row, { offset: held.offset });
    this.#releaseWhenSettled();
  };

  readonly onScroll = (offset: number): void => {
    if (this.#held || !this.list) return;
    const row = this.list.findItemIndex(offset);
    save({ place: this.isAtEnd ? "end" : { row, offset: offset - this.list.getItemOffset(row) } });
  };

  #releaseWhenSettled(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.isLoading() ? this.#releaseWhenSettled() : this.release()), SETTLE_MS);
  }
}
