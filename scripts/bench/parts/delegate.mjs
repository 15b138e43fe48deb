import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { write } from "../../../test/builders/files.mjs";
import { median, report } from "../measure.mjs";

/** What the status line bridge adds to a command, from runs with and without it in turn. */
function addedMs(scratch) {
  const env = { PATH: process.env.PATH, HOME: scratch };
  const file = write(path.join(scratch, "bridged", "settings.json"), {
    statusLine: { type: "command", command: "cat" },
  });
  const folders = ["--claude-dir", path.dirname(file), "--state-dir", path.join(scratch, "bridged-state")];
  execFileSync(process.execPath, ["dist/cli.js", "statusline", "install", ...folders], { env });
  const bridged = JSON.parse(fs.readFileSync(file, "utf8")).statusLine.command;
  const input = JSON.stringify({ session_id: "0a886e93-d1d1-40f2-a4ee-2b08b0408fc3", rest: "x".repeat(1500) });
  const time = (command) => {
    const startedAt = performance.now();
    execFileSync("/bin/sh", ["-c", command], { env, input });
    return performance.now() - startedAt;
  };
  return median(Array.from({ length: 100 }, () => time(bridged) - time("cat")));
}

export const measure = ({ scratch }) => report("Added by the status line bridge", addedMs(scratch), " ms", 15);
