// Every call that may be made on a host, with the shape of its answer. Nothing else that a host sends is let in.
import * as z from "zod";
import type { WorkerCalls } from "../../worker/protocol";
import type { BreakdownCalls } from "../breakdown/types";
import type { ChangesCalls } from "../changes/types";
import type { PageCalls } from "../page/types";
import type { SearchCalls } from "../search/types";
import { LinkError } from "./causes";
import { changeTotal, exact, flag, launch, line, number, printable, problem, time } from "./fields";
import { address, breakdown, PAGE_ANSWERS } from "./page-answers";
import type { FarCalls } from "./types";
import { update } from "./updates";

export type Answered = FarCalls &
  BreakdownCalls &
  SearchCalls &
  Omit<PageCalls, "exportPage"> &
  Pick<ChangesCalls, "changesOf" | "totalOf" | "foldersOf" | "handoffOf"> &
  Pick<WorkerCalls, "configure" | "settle" | "rescan" | "doctor">;

const nothing = z.void();
const finding = z.union([
  z.object({ level: z.literal("ok"), text: line }),
  z.object({ level: z.enum(["note", "problem"]), text: line, fix: line }),
]);
const root = z.object({ root: line });
const hit = z.object({
  key: exact,
  role: z.enum(["user", "assistant", "tool"]),
  at: time.nullable(),
  // Character for character, since `match` counts them.
  snippet: exact.transform((value) => value.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ")),
  match: z.tuple([number, number]),
  transcript: exact,
  line: number,
  address,
  isEarlier: flag,
});

export const ANSWERS: { [Name in keyof Answered]: z.ZodType<Awaited<ReturnType<Answered[Name]>>> } = {
  ...PAGE_ANSWERS,
  configure: nothing,
  settle: nothing,
  rescan: z.object({
    outcome: z.enum(["scanned", "throttled", "locked", "failed"]),
    roots: z.array(
      z.discriminatedUnion("outcome", [
        root.extend({ outcome: z.literal("scanned"), files: number, changed: number }),
        root.extend({ outcome: z.literal("throttled"), lastRunAt: time, retryInMs: number }),
        root.extend({ outcome: z.literal("locked") }),
        root.extend({ outcome: z.literal("failed"), error: line }),
      ]),
    ),
  }),
  doctor: z.object({ sections: z.array(z.object({ title: line, findings: z.array(finding) })) }),
  noteSeen: nothing,
  takeLedgerNews: z.array(z.object({ name: exact, ends: z.array(z.array(number)) })),
  readBatches: z.array(z.string()),
  selectPane: launch.nullable(),
  removeCopy: nothing,
  breakdownOf: breakdown,
  startSearch: nothing,
  searchProgress: z
    .object({ hits: z.array(hit), truncated: flag, problems: z.array(problem), isDone: flag })
    .optional(),
  stopSearch: nothing,
  changesOf: z.array(
    z.object({
      path: exact,
      action: z.enum(["added", "modified", "deleted"]),
      added: number,
      removed: number,
      before: z.string().nullable(),
      after: z.string().nullable(),
      doubt: line.nullable(),
      isExecutable: z.boolean(),
    }),
  ),
  totalOf: changeTotal,
  foldersOf: z.object({ cwd: exact, top: exact }).nullable(),
  handoffOf: printable,
};

/** As birpc writes them: the one call that a host may make, and the answer to one of ours. */
const message = z.discriminatedUnion("t", [
  z.object({ t: z.literal("q"), i: z.string().max(64), m: z.literal("onUpdate"), a: z.tuple([update]) }),
  z.object({
    t: z.literal("s"),
    i: z.string().max(64),
    r: z.unknown().optional(),
    e: line.transform((text) => new Error(text)).optional(),
  }),
]);

function checked(schema: z.ZodType, value: unknown, what: string): unknown {
  const { data, error } = schema.safeParse(value);
  if (error) throw new LinkError("garbage", `${what} is invalid at ${error.issues[0]?.path.join(".") || "its top"}.`);
  return data;
}

export const checkMessage = (value: unknown): unknown => checked(message, value, "A message");
export const checkAnswer = (name: keyof Answered, value: unknown): unknown =>
  checked(ANSWERS[name], value, `The answer to ${name}`);
