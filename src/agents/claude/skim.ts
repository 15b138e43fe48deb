// The only shortcut around `JSON.parse`, which is nine tenths of a first scan. It recognises rows as Claude Code
// writes them; anything else goes to the plain parser. A property test holds the two to the same result.
import { parseTime } from "../../model/time";
import { iterations, type ReplyRow, ROW_TYPES, type UserRow } from "./records";

const HEAD_BYTES = 2048;
const MAX_REPLY_BYTES = 256 * 1024;
const MAX_LAYOUTS = 24;
const CLOSING_BRACE = 0x7d;

const STRING = String.raw`"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*)*"`;
const SCALAR = String.raw`${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null`;

/** Exactly the valid, unspaced JSON values up to a depth. */
function jsonValue(depth: number): string {
  if (depth === 0) return `(?:${SCALAR})`;
  const inner = jsonValue(depth - 1);
  return String.raw`(?:${SCALAR}|\{(?:${STRING}:${inner}(?:,(?=")|(?=\})))*\}|\[(?:${inner}(?:,(?!\])|(?=\])))*\])`;
}

const SCALARS = String.raw`(?:"\w+":(?:"[\w-]*"|true|false|null),)*?`;
const LEADING_SCALARS = String.raw`^\{${SCALARS}`;
const UNUSED_ROW = new RegExp(
  String.raw`${LEADING_SCALARS}(?:"type":"(?!(?:${ROW_TYPES.join("|")})")[\w-]+"|"attachment":\{"type":"(?!model")\w+")`,
);
/** Leaves out the text that may be a command's output, which starts with `<` or `#`. */
const USER_ROW = new RegExp(
  String.raw`${LEADING_SCALARS}"type":"user","message":\{"role":"user","content":(?:\[|"[^<#\\])`,
);

const TOOL_RESULT_HEAD = new RegExp(
  String.raw`${LEADING_SCALARS}"isSidechain":(true|false),${SCALARS}"type":"user","message":\{"role":"user","content":\[\{${SCALARS}"type":"tool_result"`,
);
const TIMESTAMP_AT_END = new RegExp(String.raw`,"timestamp":"([\w:.+-]*)"(?:,"\w+":(?:${SCALAR}))*\}$`);

/**
 * A reply in a known layout, as the plain parser would decode it; else what the line's first bytes prove about it.
 * A line that was cut short is left to the parser, which reports it.
 */
export function skim(line: Buffer): ReplyRow | "unused" | "user" | undefined {
  const head = line.toString("latin1", 0, HEAD_BYTES);
  const isShort = line.length <= HEAD_BYTES;
  const reply = isShort ? skimReply(head) : undefined;
  if (reply || line[line.length - 1] !== CLOSING_BRACE) return reply;
  if (USER_ROW.test(head)) return "user";
  if (UNUSED_ROW.test(head)) return "unused";
  return isShort || line.length > MAX_REPLY_BYTES ? undefined : skimReply(line.toString("latin1"));
}

/** All that the fold takes from a tool result, read from the two ends of what may be megabytes. */
export function skimToolResult(line: Buffer): UserRow | undefined {
  const [, isSidechain] = TOOL_RESULT_HEAD.exec(line.toString("latin1", 0, HEAD_BYTES)) ?? [];
  const [, time] = TIMESTAMP_AT_END.exec(line.toString("latin1", Math.max(0, line.length - HEAD_BYTES))) ?? [];
  if (isSidechain === undefined || time === undefined) return undefined;
  return {
    type: "user",
    isSidechain: isSidechain === "true",
    timestamp: parseTime(time),
    message: { content: [{ type: "tool_result" }] },
  };
}

const WORD = String.raw`(?:"([ !#-\[\]-~]*)"|null)`;
const COUNT = String.raw`(0|[1-9]\d{0,14})`;
/** Each path of a reply that `records.ts` decodes, and a pattern with one group that captures its value. */
const FIELDS = {
  type: '("assistant")',
  uuid: WORD,
  timestamp: WORD,
  isSidechain: "(true|false)",
  sessionId: WORD,
  cwd: `(${STRING})`,
  gitBranch: `(${STRING})`,
  version: WORD,
  entrypoint: WORD,
  requestId: WORD,
  requestedModel: WORD,
  promptCacheRequested: WORD,
  "message.id": WORD,
  "message.model": WORD,
  "message.stop_reason": WORD,
  "message.usage.input_tokens": COUNT,
  "message.usage.cache_creation_input_tokens": COUNT,
  "message.usage.cache_read_input_tokens": COUNT,
  "message.usage.output_tokens": COUNT,
  "message.usage.iterations": `(${jsonValue(3)})`,
  "message.usage.cache_creation.ephemeral_5m_input_tokens": COUNT,
  "message.usage.cache_creation.ephemeral_1h_input_tokens": COUNT,
};
type Field = keyof typeof FIELDS;
const PARENTS = ["", "message", "message.usage", "message.usage.cache_creation"];

