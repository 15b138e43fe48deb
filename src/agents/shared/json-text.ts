import { type ParseError, type ParseOptions, parse as parseJsonc } from "jsonc-parser";
import type * as z from "zod";
import { MalformedError } from "../../system/errors";

export function invalidJson(text: string, { offset }: ParseError): MalformedError {
  return new MalformedError(`it is not valid JSON (see line ${text.slice(0, offset).split("\n").length})`);
}

export function parseJson(text: string, options: ParseOptions): unknown {
  const errors: ParseError[] = [];
  const parsed: unknown = parseJsonc(text, errors, options);
  if (errors[0]) throw invalidJson(text, errors[0]);
  return parsed;
}

/** Parses JSON against a schema. Its errors are in our own words, since the parser's would quote the file. */
export function json<Schema extends z.ZodType>(
  schema: Schema,
  { disallowComments = true } = {},
): (text: string) => z.output<Schema> {
  return (text) => {
    const result = schema.safeParse(parseJson(text, { disallowComments }));
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path.join(".") || "top level";
    throw new MalformedError(`its ${field} is missing or has an unexpected form`);
  };
}
