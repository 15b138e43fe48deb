// How a call ended. Its output has no flag for that, so the sources are the output's wording, and the separate record
// that Codex writes when a command, patch or MCP call has run or been declined.
import querystring from "node:querystring";
import type { FileUse, RecordedChange } from "../../model/conversation";
import { asFields, asText, type Fields } from "../shared/fields";
import { usesInPatch } from "../shared/patch";
import { usesInCommand } from "../shared/shell";

const HEADER = /^(?:Command:|Chunk ID:|Exit code:|Wall time|Script ).*?(?=\nOutput:|$)/s;
const FAILED_HEADER = /^(?:(?:Exit code:|Process exited with code) (?!0$)|Script (?:failed|terminated)|aborted)/m;
const FAILED_JSON = /"metadata":\{"exit_code":(?!0\b)[^{}]*\}\}$/;
/** A call that never ran has only Codex's reason as its output, such as "patch rejected by user". */
const REASON =
  /^[\w ]{0,40}?\b(?:failed|rejected|aborted|denied|cancell?ed|unsupported|unavailable|unable to|invalid|err(?:or)?)(?:[: ]|$)/i;

export function saysItFailed(output: string): boolean {
  const [header] = HEADER.exec(output) ?? [];
  return header === undefined ? REASON.test(output) || FAILED_JSON.test(output) : FAILED_HEADER.test(header);
}

export interface Run {
  /** The id of the call, or one of its own if a script made the call. */
  id: string;
  hasFailed: boolean;
  /** The command or the changed paths. */
  subjects: string[];
  /** The files that it read or changed. Empty if it failed. */
  files: FileUse[];
  recorded: RecordedChange[];
}

function changeIn([path, recorded]: [string, unknown]): RecordedChange {
  const { type, content, unified_diff: diff } = asFields(recorded) ?? {};
  return { path, before: type === "add" ? null : asText(content), diff: asText(diff) };
}

function usesInChange([path, recorded]: [string, unknown]): FileUse[] {
  const { type, content, unified_diff: diff, move_path: movedTo } = asFields(recorded) ?? {};
  const text = asText(content) ?? "";
  if (type === "add") return [{ path, action: "write", edits: [{ before: "", after: text }] }];
  if (type === "delete") return [{ path, action: "delete", edits: [] }];
  const move = asText(movedTo) ? `*** Move to: ${movedTo}\n` : "";
  return usesInPatch(`*** Begin Patch\n*** Update File: ${path}\n${move}${asText(diff) ?? ""}*** End Patch`);
}

/** Newer versions give a folder as a URL. */
const folderIn = (cwd: string) =>
  cwd.startsWith("file://") ? querystring.unescape(cwd.replace(/^file:\/\/(\/(?=[a-z]:))?/i, "")) : cwd;

/** From a completed item, or from the `…_end` event that older versions write in its place. */
export function runIn(record: Fields): Run {
  const { status, success, exit_code: exitCode, command, cwd } = record;
  const result = asFields(record["result"]);
  const hasFailed =
    status === "failed" ||
    status === "declined" ||
    success === false ||
    (typeof exitCode === "number" && exitCode !== 0) ||
    result?.["Err"] !== undefined ||
    asFields(result?.["Ok"])?.["isError"] === true;
  const changes = Object.entries(asFields(record["changes"]) ?? {});
  const workdir = folderIn(asText(cwd) ?? "");
  return {
    id: asText(record["call_id"] ?? record["id"]) ?? "",
    hasFailed,
    subjects: [asText([command].flat().at(-1)) ?? [], changes.map(([path]) => path)].flat(),
    files: hasFailed ? [] : [...changes.flatMap(usesInChange), ...usesInCommand(command, workdir)],
    recorded: hasFailed ? [] : changes.map(changeIn),
  };
}
