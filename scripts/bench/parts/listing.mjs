// `sessions --json` on a heavy user's history, beside ccusage.
import path from "node:path";
import { compare, listSessions, reportRatio, run } from "../measure.mjs";

export async function measure({ scratch, history, peer }) {
  const folders = ["--claude-dir", history(), "--state-dir", path.join(scratch, "state")];
  const { theirs, cold, warm, status } = await compare({
    theirs: () => peer(["claude", "session"], { CLAUDE_CONFIG_DIR: history() }),
    cold: () => listSessions(scratch, history(), { cold: true }),
    warm: () => listSessions(scratch, history(), { cold: false }),
    status: () => run(scratch, [process.execPath, "dist/cli.js", "status", "--json", ...folders]),
  });
  reportRatio("Cold listing, time", cold, theirs, "ms", 1);
  reportRatio("Cold listing, peak memory", cold, theirs, "mb", 0.5);
  reportRatio("Warm listing, time", warm, theirs, "ms", 0.25);
  reportRatio("`status` against a warm listing", status, warm, "ms", 1);
}
