// A count as it stood after some of the ledger's parts. It is a cache: without it the parts are counted again.
import fs from "node:fs/promises";
import path from "node:path";
import { devDependencies, version } from "../../package.json";
import { DAY } from "../model/time";
import { ifGone } from "../system/errors";
import { removeOldFiles } from "../system/old-files";
import { ByteReader, ByteWriter } from "./bytes";
import { type CountState, RequestCount } from "./count";
import { checkedBody, removeOldDrafts, shortHash, withChecksum, writeWhole } from "./files";
import newestPrices from "./newest-prices.json";
import { fieldOf, type Owner } from "./rows";

const FORMAT = "totals 4";
/** The sums hold dollars, so each release and each price table has a file of its own. */
const NAME = `totals-${shortHash(JSON.stringify([FORMAT, version, devDependencies["@pydantic/genai-prices"], newestPrices]))}`;
const UNUSED_MS = 7 * DAY;

export interface Totals {
  count: RequestCount;
  /** The signatures of the parts that are in it. */
  parts: Set<string>;
}

type Heading = Omit<CountState, "owners" | "requests" | "sums"> & { parts: string[] };

export const totalsFile = (cacheFolder: string): string => path.join(cacheFolder, NAME);

function writeNumbers(writer: ByteWriter, numbers: Float64Array, isSigned: boolean): void {
  writer.reserve(numbers.length + 1);
  writer.number(numbers.length);
  for (let index = 0; index < numbers.length; index++) {
    if (isSigned) writer.signed(fieldOf(numbers, index));
    else writer.number(fieldOf(numbers, index));
  }
}

function readNumbers(reader: ByteReader, isSigned: boolean): Float64Array {
  const numbers = new Float64Array(reader.number());
  for (let index = 0; index < numbers.length; index++) numbers[index] = isSigned ? reader.signed() : reader.number();
  return numbers;
}

/** Each agent, folder and id is written once, which takes a third of the room and of the time to read. */
function writeOwners(writer: ByteWriter, owners: Owner[]): void {
  const texts = new Map<string | null, number>();
  const indexOf = (text: string | null) => texts.get(text) ?? texts.set(text, texts.size).size - 1;
  const numbers = owners.flatMap(({ agent, id, parentId, homes, folder, seenAt, createdAt }) => [
    indexOf(agent),
    indexOf(id),
    indexOf(parentId),
    homes.length,
    ...homes.map(indexOf),
    indexOf(folder),
    seenAt,
    createdAt ?? 0,
  ]);
  writer.jsonLine({ texts: [...texts.keys()], count: owners.length });
  writer.reserve(numbers.length);
  for (const number of numbers) writer.number(number);
}

function readOwners(reader: ByteReader): Owner[] {
  const { texts, count } = reader.jsonLine<{ texts: string[]; count: number }>();
  const text = () => texts[reader.number()] as string;
  const homes = (length: number) => (length === 1 ? [text()] : Array.from({ length }, text));
  return Array.from({ length: count }, () => ({
    agent: text(),
    id: text(),
    parentId: text(),
    homes: homes(reader.number()),
    folder: text(),
    seenAt: reader.number(),
    createdAt: reader.number() || null,
  }));
}

export async function saveTotals(cacheFolder: string, { count, parts }: Totals): Promise<void> {
  const { owners, requests, sums, ...rest } = count.state;
  const writer = new ByteWriter();
  writer.jsonLine({ parts: [...parts], ...rest });
  writeOwners(writer, owners);
  writeNumbers(writer, sums, true);
  writeNumbers(writer, requests, false);
  await fs.mkdir(cacheFolder, { recursive: true, mode: 0o700 });
  await writeWhole(totalsFile(cacheFolder), withChecksum(FORMAT, writer.written));
  await removeOldDrafts(cacheFolder);
  await removeOldFiles(cacheFolder, UNUSED_MS, (name) => name.startsWith("totals-") && name !== NAME);
}

/** Undefined if there are none, or they are damaged. */
export async function loadTotals(cacheFolder: string): Promise<Totals | undefined> {
  const file = await fs.readFile(totalsFile(cacheFolder)).catch(ifGone);
  const body = file && checkedBody(FORMAT, file);
  if (!body) return undefined;
  const reader = new ByteReader(body);
  const { parts, ...rest } = reader.jsonLine<Heading>();
  const [owners, sums, requests] = [readOwners(reader), readNumbers(reader, true), readNumbers(reader, false)];
  return { count: new RequestCount({ ...rest, owners, sums, requests }), parts: new Set(parts) };
}
