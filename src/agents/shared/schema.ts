// Agents change their formats without notice, so one odd field must never cost a whole record.
import * as z from "zod";
import { LAST_TIME, parseTime, SECOND } from "../../model/time";

export const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

export const text = lenient(z.string());
export const flag = lenient(z.boolean());
export const count = z.int().nonnegative().catch(0);
export const positive = lenient(z.int().positive());
export const timestamp = text.transform(parseTime);
export const epochMs = lenient(z.number().positive().max(LAST_TIME));
export const epochSeconds = lenient(
  z
    .number()
    .positive()
    .max(LAST_TIME / SECOND)
    .transform((seconds) => seconds * SECOND),
);

/** A list from which the items that do not fit are dropped. */
export const listOf = <Schema extends z.ZodType>(item: Schema) =>
  z
    .array(lenient(item))
    .catch([])
    .transform((items) => items.filter((entry) => entry !== undefined));
