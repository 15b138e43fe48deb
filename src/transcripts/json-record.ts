/** A pasted image makes a line of about 1 MB. */
export const MAX_RECORD_BYTES = 32 * 2 ** 20;
/** Real records nest about ten deep. */
export const MAX_NESTING = 1000;

const RUN_TOGETHER = "records parted only by a carriage return; convert the line ends to LF";

const decoder = new TextDecoder();

export type ParsedRecord = { record: object } | { flaw: string } | "blank";

function occurrences(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= MAX_NESTING; at = text.indexOf(character, at + 1)) count++;
  return count;
}

function nestsTooDeeply(json: string): boolean {
  // Counting brackets natively is much quicker than the walk below, and nearly always settles it.
  if (json.length <= MAX_NESTING || occurrences(json, "{") + occurrences(json, "[") <= MAX_NESTING) return false;
  let [depth, inString] = [0, false];
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "]" || character === "}") depth--;
    else if ((character === "[" || character === "{") && ++depth > MAX_NESTING) return true;
  }
  return false;
}

/** The flaw is in our own words: the parser's message would quote the conversation. */
export function parseRecord(bytes: Buffer | null): ParsedRecord {
  if (bytes === null) return { flaw: `longer than ${MAX_RECORD_BYTES / 2 ** 20} MB` };
  const json = decoder.decode(bytes);
  if (!/\S/.test(json)) return "blank";
  if (nestsTooDeeply(json)) return { flaw: `nested deeper than ${MAX_NESTING} levels` };
  try {
    const record: unknown = JSON.parse(json);
    return typeof record === "object" && record !== null ? { record } : { flaw: "not a JSON object" };
  } catch {
    return { flaw: /\}\r+\{/.test(json) ? RUN_TOGETHER : "not valid JSON" };
  }
}

export function recordIn(bytes: Buffer | null): object | undefined {
  const parsed = parseRecord(bytes);
  return parsed !== "blank" && "record" in parsed ? parsed.record : undefined;
}

/** Whether more bytes could yet make a record of a line that has no newline after it. */
export function mayBeHalfWritten(bytes: Buffer | null): boolean {
  if (bytes === null) return false;
  const parsed = parseRecord(bytes);
  if (parsed === "blank") return true;
  // The second form is a byte-order mark that is itself cut short.
  const startsAsRecord = /^(\s*\{|\uFFFD$)/.test(decoder.decode(bytes.subarray(0, 64)));
  return startsAsRecord && "flaw" in parsed && parsed.flaw !== RUN_TOGETHER;
}
