// What a host may answer for a session's page.
import * as z from "zod";
import type { Address } from "../../model/text-events";
import { KIND_TITLES, type PartKind } from "../breakdown/types";
import { exact, flag, line, number, printable } from "./fields";

const text = z.string();
export const address = z.custom<Address>((value) => typeof value === "string" && /^-?\d+ \w+ \d+$/.test(value));
const subject = { name: text, target: text.nullable(), isFile: flag };
const excerpt = { text, omitted: number };
const place = { line: number, address: address.optional() };

const partName = { name: line, path: line.optional(), tool: line.optional() };
export const breakdown = z.object({
  tokens: number.nullable(),
  parts: z.array(
    z.object({
      ...partName,
      kind: z.enum(Object.keys(KIND_TITLES) as PartKind[]),
      tokens: number,
      estimate: flag,
      line: number.nullable(),
    }),
  ),
  advice: z.array(
    z.object({
      text: line,
      about: z.object({ subject: z.object(partName), finding: text }).exactOptional(),
      tokens: number,
      line: number.nullable(),
    }),
  ),
});

const diff = z.object({
  path: exact,
  action: z.enum(["read", "edit", "write", "delete"]),
  lines: z.array(text),
  omittedLines: number,
  added: number,
  removed: number,
});
const anyRow = z.object({
  line: number,
  at: number.nullable(),
  isRewound: flag,
  opensTurn: flag,
  subagentIds: z.array(exact),
});
const row = z.discriminatedUnion("kind", [
  anyRow.extend({ kind: z.enum(["prompt", "reply"]), ...excerpt }),
  anyRow.extend({
    kind: z.literal("tool"),
    ...subject,
    tokens: number.nullable(),
    isError: flag,
    diffs: z.array(diff),
  }),
  anyRow.extend({
    kind: z.literal("injected"),
    additions: z.array(z.object({ ...subject, tokens: number, line: number })),
  }),
  anyRow.extend({ kind: z.literal("compaction"), tokensBefore: number.nullable() }),
  anyRow.extend({ kind: z.literal("rewind") }),
  anyRow.extend({ kind: z.enum(["failure", "note"]), text }),
]);

const jump = z.object({
  turn: number,
  growth: number,
  isEstimate: flag,
  removedBy: z.enum(["compaction", "rewind"]).nullable(),
  causes: z.array(z.object({ ...subject, ...place, tokens: number })),
  unexplained: number,
});

export const PAGE_ANSWERS = {
  pageOf: z.object({ key: exact, transcript: exact.exactOptional() }),
  readPage: z.object({ rowCount: z.int().min(0).max(10_000_000), version: exact }),
  previewPage: z.int().min(0).max(10_000_000),
  pageBreakdown: breakdown,
  pageRows: z.array(row),
  pageDetail: z.object({ input: z.object(excerpt).nullable(), output: z.object(excerpt).nullable() }),
  pageRowAt: number,
  pageFiles: z.array(
    z.object({ path: exact, shortPath: exact, reads: number, changes: number, isDeleted: flag, line: number }),
  ),
  pageTimeline: z.object({
    fills: z.array(number),
    places: z.array(z.object(place)),
    compactions: z.array(number),
    jumps: z.array(jump),
  }),
  pageMarkdown: printable,
  locateRecord: z.object({ unit: exact, line: number }),
  readRecord: text,
  closePage: z.void(),
};
