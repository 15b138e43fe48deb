// `sessions --json` on a heavy user's history, beside ccusage.
import { compare, listSessions, reportRatio } from "../measure.mjs";

export async function measure({ scratch, history, peer }) {
  const { theirs, cold, warm } = await compare({
    theirs: () => peer(["claude", "session"], { CLAUDE_CONFIG_DIR: history() }),
    cold: () => listSessions(scratch, history(), { cold: true }),
    warm: () => listSessions(scratch, history(), { cold: false }),
  });
  reportRatio("Cold listing, time", cold, theirs, "ms", 1);
  reportRatio("Cold listing, peak memory", cold, theirs, "mb", 0.5);
  reportRatio("Warm listing, time", warm, theirs, "ms", 0.25);
}
