// The plain values that may come from a host.
import * as z from "zod";
import type { Problem } from "../../model/problem";
import { oneLine, truncate, withoutControls } from "../../model/text";

const MAX_LENGTH = 4096;

/** A path, an id or an argument, which must stay as it is. */
export const exact = z.string().transform((value) => value.slice(0, MAX_LENGTH));
export const line = exact.transform((value) => truncate(oneLine(value), 1000));
/** Text of many lines that is safe to print. */
export const printable = z.string().transform((value) => withoutControls(value));
export const time = z
  .string()
  .max(32)
  .regex(/^[\d:.+TZ-]+$/)
  .refine((value) => !Number.isNaN(Date.parse(value)));
export const number = z.number();
export const flag = z.boolean();

/** Its stack would lead to files of the host's, and is left out. */
export const problem: z.ZodType<Problem> = z.object({
  code: z.custom<Problem["code"]>((code) => typeof code === "string" && /^[a-z-]{1,32}$/.test(code)),
  path: line,
  message: line,
  fix: line,
  affectsFigures: flag,
});

export const changeTotal = z.object({ added: number, removed: number, files: number, inexact: number });

/** It is run on its host only. */
export const launch = z.object({
  program: exact,
  args: z.array(exact),
  env: z.record(z.string().regex(/^\w+$/), exact.nullable()),
});
