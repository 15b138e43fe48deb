import type { RawRecord } from "../source";

/** A record that a query has already parsed. Parsing each row a second time was a sixth of a first listing. */
export class DatabaseRecord implements RawRecord {
  constructor(
    readonly line: number,
    readonly offset: number,
    readonly value: object,
  ) {}

  /** Only a search asks for these. */
  get bytes(): Buffer {
    return Buffer.from(JSON.stringify(this.value));
  }
}
