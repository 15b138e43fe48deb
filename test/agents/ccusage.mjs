// The peer whose usage figures ours are compared with.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const CCUSAGE_VERSION = "20.0.24";

/** Its totals over all of an agent's files. It runs the native program, which its install script would make executable. */
export function ccusageTotals(agent, env) {
  const program = path.join(process.env.AGENTS_DIR, `node_modules/@ccusage/ccusage-linux-${process.arch}/bin/ccusage`);
  fs.chmodSync(program, 0o755);
  return JSON.parse(execFileSync(program, [agent, "daily", "--json", "--offline"], { env, encoding: "utf8" })).totals;
}
