// Text is nine tenths of a transcript, and the figures need none of it. This recognises rows as Claude Code writes them,
// and leaves anything else to the plain parser. A property test holds the two to the same facts.
import { parseTime } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { endsAsRecord, headOf, parseSmall } from "../../transcripts/skim";
import type { RawRecord } from "../../transcripts/source";
import { asFields, type Fields } from "../shared/fields";
import type { ClaudeDecoder } from "./decoder";
import { IGNORED_ROW_TYPES } from "./record-types";
import { type Reply, replyIn } from "./records";

/** The simple fields that open a row, up to the first that tells its kind. */
const ROW_START = /^\{(?:"\w+":(?:"[\w-]*"|true|false|null),)*?"(type|attachment|message)":\{?(?:"type":)?"?([\w-]*)/;
const TOOL_RESULT =
  /"type":"user","message":\{"role":"user","content":\[\{(?:"tool_use_id":"[\w-]*",)?"type":"tool_result"/;
const PARENT = /^\{"parentUuid":(?:"[\w-]*"|null),/;
const STAMP = /,"uuid":"([\w-]+)","timestamp":"([\w:.+-]+)"/;
const [CONTENT_END, TIMESTAMP_KEY] = [Buffer.from('],"stop_reason":'), Buffer.from(',"timestamp":')];

function kindOf(head: string): "unused" | "toolResult" | "reply" | undefined {
  const [start = "", key, value = ""] = ROW_START.exec(head) ?? [];
  if (key === "message") return "reply";
  // A value that ends in anything but a quote has an escape in it, or was cut off.
  if (head[start.length] !== '"') return undefined;
  if (key === "attachment") return start.endsWith(`{"type":"${value}`) && value !== "model" ? "unused" : undefined;
  if (value === "user")
    return TOOL_RESULT.exec(head)?.index === start.length - '"type":"user'.length ? "toolResult" : undefined;
  return IGNORED_ROW_TYPES.has(value) ? "unused" : undefined;
}

/** A tool result without its output, if the row has only one time. */
function shortToolResult(bytes: Buffer): Fields | undefined {
  const head = headOf(bytes);
  const found = TOOL_RESULT.exec(head);
  const opening = head.slice(0, found ? found.index + found[0].length : 0);
  const timeAt = bytes.indexOf(TIMESTAMP_KEY);
  if (!opening.includes('"isSidechain":') || timeAt < 0 || bytes.includes(TIMESTAMP_KEY, timeAt + 1)) return undefined;
  const [stamp] = STAMP.exec(bytes.toString("latin1", Math.max(0, timeAt - 64), timeAt + 64)) ?? [];
  return stamp === undefined ? undefined : asFields(parseSmall(`${opening}}]}${stamp}}`));
}

/** Reads replies without their content. */
class ReplySkimmer {
  /** The rows of one response differ only in their content, their place in the chain and their time. */
  #last: { opening: string; beforeStamp: string; afterStamp: string; row: Fields; reply: Reply } | undefined;

  read(bytes: Buffer, head: string): { row: Fields; reply: Reply } | undefined {
    const contentAt = head.indexOf(',"content":[') + ',"content":['.length;
    const contentEnd = bytes.indexOf(CONTENT_END, contentAt);
    if (head[contentAt - 1] !== "[" || contentEnd < 0) return undefined;
    const openingAt = PARENT.exec(head)?.[0].length ?? 1;
    const opening = head.slice(openingAt, contentAt);
    const tail = bytes.toString("utf8", contentEnd);
    const stamp = STAMP.exec(tail);
    if (!stamp) return undefined;
    const [beforeStamp, afterStamp] = [tail.slice(0, stamp.index), tail.slice(stamp.index + stamp[0].length)];

    let last = this.#last;
    if (last?.beforeStamp !== beforeStamp || last.opening !== opening || last.afterStamp !== afterStamp) {
      const row = asFields(parseSmall(`{${bytes.toString("utf8", openingAt, contentAt)}${beforeStamp}${afterStamp}`));
      // If the cuts took more than the content and the row's own stamp, something is missing or left over here.
      const isWhole =
        row?.["type"] === "assistant" &&
        asFields(row["message"])?.["usage"] &&
        !("timestamp" in row || "attachment" in row);
      if (!isWhole) return undefined;
      last = this.#last = { opening, beforeStamp, afterStamp, row, reply: replyIn(row) };
    }
    last.reply.envelope.uuid = stamp[1];
    last.reply.envelope.timestamp = parseTime(stamp[2]);
    return last;
  }
}

export function decodeSkimming(records: RawRecord[], decoder: ClaudeDecoder, output: DecoderOutput): void {
  const replies = new ReplySkimmer();
  // A tool result only sets times and activity, which the next turn sets again. So it waits to see whether one comes.
  let toolResults: RawRecord[] = [];
  const decodeToolResults = () => {
    for (const record of toolResults) {
      output.moveTo(record);
      decoder.decode((record.bytes && shortToolResult(record.bytes)) ?? output.parse(record));
    }
  };

  for (const record of records) {
    const { bytes } = record;
    const head = bytes && endsAsRecord(bytes) ? headOf(bytes) : "";
    const kind = kindOf(head);
    if (kind === "toolResult") toolResults.push(record);
    if (kind === "toolResult" || kind === "unused") continue;

    const skimmed = bytes && kind === "reply" ? replies.read(bytes, head) : undefined;
    if (toolResults.length > 0 && (!skimmed || decoder.isOwn(skimmed.row))) {
      if (!skimmed || !decoder.isTurn(skimmed.reply)) decodeToolResults();
      toolResults = [];
    }
    output.moveTo(record);
    if (skimmed) decoder.decodeReply(skimmed.reply, skimmed.row);
    else decoder.decode(output.parse(record));
  }
  decodeToolResults();
}
