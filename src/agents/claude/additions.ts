// The text that Claude Code adds to the context by itself, in attachments and in rows that pass for the user's.
import { mcpServerIn, toolsName } from "../../model/tool-names";
import { asFields, asList, asText, type Fields, textIn } from "../shared/fields";
import { type Addition, IMAGE, inWords, SUMMARY, SYSTEM_PROMPT, tagIn, toolsByServer } from "../shared/injected";
import { commandIn, shellCommandIn } from "./prompts";

/**
 * Some versions do not record an attachment's rendered text. By type of attachment, the field that holds most of it.
 */
const SENT_FIELD = new Map([
  ["skill_listing", "content"],
  ["agent_listing_delta", "addedLines"],
  ["deferred_tools_delta", "addedLines"],
  ["mcp_instructions_delta", "addedBlocks"],
  ["hook_additional_context", "content"],
  ["edited_text_file", "snippet"],
  ["selected_lines_in_ide", "content"],
  ["queued_command", "prompt"],
  ["file", "content"],
  ["diagnostics", "files"],
]);

const NAMES = new Map([
  ["agent_listing_delta", "List of subagents"],
  ["deferred_tools_delta", "Names of tools loaded on demand"],
  ["mcp_instructions_delta", "Instructions from MCP servers"],
  ["hook_additional_context", "Context from a hook"],
  ["remote_session_change", "Commit attribution"],
  ["file", "Attached file"],
  ["edited_text_file", "Changed file"],
  ["compact_file_reference", "File read before the compaction"],
  ["ide_opened_file", "File open in the editor"],
  ["ide_selection", "Selection in the editor"],
  ["system-reminder", "Reminder"],
  ["local-command-caveat", "Note on local commands"],
]);

const nameOf = (type: string) => NAMES.get(type) ?? inWords(type);

/** The strings in a value, however they are nested. */
const stringsIn = (value: unknown): string[] =>
  typeof value === "string" ? [value] : Object.values(asFields(value) ?? {}).flatMap(stringsIn);

const memoryFile = (file: Fields): Addition => ({
  kind: "instructions",
  name: asText(file["path"]) ?? "Memory file",
  text: asText(file["content"]) ?? "",
});

function snapshot({ systemPrompt, tools }: Fields): Addition[] {
  // `schema` is the definition as it was sent, with the name and the description again.
  const definitions = asList(tools).map((tool) => {
    const schema = asFields(tool["schema"]);
    return schema?.["input_schema"] ? schema : tool;
  });
  const text = stringsIn(systemPrompt).join("\n\n");
  return [{ kind: "system", name: SYSTEM_PROMPT, text }, ...toolsByServer(definitions)];
}

function toolLoadedOnDemand(definition: Fields): Addition {
  const tool = asText(definition["name"]) ?? "";
  const name = `${toolsName(mcpServerIn(tool))}: ${tool.split("__").at(-1)}`;
  return { kind: "tools", name, text: JSON.stringify(definition) };
}

export function additionsInAttachment(attachment: Fields, rendered: unknown): Addition[] {
  const type = asText(attachment["type"]) ?? "attachment";
  switch (type) {
    case "prompt_snapshot":
      return snapshot(attachment);
    case "deferred_tools_record":
      return asList(attachment["entries"]).map(toolLoadedOnDemand);
    case "instructions":
      return asList(attachment["files"]).map(memoryFile);
    case "nested_memory":
      return [memoryFile({ ...attachment, ...asFields(attachment["content"]) })];
    case "invoked_skills":
      return asList(attachment["skills"]).map(({ name, content }) => ({
        kind: "skills",
        name: asText(name) ?? "Skill",
        text: asText(content) ?? "",
      }));
  }
  const sent = asList(rendered).map(({ content }) => textIn(content));
  const text = (sent.length > 0 ? sent : stringsIn(attachment[SENT_FIELD.get(type) ?? ""])).join("\n");
  if (text === "") return [];
  if (type === "skill_listing") return [{ kind: "skills", name: "List of skills", text }];
  if (type === "queued_command") return [additionInText(text, null)];
  const subject = asText(attachment["displayPath"] ?? attachment["filename"] ?? attachment["hookName"]);
  return [{ kind: "other", name: subject ? `${nameOf(type)}: ${subject}` : nameOf(type), text }];
}

/** The slash command, `!command` or skill that this text begins, which names the rows after it. */
export const commandBegunBy = (text: string): string | undefined =>
  shellCommandIn(text) ?? commandIn(text)?.split(" ")[0];

/** Classifies text that the user did not type. `command` is the slash command that came just before it. */
export function additionInText(text: string, command: string | null): Addition {
  const other = (name: string): Addition => ({ kind: "other", name, text });
  const head = text.slice(0, 2000);
  if (head.includes("<task-notification>"))
    return other(`Background task: ${tagIn(head, "summary") ?? tagIn(head, "task-id") ?? "result"}`);
  const [, tag] = /^\s*<([\w-]+)>/.exec(head) ?? [];
  if (tag && /^(bash|local-command)-std/.test(tag)) return other(`Output of ${command ?? "a command"}`);
  if (tag && /^(bash-input|command-)/.test(tag)) return other(command ?? "Command");
  if (tag && NAMES.has(tag)) return other(nameOf(tag));
  if (head.startsWith("[Request interrupted")) return other("Interruption");
  if (head.startsWith("Caveat: ")) return other(nameOf("local-command-caveat"));
  const [, skill] = /^Base directory for this skill: .*?([^\\/\n]+)$/m.exec(head) ?? [];
  const name = command ?? skill;
  return name ? { kind: "skills", name, text } : other(head.trimStart().split("\n")[0] || "Reminder");
}

export const summaryOf = (text: string): Addition => ({ kind: "summary", name: SUMMARY, text });

/** The blocks whose size their text does not show: images, documents, and tool names that the API expands. */
export function unsizedIn(blocks: Fields[]): Addition[] {
  const types = blocks.flatMap((block) => [block, ...asList(block["content"])]).map(({ type }) => type);
  if (types.includes("tool_reference")) return [{ kind: "other", name: "Tools loaded on demand", text: "" }];
  return types.includes("image") || types.includes("document") ? [IMAGE] : [];
}
