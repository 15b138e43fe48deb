// Short names for events, which are kept for as long as a page is open.

import type { Injected, ToolCall } from "../../model/conversation";
import { label, oneLine } from "../../model/text";
import { KIND_TITLES } from "./types";

const MAX_PATH_LENGTH = 1000;
const IS_PATH = /^\S*[\\/]/;

/** A slice of a string keeps the whole of it in memory, and a copy does not. */
export const copyOf = (text: string): string => Buffer.from(text).toString();

export function keptLabel(text: string | null): string | null {
  const short = label(text);
  return short && copyOf(short);
}

/** Unlike a label, it is cut at its beginning: a file's name is at the end. */
export const keptPath = (path: string): string =>
  copyOf(oneLine(path.length > MAX_PATH_LENGTH ? `…${path.slice(1 - MAX_PATH_LENGTH)}` : path));

export function describeCall({ name, target, files }: ToolCall) {
  const file = files?.length === 1 && files[0]?.path === target ? keptPath(target) : null;
  return { name: keptLabel(name) ?? "Tool", target: file ?? keptLabel(target), isFile: file !== null };
}

/** The memory file that it is, if it is one. */
export const pathOfInjected = ({ kind, name }: Injected): string | undefined =>
  kind === "instructions" && name !== null && IS_PATH.test(name) ? keptPath(name) : undefined;

export function describeInjected(event: Injected) {
  const { kind, name, text } = event;
  const title = kind === "other" ? "Added" : KIND_TITLES[kind];
  const path = pathOfInjected(event);
  const target = path ?? keptLabel(name ?? (kind === "other" ? text : null));
  return { name: title, target: kind === "summary" || target === title ? null : target, isFile: path !== undefined };
}
