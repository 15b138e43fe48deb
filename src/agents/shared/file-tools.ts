// The kinds of tool that read or change files. Each agent's `tools.ts` gives their names and arguments.
import type { Edit, FileUse } from "../../model/conversation";
import { asFields, asList, asText, type Fields } from "./fields";
import { usesInPatch } from "./patch";
import { checkoutsIn, usesInCommand } from "./shell";

/** What a call with this input asks to do to files. */
export interface FileTool {
  (input: unknown): FileUse[];
  /** See `ToolCall.checkouts`. */
  checkouts?(input: unknown): string[];
}

/** An argument's name, or each name that it has had. */
type Argument = string | string[];

const EVERYWHERE = ["replace_all", "replaceAll", "allow_multiple"];

const textAt = (input: unknown, argument: Argument) =>
  [argument]
    .flat()
    .map((name) => asText(asFields(input)?.[name]))
    .find((text) => text !== undefined);

function fileTool(action: FileUse["action"], file: Argument, editsIn: (input: Fields) => Edit[]): FileTool {
  return (input) => {
    const path = textAt(input, file);
    return path ? [{ path, action, edits: editsIn(asFields(input) ?? {}) }] : [];
  };
}

function editIn(input: Fields, before: Argument, after: Argument): Edit[] {
  const text = textAt(input, after);
  if (text === undefined) return [];
  const isEverywhere = EVERYWHERE.some((name) => input[name] === true) || Number(input["expected_replacements"]) > 1;
  return [{ before: textAt(input, before) ?? "", after: text, ...(isEverywhere && { isEverywhere }) }];
}

export const reads = (file: Argument): FileTool => fileTool("read", file, () => []);

export const writes = (file: Argument, content: Argument): FileTool =>
  fileTool("write", file, (input) => editIn(input, [], content));

/** The call holds one edit, or a list of them under `edits`. */
export const edits = (file: Argument, before: Argument, after: Argument): FileTool =>
  fileTool("edit", file, (input) => [input, ...asList(input["edits"])].flatMap((edit) => editIn(edit, before, after)));

/** The patch is the whole input, or this argument. */
export const patches =
  (patch: Argument): FileTool =>
  (input) =>
    usesInPatch(asText(input) ?? textAt(input, patch) ?? "");

export const runs = (command: string, workingFolder: Argument = []): FileTool =>
  Object.assign((input: unknown) => usesInCommand(asFields(input)?.[command], textAt(input, workingFolder)), {
    checkouts: (input: unknown) => checkoutsIn(asFields(input)?.[command], textAt(input, workingFolder)),
  });
