// What the decoders share to report the context that an agent adds by itself.

import type { Injected } from "../../model/conversation";
import { mcpServerIn, toolsName } from "../../model/tool-names";
import { asText, type Fields } from "./fields";

/** With no text, it stands for something whose size the transcript does not show, such as an image. */
export type Addition = Pick<Injected, "kind" | "text" | "path"> & { name: string };

export const SYSTEM_PROMPT = "System prompt";
export const SUMMARY = "Summary of the earlier conversation";
export const IMAGE: Addition = { kind: "other", name: "Image", text: "" };

export const injected = (addition: Addition, at: number | null): Injected => ({ type: "injected", at, ...addition });

/** No event if the record holds no text. */
export function injectedIfText(at: number | null, kind: Injected["kind"], name: unknown, content: unknown): Injected[] {
  const text = asText(content);
  return text ? [{ type: "injected", at, kind, name: asText(name) ?? null, text }] : [];
}

/** `task_reminder` becomes "Task reminder". */
export function inWords(identifier: string): string {
  const words = identifier.replace(/[_-]+/g, " ").trim();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const tagIn = (text: string, name: string): string | undefined =>
  new RegExp(`<${name}>(.*?)</${name}>`, "s").exec(text)?.[1]?.trim();

/** Tool definitions, as one addition for each MCP server and one for the agent's own. */
export function toolsByServer(definitions: Fields[]): Addition[] {
  const groups = new Map<string, Addition>();
  for (const definition of definitions) {
    const name = toolsName(mcpServerIn(asText(definition["name"]) ?? ""));
    const group = groups.get(name) ?? { kind: "tools", name, text: "" };
    group.text += `${JSON.stringify(definition)}\n`;
    groups.set(name, group);
  }
  return [...groups.values()];
}

/** Agents record their system prompt and tools again and again. `lengths` remembers them, so that only a change counts. */
export function recordIfChanged(lengths: Record<string, number>, { kind, name, text }: Addition): boolean {
  if (kind !== "system" && kind !== "tools") return true;
  const isSame = lengths[name] === text.length;
  lengths[name] = text.length;
  return !isSame;
}
