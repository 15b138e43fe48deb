// The totals as they stood after some of the ledger's parts. They are a cache: without them the parts are counted again.
import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { devDependencies, version } from "../../../../package.json";
import { DAY } from "../../../model/time";
import { checkedBody, shortHash, withChecksum } from "../../../system/checksum";
import { ifGone } from "../../../system/errors";
import { removeOldFiles } from "../../../system/old-files";
import { removeOldDrafts, writeWhole } from "../../../system/write-whole";
import newestPrices from "../newest-prices.json";
import type { SavedTallies } from "./tallies";
import type { SavedTotals, Totals } from "./totals";

export const CACHE_FOLDER = "cache";
const FORMAT = 8;
/** The sums hold dollars, so each release and each price table has files of its own. */
const NAME = `totals-${shortHash(JSON.stringify([FORMAT, version, devDependencies["@pydantic/genai-prices"], newestPrices]))}`;
const UNUSED_MS = 7 * DAY;

type Heading = Omit<SavedTotals, "tallies" | "marks"> & Omit<SavedTallies, "buckets"> & { sectionBytes: number[] };

export const totalsFile = (usageFolder: string): string => path.join(usageFolder, CACHE_FOLDER, NAME);

/** Every batch of the totals must be in the ledger. */
export async function saveTotals(usageFolder: string, totals: Totals): Promise<void> {
  const cacheFolder = path.join(usageFolder, CACHE_FOLDER);
  await fs.mkdir(cacheFolder, { recursive: true, mode: 0o700 });
  const idFile = path.join(CACHE_FOLDER, `${NAME}.${randomUUID()}.ids`);
  await totals.ids.save(idFile, (content) => writeWhole(path.join(usageFolder, idFile), content));

  const { buckets, ...tallies } = totals.tallies.encode();
  const sections = [new Uint8Array(totals.marks.reached.inOrder().buffer), ...buckets];
  const heading: Heading = {
    parts: [...totals.parts.values()],
    kinds: totals.kinds,
    idFiles: totals.ids.files,
    ...tallies,
    sectionBytes: sections.map(({ length }) => length),
  };
  const body = Buffer.concat([Buffer.from(`${JSON.stringify(heading)}\n`), ...sections]);
  await writeWhole(totalsFile(usageFolder), withChecksum(body));

  const inUse = [NAME, ...heading.idFiles.map(({ name }) => path.basename(name))];
  await removeOldDrafts(cacheFolder);
  await removeOldFiles(cacheFolder, -Infinity, (name) => name.startsWith(NAME) && !inUse.includes(name));
  await removeOldFiles(cacheFolder, UNUSED_MS, (name) => name.startsWith("totals-") && !inUse.includes(name));
}

/** Undefined if there are none, or they are damaged. */
export async function loadTotals(usageFolder: string): Promise<SavedTotals | undefined> {
  const file = await fs.readFile(totalsFile(usageFolder)).catch(ifGone);
  const body = file && checkedBody(file);
  if (!body) return undefined;
  let end = body.indexOf("\n") + 1;
  const { places, lastQuarters, sectionBytes, ...rest }: Heading = JSON.parse(body.toString("utf8", 0, end));
  const [markBytes = [], ...buckets] = sectionBytes.map((length) => {
    end += length;
    return body.subarray(end - length, end);
  });
  // The copy begins at a multiple of eight bytes.
  const marks = new Float64Array(new Uint8Array(markBytes).buffer);
  return { ...rest, marks, tallies: { places, lastQuarters, buckets } };
}
