import path from "node:path";
import { formatPatch } from "diff";
import { hunksBetween } from "./passages";
import type { FileChange } from "./types";

/** As `git diff` prints it in the working tree whose top is given. */
export function patchOf({ path: file, before, after, isExecutable }: FileChange, top: string): string {
  const name = path.relative(top, file).split(path.sep).join("/");
  const hunks = hunksBetween(before ?? "", after ?? "").map((hunk) => {
    const countWithout = (sign: string) => hunk.lines.filter(([first]) => first !== sign && first !== "\\").length;
    return { ...hunk, oldLines: countWithout("+"), newLines: countWithout("-") };
  });
  return formatPatch({
    isGit: true,
    isCreate: before === null,
    isDelete: after === null,
    ...(isExecutable && (before === null || after === null) && { oldMode: "100755", newMode: "100755" }),
    oldFileName: before === null ? "/dev/null" : `a/${name}`,
    newFileName: after === null ? "/dev/null" : `b/${name}`,
    oldHeader: undefined,
    newHeader: undefined,
    hunks,
  });
}
