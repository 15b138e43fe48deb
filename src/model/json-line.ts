/** A line's bytes, valid only until the call that receives it returns; null for a line past the length limit. */
export type Line = Buffer | null;

/** A pasted image makes a line of about 1 MB. */
export const MAX_LINE_BYTES = 32 * 2 ** 20;
/** Real records nest about ten deep. */
export const MAX_NESTING = 1000;

const RUN_TOGETHER = "records parted only by a carriage return; convert the line ends to LF";

const decoder = new TextDecoder();

export type ParsedLine = { record: object } | { flaw: string } | "blank";

function nestsTooDeeply(json: string): boolean {
  if (json.length <= MAX_NESTING) return false;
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
export function parseLine(line: Line): ParsedLine {
  if (line === null) return { flaw: `longer than ${MAX_LINE_BYTES / 2 ** 20} MB` };
  const json = decoder.decode(line);
  if (!/\S/.test(json)) return "blank";
  if (nestsTooDeeply(json)) return { flaw: `nested deeper than ${MAX_NESTING} levels` };
  try {
    const record: unknown = JSON.parse(json);
    return typeof record === "object" && record !== null ? { record } : { flaw: "not a JSON object" };
  } catch {
    return { flaw: /\}\r+\{/.test(json) ? RUN_TOGETHER : "not valid JSON" };
  }
}

export function recordOn(line: Line): object | undefined {
  const parsed = parseLine(line);
  return parsed !== "blank" && "record" in parsed ? parsed.record : undefined;
}

/** Whether more bytes could yet make a record of a line that has no newline after it. */
export function mayBeHalfWritten(line: Line): boolean {
  const parsed = parseLine(line);
  return line !== null && (parsed === "blank" || ("flaw" in parsed && parsed.flaw !== RUN_TOGETHER));
}
