// The parts of Gemini CLI's chat records that we use. A `.jsonl` chat is a log of edits to a list of messages.
import * as z from "zod";
import { count, lenient, listOf, text, timestamp } from "../schema";

const part = z.union([
  z.string().transform((words) => ({ text: words, functionResponse: undefined })),
  z.object({ text, functionResponse: z.unknown().optional() }),
]);
const content = z.union([z.array(z.unknown()), z.unknown().transform((single) => [single])]).pipe(listOf(part));
export type Content = z.output<typeof content>;

const anything = z.unknown().optional();
const call = z.object({ id: text, name: z.string(), args: anything, result: anything, status: text, timestamp });
export type Call = z.output<typeof call>;

const patch = z.object({
  id: z.string(),
  content: content.optional(),
  tokens: lenient(z.object({ input: count, output: count, cached: count, thoughts: count, tool: count })),
  toolCalls: listOf(call).optional(),
});
export type MessagePatch = z.output<typeof patch>;

const message = patch.extend({ type: z.string(), timestamp, model: text });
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
