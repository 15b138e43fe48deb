// The parts of Gemini CLI's chat records that we use. A `.jsonl` chat is a log of edits to a list of messages.
import * as z from "zod";
import { count, lenient, listOf, text, timestamp } from "../shared/schema";

const anything = z.unknown().optional();
const part = z.preprocess(
  (recorded) => (typeof recorded === "string" ? { text: recorded } : recorded),
  z.object({ text, thought: anything, functionResponse: anything, inlineData: anything }),
);
const content = z.union([z.array(z.unknown()), z.unknown().transform((single) => [single])]).pipe(listOf(part));
export type Content = z.output<typeof content>;

const call = z.object({
  id: text,
  name: z.string(),
  args: anything,
  result: anything,
  resultDisplay: anything,
  status: text,
  timestamp,
});
export type Call = z.output<typeof call>;

const patch = z.object({
  id: z.string(),
  content: content.optional(),
  tokens: lenient(z.object({ input: count, output: count, cached: count, thoughts: count, tool: count })),
  toolCalls: listOf(call).optional(),
});
export type MessagePatch = z.output<typeof patch>;

export const MESSAGE_TYPES = [
  // Read.
  ...["user", "gemini", "error"],
  // Notices of the terminal UI, which the model never sees. Only that of a cancelled request is read.
  ...["info", "warning"],
];

/** `displayContent` is what the user typed, if that was expanded, as `@file` and custom commands are. */
const message = patch.extend({ type: z.string(), timestamp, model: text, displayContent: content.optional() });
export type Message = z.output<typeof message>;

const metadata = z.object({
  sessionId: text,
  startTime: timestamp,
  summary: text,
  messages: lenient(z.array(z.unknown()).pipe(listOf(message))),
});
export type Metadata = z.output<typeof metadata>;

const ids = listOf(z.string());

/** The header of a log and the whole of an older `.json` chat are both metadata, the latter with its messages. */
export const edit = z.union([
  z.object({ $rewindTo: z.string() }),
  z.object({ $set: metadata }),
  z
    .object({ $patch: z.looseObject({ updates: listOf(patch), removeIds: ids, orderIds: ids }) })
    .transform(({ $patch }) => {
      const single = patch.safeParse($patch).data;
      return { $patch: { ...$patch, updates: single ? [single, ...$patch.updates] : $patch.updates } };
    }),
  message.transform((decoded) => ({ message: decoded })),
  metadata.extend({ sessionId: z.string() }).transform((header) => ({ $set: header })),
]);
export type Edit = z.output<typeof edit>;
