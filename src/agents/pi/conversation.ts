// The text in Pi's entries, for the readers that ask for it.
import type { ConversationEvent, Injected } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { IMAGE, injectedIfText, SUMMARY, SYSTEM_PROMPT } from "../shared/injected";
import { subagentsIn } from "./subagents";
import { toolCall } from "./tools";

const SECTION_KINDS = new Map<string, Injected["kind"]>([
  ["project_context", "instructions"],
  ["skills", "skills"],
]);
/** `/skill:name` puts the skill's text before what the user typed. */
const SKILL = /^<skill name="([^"]+)"[^>]*>\n(.*?)\n<\/skill>(?:\n\n(.*))?$/s;
/** Pi's own words for a ChatGPT plan's limit. */
const PLAN_LIMIT = /^You have hit your .*usage limit/;

const imagesIn = (message: Fields, at: number | null): Injected[] =>
  asList(message["content"]).flatMap(({ type }) => (type === "image" ? { type: "injected", at, ...IMAGE } : []));

/** What the user typed. */
export function promptIn(message: Fields): string {
  const text = textIn(message["content"]);
  const [, skill, , request = ""] = SKILL.exec(text) ?? [];
  return skill === undefined ? text : `/skill:${skill} ${request}`.trim();
}

function replyIn(message: Fields, at: number | null): ConversationEvent[] {
  const events = asList(message["content"]).flatMap((block): ConversationEvent[] => {
    const text = asText(block["text"]);
    if (text) return [{ type: "replyText", at, text }];
    if (block["type"] !== "toolCall") return [];
    return [toolCall(at, asText(block["id"]) ?? "", asText(block["name"]) ?? "", block["arguments"])];
  });
  if (message["stopReason"] !== "error") return events;
  const text = asText(message["errorMessage"]) ?? null;
  return [
    ...events,
    { type: "failure", at, text, limit: PLAN_LIMIT.test(text ?? "") ? { resetsAt: null } : undefined },
  ];
}

/** After the first system message, each holds only what has changed. A removed part is emitted with no text. */
function systemPromptIn({ content, sections, toolsAdded, toolsRemoved }: Fields, at: number | null): Injected[] {
  const part = (kind: Injected["kind"], name: unknown, text: string): Injected[] =>
    text || kind === "system" || kind === "tools"
      ? [{ type: "injected", at, kind, name: asText(name) ?? null, text }]
      : [];
  return [
    ...injectedIfText(at, "system", SYSTEM_PROMPT, textIn(content)),
    ...Object.entries(asFields(sections) ?? {}).flatMap(([name, text]) =>
      part(SECTION_KINDS.get(name) ?? "system", name, asText(text) ?? ""),
    ),
    ...asList(toolsRemoved).flatMap((tool) => part("tools", tool["name"], "")),
    ...asList(toolsAdded).flatMap((tool) => part("tools", tool["name"], JSON.stringify(tool))),
  ];
}

/** The calls that a tool made itself, as a script does. Their outcomes are recorded, and their results are not. */
function nestedCallsIn(result: Fields, at: number | null): ConversationEvent[] {
  return asList(asFields(result["nestedCalls"])?.["calls"]).flatMap(({ id, name, status, error, ...rest }) => {
    const call = toolCall(at, asText(id) ?? "", asText(name) ?? "", rest["arguments"]);
    return [call, { type: "toolResult", at, callId: call.id, text: asText(error) ?? "", isError: status !== "ok" }];
  });
}

/** A command is the user's words, and its call keeps only the result. What `!!` prints is kept out of the context. */
function commandIn(message: Fields, callId: string, at: number | null): SessionEvent[] {
  const isHidden = message["excludeFromContext"] === true;
  const typed = `${isHidden ? "!!" : "!"}${asText(message["command"]) ?? ""}`;
  const text = isHidden ? "" : (asText(message["output"]) ?? "");
  return [
    { type: "prompt", at, text: typed, isAside: true },
    toolCall(at, callId, "!", {}),
    { type: "toolResult", at, callId, text, isError: Boolean(message["exitCode"] || message["cancelled"]) },
  ];
}

function messageEvents(message: Fields, entryId: string, at: number | null): SessionEvent[] {
  switch (message["role"]) {
    case "assistant":
      return replyIn(message, at);
    case "toolResult": {
      const [callId, text] = [asText(message["toolCallId"]) ?? "", textIn(message["content"])];
      const [isError, [subagentId]] = [message["isError"] === true, subagentsIn(message)];
      const diff = asText(asFields(message["details"])?.["patch"]);
      return [
        ...nestedCallsIn(message, at),
        { type: "toolResult", at, callId, text, isError, subagentId, recorded: diff ? [{ diff }] : undefined },
        ...imagesIn(message, at),
      ];
    }
    case "user": {
      const [, skill = null, text] = SKILL.exec(textIn(message["content"])) ?? [];
      const images = imagesIn(message, at);
      if (images.length > 0 && !promptIn(message))
        return [{ type: "prompt", at, text: "[Image]", isAside: true }, ...images];
      return [...injectedIfText(at, "skills", skill, text), ...images];
    }
    case "system":
      return systemPromptIn(message, at);
    case "bashExecution":
      return commandIn(message, entryId, at);
    case "branchSummary":
    case "compactionSummary":
      return injectedIfText(at, "summary", SUMMARY, message["summary"]);
    case "hookMessage":
    case "custom":
      return injectedIfText(at, "other", asText(message["customType"]) ?? null, textIn(message["content"]));
    default:
      return [];
  }
}

export function conversationIn(entry: Fields, at: number | null): SessionEvent[] {
  const id = asText(entry["id"]) ?? "";
  switch (entry["type"]) {
    case "message":
      return messageEvents(asFields(entry["message"]) ?? {}, id, at);
    case "custom_message":
      return messageEvents({ ...entry, role: "custom" }, id, at);
    case "compaction":
      return injectedIfText(at, "summary", SUMMARY, asText(entry["summary"]));
    case "branch_summary":
      return injectedIfText(at, "summary", "Summary of another branch", asText(entry["summary"]));
    default:
      return [];
  }
}
