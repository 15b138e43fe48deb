// Copies a host's ledger into ours, so that its usage is added up with the rest and outlives it. The batches keep their
// marks, so our ledger itself tells what it lacks: after a restore or "Forget usage history" too.
import type { RemoteCalls } from "../../engine/engine";
import { onHost } from "../../model/hosts";
import { BEGINNING, type Mark } from "../../model/sink";
import { sha1 } from "../../system/checksum";
import type { Batch } from "../usage/ledger/batch";
import { ifPlausible } from "../usage/ledger/part";
import type { Usage } from "../usage/usage";
import { LinkError } from "./causes";
import type { FarCalls } from "./types";
import { MB } from "./wire";

const BATCHES_AT_ONCE = 500;
/** For one connection. Ten million replies take about this much. */
export const MAX_USAGE_BYTES = 256 * MB;

/** One for each connection. */
export class UsageCopy {
  /** By the name of the host's part, and then by batch. */
  readonly #ends = new Map<string, Mark[][]>();
  #replacements: number | undefined;
  #bytes = 0;

  constructor(
    private readonly host: string,
    private readonly calls: RemoteCalls<FarCalls>,
    private readonly usage: Usage,
  ) {}

  /** Our ledger was replaced, and may lack what it held. */
  get isBehind(): boolean {
    return this.#replacements !== this.usage.replacements;
  }

  async catchUp(): Promise<void> {
    const { usage, calls } = this;
    const [news] = await Promise.all([calls.takeLedgerNews(), usage.readAll()]);
    for (const { name, ends } of news) {
      this.#count(8 * ends.flat().length);
      this.#ends.set(
        name,
        ends.map((marks) => marks.map((mark) => this.#markHere(mark))),
      );
    }
    const names = this.isBehind ? [...this.#ends.keys()] : news.map(({ name }) => name);
    // Should this fail halfway, the next run looks at every part.
    const { replacements } = usage;
    this.#replacements = undefined;
    for (const name of names) {
      const lacking = (this.#ends.get(name) ?? []).flatMap((marks, index) =>
        marks.every((mark) => usage.hasReached(mark)) ? [] : index,
      );
      while (lacking.length > 0)
        for (const text of await calls.readBatches(name, lacking.splice(0, BATCHES_AT_ONCE)))
          usage.record(this.#batchHere(Buffer.from(text, "base64")));
    }
    await usage.save();
    this.#replacements = replacements;
  }

  /** No mark of a host's can claim that a transcript on this machine has been counted. */
  #markHere(mark: Mark): Mark {
    return mark === BEGINNING ? mark : sha1(`${this.host} ${mark}`).readUIntLE(0, 6);
  }

  #batchHere(bytes: Buffer): Batch {
    this.#count(bytes.length);
    const batch = ifPlausible(bytes);
    if (!batch) throw new LinkError("garbage", "A batch of its usage is invalid.");
    const { homes, folder } = batch.owner;
    const here = (place: string) => onHost(this.host, place);
    return {
      ...batch,
      owner: { ...batch.owner, homes: homes.length > 0 ? homes.map(here) : [here("")], folder: folder && here(folder) },
      reads: batch.reads.map(([from, to]) => [this.#markHere(from), this.#markHere(to)]),
    };
  }

  #count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_USAGE_BYTES) throw new LinkError("flood", `${MAX_USAGE_BYTES / MB} MB of usage`);
  }
}
