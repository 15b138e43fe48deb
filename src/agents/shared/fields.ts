// Lenient readers for the records that a first scan meets by the hundred thousand, where a schema would double its time.
// As in `schema.ts`, a field of the wrong type reads as missing.

export type Fields = Readonly<Record<string, unknown>>;

export const asFields = (value: unknown): Fields | undefined =>
  typeof value === "object" && value !== null ? (value as Fields) : undefined;

export const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

export const asCount = (value: unknown): number =>
  typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : 0;

/** The objects in a list. */
export const asList = (value: unknown): Fields[] =>
  Array.isArray(value) ? value.filter((item) => asFields(item) !== undefined) : [];

/** The text of a message: a string, or the `text` of each of its blocks. */
export const textIn = (content: unknown): string =>
  asText(content) ??
  asList(content)
    .flatMap((block) => asText(block["text"]) ?? [])
    .join("\n");
