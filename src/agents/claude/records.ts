// The parts of Claude Code's transcript rows that we use.
import * as z from "zod";
import { count, flag, lenient, listOf, text, timestamp } from "../schema";

export const tokenCounts = z.object({
  input_tokens: count,
  cache_creation_input_tokens: count,
  cache_read_input_tokens: count,
  output_tokens: count,
});
export type TokenCounts = z.output<typeof tokenCounts>;

export const contextTokens = (counts: TokenCounts): number =>
  counts.input_tokens + counts.cache_creation_input_tokens + counts.cache_read_input_tokens;

export const iterations = listOf(tokenCounts.extend({ type: text }));

const envelope = z.object({
  uuid: text,
  timestamp,
  isSidechain: flag,
  sessionId: text,
  cwd: text,
  gitBranch: text,
  version: text,
  entrypoint: text,
});
export type Envelope = z.output<typeof envelope>;

const replyRow = envelope.extend({
  type: z.literal("assistant"),
  requestId: text,
  requestedModel: text,
  promptCacheRequested: text,
  message: lenient(
    z.object({
      id: text,
      model: text,
      stop_reason: text,
      usage: lenient(
        tokenCounts.extend({
          iterations,
          cache_creation: lenient(z.object({ ephemeral_5m_input_tokens: count, ephemeral_1h_input_tokens: count })),
        }),
      ),
    }),
  ),
});
export type ReplyRow = z.output<typeof replyRow>;

const userRow = envelope.extend({
  type: z.literal("user"),
  isMeta: flag,
  isCompactSummary: flag,
  origin: lenient(z.object({ kind: text })),
  message: z.object({ content: z.union([z.string(), listOf(z.object({ type: z.string(), text }))]) }),
});
export type UserRow = z.output<typeof userRow>;

const systemRow = envelope.extend({
  type: z.literal("system"),
  subtype: text,
  tag: text,
  content: text,
  compactMetadata: lenient(
    z.object({ postTokens: count, preservedMessages: lenient(z.object({ uuids: listOf(z.string()) })) }),
  ),
});
export type SystemRow = z.output<typeof systemRow>;

export const row = z.discriminatedUnion("type", [
  replyRow,
  userRow,
  systemRow,
  z.object({
    type: z.literal("attachment"),
    isSidechain: flag,
    attachment: z.object({ type: z.literal("model"), identity: z.object({ modelId: z.string() }) }),
  }),
  z.object({ type: z.literal("custom-title"), customTitle: text }),
  z.object({ type: z.literal("ai-title"), aiTitle: text }),
  z.object({ type: z.literal("relocated"), relocatedCwd: z.string() }),
  z.object({ type: z.literal("cost-state"), totalCostUSD: lenient(z.number().nonnegative()) }),
]);
export type Row = z.output<typeof row>;

export const ROW_TYPES: string[] = row.options.map((option) => option.shape.type.value);

/** Undefined for a row that says nothing we use. */
export function decodeRow(record: object | undefined): Row | undefined {
  const decoded = row.safeParse(record).data;
  // A row that carries an attachment is an attachment, whatever its type says.
  return record && "attachment" in record && decoded?.type !== "attachment" ? undefined : decoded;
}

export const toolCalls = z
  .object({
    message: z.object({
      content: listOf(z.object({ type: z.literal("tool_use"), name: z.string(), input: z.unknown() })),
    }),
  })
  .transform(({ message }) => message.content)
  .catch([]);
