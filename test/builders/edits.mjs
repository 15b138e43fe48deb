// Changes a file on the disk, and records that in a session as its agent would.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { structuredPatch } from "diff";
import { write } from "./files.mjs";

const textOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : null);
const plain = (text) => text?.replaceAll("\r\n", "\n") ?? null;
const hunksOf = (before, after, context) => structuredPatch("", "", before, after, "", "", { context }).hunks;

/** One call of Claude Code, and its result. */
export function claudeCall(session, name, input, { details, isError = false } = {}) {
  const id = `toolu_${randomUUID()}`;
  const call = session.replyRow(9000, { tool: [name, input] });
  call.message.content[0].id = id;
  const result = [{ tool_use_id: id, type: "tool_result", content: isError ? "No" : "ok", is_error: isError }];
  return session.append(call, session.userRow(result, { toolUseResult: details }));
}

/** `records` is "whole", "patch" as for a large file, or "nothing" as in some subagents. */
export function claudeEdit(session, file, oldString, newString, { records = "whole", replaceAll = false } = {}) {
  const onDisk = textOf(file);
  const before = plain(onDisk);
  const after = before[replaceAll ? "replaceAll" : "replace"](oldString, () => newString);
  write(file, onDisk.includes("\r\n") ? after.replaceAll("\n", "\r\n") : after);
  const forDisplay = (text) => text.replace(/^\t+/gm, (tabs) => "  ".repeat(tabs.length));
  const details = records !== "nothing" && {
    filePath: file,
    oldString,
    newString,
    originalFile: records === "whole" ? before : null,
    structuredPatch: hunksOf(forDisplay(before), forDisplay(after), 3),
  };
  const input = { file_path: file, old_string: oldString, new_string: newString, replace_all: replaceAll };
  return claudeCall(session, "Edit", input, { details: details || undefined });
}

export function claudeWrite(session, file, content) {
  // It takes an empty file for none.
  const originalFile = plain(textOf(file)) || null;
  write(file, content);
  const details = { type: originalFile === null ? "create" : "update", content, structuredPatch: [], originalFile };
  return claudeCall(session, "Write", { file_path: file, content }, { details });
}

/** A null text deletes the file. */
export function codexPatch(thread, file, text, movedTo) {
  const before = textOf(file);
  const hunks = before === null || text === null ? [] : hunksOf(before, text, 1);
  const diff = hunks
    .map((hunk) =>
      [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines, ""].join("\n"),
    )
    .join("");
  const [change, asked] =
    text === null
      ? [{ type: "delete", content: before }, `Delete File: ${file}\n`]
      : before === null
        ? [{ type: "add", content: text }, `Add File: ${file}\n${text.replace(/^(?=.*\n)/gm, "+")}`]
        : [
            { type: "update", unified_diff: diff, move_path: movedTo ?? null },
            `Update File: ${file}\n${movedTo ? `*** Move to: ${movedTo}\n` : ""}${diff.replace(/^@@.*/gm, "@@")}`,
          ];
  if (text === null || movedTo) fs.rmSync(file);
  if (text !== null) write(movedTo ?? file, text);
  const call_id = `call_${randomUUID()}`;
  return thread
    .customCall("apply_patch", `*** Begin Patch\n*** ${asked}*** End Patch`, call_id)
    .completed("FileChange", { id: call_id, status: "completed", changes: { [file]: change } })
    .record("response_item", { type: "custom_tool_call_output", call_id, output: "Success." });
}

export const codexEdit = (thread, file, before, after) =>
  codexPatch(
    thread,
    file,
    textOf(file).replace(before, () => after),
  );

/** A repository with these files in a commit of an hour ago. Its `git` takes the time of a commit from `at`. */
export function repository(folder, files) {
  const git = (args, { at = Date.now(), input } = {}) => {
    const date = `${Math.floor(at / 1000)} +0000`;
    const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1", GIT_COMMITTER_DATE: date };
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...args.split(" ")], {
      cwd: folder,
      env,
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  };
  for (const [name, text] of Object.entries(files)) write(path.join(folder, name), text);
  for (const args of ["init -qb main", "add .", "commit -qm Begin"]) git(args, { at: Date.now() - 3_600_000 });
  return { folder, git, file: (name) => path.join(folder, name) };
}

export const numberedLines = (count, indentation = "") =>
  Array.from({ length: count }, (_, index) => `${indentation}line ${index + 1}.\n`).join("");