/** One order of keys: a pattern that validates a whole line, and the group in which it captures each field. */
interface Layout {
  source: string;
  pattern: RegExp;
  group: Record<Field, number>;
}
const layouts: Layout[] = [];

/** Remembers the key order of a reply that the plain parser read, so that the next one like it can be skimmed. */
export function learnLayout(reply: object): void {
  if (layouts.length >= MAX_LAYOUTS) return;
  // A field that this layout lacks points past the last group.
  const group = Object.fromEntries(Object.keys(FIELDS).map((field) => [field, 99])) as Layout["group"];
  let groups = 0;
  const describe = (value: unknown, path: string): string => {
    if (Object.hasOwn(FIELDS, path)) {
      group[path as Field] = ++groups;
      return FIELDS[path as Field];
    }
    const isObject = typeof value === "object" && value !== null;
    if (!PARENTS.includes(path)) return jsonValue(path === "message.content" ? 4 : isObject ? 2 : 0);
    if (!isObject || !Object.keys(value).every((key) => /^[a-z]\w*$/i.test(key))) return "(?!)";
    const members = Object.entries(value).map(
      ([key, member]) => `"${key}":${describe(member, path ? `${path}.${key}` : key)}`,
    );
    return String.raw`\{${members.join(",")}\}`;
  };
  const source = String.raw`^${describe(reply, "")}\r?$`;
  if (!layouts.some((layout) => layout.source === source)) layouts.push({ source, pattern: new RegExp(source), group });
}

export function forgetLayouts(): void {
  layouts.length = 0;
}

/** `bytes` holds one character per byte. */
function skimReply(bytes: string): ReplyRow | undefined {
  for (const [index, layout] of layouts.entries()) {
    const match = layout.pattern.exec(bytes);
    if (!match) continue;
    if (index > 0) layouts.unshift(...layouts.splice(index, 1));
    return toReply(match, layout.group);
  }
  return undefined;
}

const parseBytes = (json: string): unknown => JSON.parse(Buffer.from(json, "latin1").toString());
const unquote = (json: string | undefined) =>
  json && (/[\\\x80-\xff]/.test(json) ? String(parseBytes(json)) : json.slice(1, -1));

function toReply(match: RegExpExecArray, group: Layout["group"]): ReplyRow {
  const listed = match[group["message.usage.iterations"]];
  return {
    type: "assistant",
    uuid: match[group.uuid],
    timestamp: parseTime(match[group.timestamp]),
    isSidechain: match[group.isSidechain] === "true",
    sessionId: match[group.sessionId],
    cwd: unquote(match[group.cwd]),
    gitBranch: unquote(match[group.gitBranch]),
    version: match[group.version],
    entrypoint: match[group.entrypoint],
    requestId: match[group.requestId],
    requestedModel: match[group.requestedModel],
    promptCacheRequested: match[group.promptCacheRequested],
    message: {
      id: match[group["message.id"]],
      model: match[group["message.model"]],
      stop_reason: match[group["message.stop_reason"]],
      usage: {
        input_tokens: Number(match[group["message.usage.input_tokens"]] ?? 0),
        cache_creation_input_tokens: Number(match[group["message.usage.cache_creation_input_tokens"]] ?? 0),
        cache_read_input_tokens: Number(match[group["message.usage.cache_read_input_tokens"]] ?? 0),
        output_tokens: Number(match[group["message.usage.output_tokens"]] ?? 0),
        iterations: listed && listed !== "[]" ? iterations.parse(parseBytes(listed)) : [],
        cache_creation: {
          ephemeral_5m_input_tokens: Number(
            match[group["message.usage.cache_creation.ephemeral_5m_input_tokens"]] ?? 0,
          ),
          ephemeral_1h_input_tokens: Number(
            match[group["message.usage.cache_creation.ephemeral_1h_input_tokens"]] ?? 0,
          ),
        },
      },
    },
  };
}
