// The text in Claude Code's rows, for the readers that ask for it.
import type { ConversationEvent, RecordedChange } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { fromEpochSeconds, SECOND } from "../../model/time";
import { asCount, asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { splitCall, splitResult } from "./dialogs";
import { ASKING_TOOLS, SUBAGENT_TOOLS, toolCall } from "./tools";

const FILLERS = ["No response requested.", "(no content)"];

/** Tools that run on the API's side have their call and their result inside the reply. */
const CALL_BLOCKS: unknown[] = ["tool_use", "server_tool_use", "mcp_tool_use"];

export const blocksIn = (content: unknown): Fields[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : asList(content);

export const blocksOf = (row: Fields): Fields[] => blocksIn(asFields(row["message"])?.["content"]);

function callIn(block: Fields, at: number | null): ConversationEvent[] {
  const name = asText(block["name"]) ?? "";
  const { said, input } = splitCall(name, block["input"]);
  const call = toolCall(at, asText(block["id"]) ?? "", name, block["input"]);
  return [
    ...(said ? [{ type: "replyText", at, text: said } as const] : []),
    { ...call, input, asks: ASKING_TOOLS.get(name), runsSubagent: SUBAGENT_TOOLS.includes(name) },
  ];
}

function serverResultIn({ tool_use_id: id, content, is_error }: Fields, at: number | null): ConversationEvent {
  const { type, error_code, text } = asFields(content) ?? {};
  const found = asList(content).flatMap(({ title, url }) => (url ? `${title} ${url}` : []));
  return {
    type: "toolResult",
    at,
    callId: asText(id) ?? "",
    text: asText(error_code ?? text) ?? (textIn(content) || found.join("\n")),
    isError: is_error === true || asText(type)?.endsWith("_error") === true,
  };
}

export function replyContent(row: Fields, at: number | null): ConversationEvent[] {
  return blocksOf(row).flatMap((block): ConversationEvent[] => {
    const text = asText(block["text"]);
    if (block["type"] === "text" && text) return [{ type: "replyText", at, text }];
    if (CALL_BLOCKS.includes(block["type"])) return callIn(block, at);
    return asText(block["type"])?.endsWith("_tool_result") ? [serverResultIn(block, at)] : [];
  });
}

function changeIn(details: Fields): RecordedChange[] | undefined {
  const { type, originalFile, oldString, newString, content, structuredPatch } = details;
  if (structuredPatch === undefined) return undefined;
  const hunks = asList(structuredPatch).map(({ oldStart, newStart, lines }) =>
    [`@@ -${oldStart} +${newStart} @@`, lines].flat().join("\n"),
  );
  // Its patch is for display, and has spaces in place of tabs.
  const hasTabs = [originalFile, oldString, newString, content].some((text) => asText(text)?.includes("\t"));
  const isNew = type === "create" || (oldString === "" && !originalFile);
  return [{ before: isNew ? null : asText(originalFile) || undefined, diff: hasTabs ? undefined : hunks.join("\n") }];
}

/** The results in a `user` row, each followed by what the user said in it. */
export function toolResults(row: Fields, at: number | null): SessionEvent[] {
  const details = asFields(row["toolUseResult"]);
  return blocksOf(row)
    .filter(({ type }) => type === "tool_result")
    .flatMap((block): SessionEvent[] => {
      const isError = block["is_error"] === true;
      const { typed, text } = splitResult(textIn(block["content"]), isError, details);
      const result: SessionEvent = {
        type: "toolResult",
        at,
        callId: asText(block["tool_use_id"]) ?? "",
        text,
        isError,
        recorded: details && changeIn(details),
        subagentId: asText(details?.["agentId"]),
        wakesAt: fromEpochSeconds(asCount(details?.["scheduledFor"]) / SECOND) ?? undefined,
      };
      return typed ? [result, { type: "prompt", at, text: typed, isAside: true }] : [result];
    });
}

/** A reply that Claude Code makes up itself: an error, a filler, or as much as was said before the user pressed Esc. */
export function syntheticContent(row: Fields, at: number | null): ConversationEvent[] {
  const text = textIn(blocksOf(row)) || null;
  if (row["isApiErrorMessage"] !== true)
    return text && !FILLERS.includes(text) ? [{ type: "replyText", at, text }] : [];
  const resetsAt = fromEpochSeconds(asFields(row["quotaLimits"])?.["resetsAt"]);
  // Versions before `apiError` say so only in the message, which is the agent's own and no model's prose.
  const isLimit =
    row["apiError"] === "usage_limit_reached" || /^(You.ve hit your .*limit|Claude AI usage limit)/.test(text ?? "");
  return [{ type: "failure", at, text, limit: isLimit ? { resetsAt } : undefined }];
}
