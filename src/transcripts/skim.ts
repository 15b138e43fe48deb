// Ways of looking at a JSON record without parsing all of it.

const HEAD_BYTES = 320;
/** Past this, what is left of a record is not the small thing that was expected, and the plain parser's limits apply. */
const MAX_REST_LENGTH = 8192;
const [CLOSING_BRACE, CARRIAGE_RETURN] = [0x7d, 0x0d];

/** The first bytes, one character for each, so that an index in the text is an offset in the record. */
export const headOf = (bytes: Buffer): string => bytes.toString("latin1", 0, HEAD_BYTES);

/** False for nearly every record that was cut short, which is for the plain parser to report. */
export const endsAsRecord = (bytes: Buffer): boolean =>
  bytes[bytes.length - (bytes[bytes.length - 1] === CARRIAGE_RETURN ? 2 : 1)] === CLOSING_BRACE;

/** Parses what is left of a record once its text is cut out. Undefined if that is not JSON. */
export function parseSmall(json: string): unknown {
  try {
    return json.length > MAX_REST_LENGTH ? undefined : JSON.parse(json);
  } catch {
    return undefined;
  }
}
