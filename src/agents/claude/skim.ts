// Text is nine tenths of a transcript, and the figures need none of it. These three shortcuts recognise rows as Claude
// Code writes them, and leave anything else to the plain parser. A property test holds the two to the same facts.
import { endsAsRecord, headOf, parseWithout } from "../../sources/skim";
import type { RawRecord } from "../../sources/source";
import type { DecoderOutput } from "../agent";
import { asFields, type Fields } from "../fields";
import { type ClaudeDecoder, USED_ROW_TYPES } from "./decoder";
import { replyIn } from "./records";

/** Matches the simple fields that open a row, and captures the first that tells its kind. */
const ROW_START = /^\{(?:"\w+":(?:"[\w-]*"|true|false|null),)*?"(type|attachment|message)":\{?(?:"type":)?"?([\w-]*)/;
const TOOL_RESULT =
  /^"type":"user","message":\{"role":"user","content":\[\{(?:"tool_use_id":"[\w-]*",)?"type":"tool_result"/;
const CONTENT = { start: ',"content":[', end: Buffer.from('],"stop_reason":') };

function kindOf(head: string): "unused" | "toolResult" | "reply" | undefined {
  const [start = "", key, value = ""] = ROW_START.exec(head) ?? [];
  if (key === "message") return "reply";
  // A value that ends in anything but a quote has an escape in it, or was cut off.
  if (head[start.length] !== '"') return undefined;
  if (key === "attachment") return start.endsWith(`{"type":"${value}`) && value !== "model" ? "unused" : undefined;
  if (!USED_ROW_TYPES.includes(value)) return "unused";
  return TOOL_RESULT.test(head.slice(start.length - '"type":"user'.length)) ? "toolResult" : undefined;
}

/** Shortcut 2: a reply is parsed without its content. */
function replyWithoutContent(bytes: Buffer, head: string): Fields | undefined {
  const contentAt = head.indexOf(CONTENT.start);
  const from = contentAt + CONTENT.start.length;
  const row = contentAt < 0 ? undefined : asFields(parseWithout(bytes, from, bytes.indexOf(CONTENT.end, from)));
  // Had the cut taken more than the content, the usage that follows it would be missing.
  return row?.["type"] === "assistant" && asFields(row["message"])?.["usage"] && !("attachment" in row)
    ? row
    : undefined;
}

export function decodeSkimming(records: RawRecord[], decoder: ClaudeDecoder, output: DecoderOutput): void {
  // Shortcut 3: a tool result only sets times and activity, which the next turn sets again. It waits to see if one comes.
  const toolResults: RawRecord[] = [];
  const decodeToolResults = () => {
    for (const record of toolResults.splice(0)) decoder.decode(output.parse(record));
  };

  for (const record of records) {
    const { bytes } = record;
    const head = bytes && endsAsRecord(bytes) ? headOf(bytes) : "";
    const kind = kindOf(head);
    // Shortcut 1: most kinds of row are never looked at.
    if (kind === "unused") continue;
    if (kind === "toolResult") {
      toolResults.push(record);
      continue;
    }
    const row = bytes && kind === "reply" ? replyWithoutContent(bytes, head) : undefined;
    const reply = row && decoder.isOwn(row) ? replyIn(row) : undefined;
    if (reply && decoder.isTurn(reply)) toolResults.length = 0;
    else decodeToolResults();
    output.moveTo(record);
    if (row && reply) decoder.decodeReply(reply, row);
    else decoder.decode(row ?? output.parse(record));
  }
  decodeToolResults();
}
