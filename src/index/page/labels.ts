// Short names for events, which are kept for as long as a page is open.
import { KIND_TITLES } from "../../model/breakdown";
import type { Injected, ToolCall } from "../../model/conversation";
import { label, oneLine } from "../../model/text";

const MAX_PATH_LENGTH = 1000;
const IS_PATH = /^\S*[\\/]/;

/** A slice of a string keeps the whole of it in memory, and a copy does not. */
export const copyOf = (text: string): string => Buffer.from(text).toString();

export function keptLabel(text: string | null): string | null {
  const short = label(text);
  return short && copyOf(short);
}

export function describeCall({ name, target, files }: ToolCall) {
  // A label is cut at its end, which is where a path has its name.
  const file =
    files?.length === 1 && files[0]?.path === target ? copyOf(oneLine(target.slice(-MAX_PATH_LENGTH))) : null;
  return { name: keptLabel(name) ?? "Tool", target: file ?? keptLabel(target), isFile: file !== null };
}

export function describeInjected({ kind, name, text }: Injected) {
  const title = kind === "other" ? "Added" : KIND_TITLES[kind];
  const target = keptLabel(name ?? (kind === "other" ? text : null));
  return {
    name: title,
    target: kind === "summary" || target === title ? null : target,
    isFile: kind === "instructions" && IS_PATH.test(name ?? ""),
  };
}

export const inputSizeOf = ({ input }: ToolCall): number => JSON.stringify(input)?.length ?? 0;
