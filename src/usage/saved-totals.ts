// A count as it stood after some of the ledger's parts. It is a cache: without it the parts are counted again.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { devDependencies } from "../../package.json";
import { ifGone } from "../system/errors";
import { Count } from "./count";
import { writeWhole } from "./ledger";
import newestPrices from "./newest-prices.json";
import { checkedBody, withChecksum } from "./part";

/** Raise it whenever a count's shape, or how a request is priced, changes. */
export const TOTALS_NAME = "totals.v1.bin";
/** The sums hold dollars, so other prices make them useless. */
const PRICES = createHash("sha1")
  .update(JSON.stringify([devDependencies["@pydantic/genai-prices"], newestPrices]))
  .digest("hex");

export interface Totals {
  count: Count;
  /** The signatures of the parts that are in it. */
  parts: Set<string>;
}

const bytesOf = (numbers: Float64Array) => Buffer.from(numbers.buffer, numbers.byteOffset, numbers.byteLength);

function numbersOf(bytes: Buffer): Float64Array {
  const numbers = new Float64Array(bytes.length / Float64Array.BYTES_PER_ELEMENT);
  bytes.copy(bytesOf(numbers));
  return numbers;
}

export function saveTotals(folder: string, { count, parts }: Totals): Promise<void> {
  const { requests, sums, ...rest } = count.state;
  const heading = JSON.stringify({ prices: PRICES, parts: [...parts], sumsBytes: sums.byteLength, ...rest });
  const body = Buffer.concat([Buffer.from(`${heading}\n`), bytesOf(sums), bytesOf(requests)]);
  return writeWhole(path.join(folder, TOTALS_NAME), withChecksum(body));
}

/** Undefined if there are none that this release can use. */
export async function loadTotals(folder: string): Promise<Totals | undefined> {
  const file = await fs.readFile(path.join(folder, TOTALS_NAME)).catch(ifGone);
  const body = file && checkedBody(file);
  if (!body) return undefined;
  const sumsAt = body.indexOf("\n") + 1;
  const { prices, parts, sumsBytes, ...rest } = JSON.parse(body.toString("utf8", 0, sumsAt));
  if (prices !== PRICES) return undefined;
  const sums = numbersOf(body.subarray(sumsAt, sumsAt + sumsBytes));
  const requests = numbersOf(body.subarray(sumsAt + sumsBytes));
  return { count: new Count({ ...rest, sums, requests }), parts: new Set(parts) };
}
