import { LRUCache } from "lru-cache";
import type { Row } from "../types";
import { editor } from "./editor";

const BLOCK_ROWS = 40;
const BLOCKS_KEPT = 25;

interface Block {
  rows: Row[];
  /** The revision that was last asked for. */
  revision: string;
}

/** The rows near those on show, fetched in blocks. An outdated row stays until its replacement is here. */
export class RowStore {
  readonly #blocks = new LRUCache<number, Block>({ max: BLOCKS_KEPT });
  #pending = 0;

  constructor(
    private readonly onChange: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  get isLoading(): boolean {
    return this.#pending > 0;
  }

  get(index: number, revision: string): Row | undefined {
    const start = index - (index % BLOCK_ROWS);
    const block = this.#blocks.get(start) ?? { rows: [], revision: "" };
    this.#blocks.set(start, block);
    if (block.revision !== revision) void this.#load(start, block, revision);
    return block.rows[index - start];
  }

  async #load(start: number, block: Block, revision: string): Promise<void> {
    block.revision = revision;
    this.#pending++;
    try {
      const rows = await editor.pageRows(start, start + BLOCK_ROWS);
      if (block.revision === revision || block.rows.length === 0) block.rows = rows;
      this.onChange();
    } catch (error) {
      this.onError(error);
    } finally {
      this.#pending--;
    }
  }
}
