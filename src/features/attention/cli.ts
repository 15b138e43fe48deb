import { findSessionById } from "../../cli/find-session";
import { type CommonOptions, UsageError } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { FeatureCommands } from "../../cli/program";
import type { Engine } from "../../engine/engine";
import { hasUnseen, needsUser } from "../../model/relevance";
import { plural } from "../../model/text";
import { Attention } from "./attention";

async function inbox(engine: Engine, { json }: CommonOptions): Promise<number> {
  const sessions = (await engine.list("recent", { reviews: true })).filter(needsUser);
  if (json) printJson({ schema: SCHEMA, sessions, problems: engine.problems(), unread: engine.unread });
  else {
    const { sessionTable } = await import("../../cli/table");
    print(sessions.length > 0 ? sessionTable(sessions, Date.now()) : "Nothing needs you.");
    warn(engine.problems());
  }
  return 0;
}

async function seen(
  engine: Engine,
  { json, all, args: ids }: CommonOptions & { all?: boolean; args: string[] },
): Promise<number> {
  if (all ? ids.length > 0 : ids.length === 0)
    throw new UsageError("give either the ids of sessions, or --all. `context-ring inbox` lists the ids.");
  const listed = await engine.list(all ? "recent" : "fresh", { reviews: true });
  if (!json) warn(engine.problems());
  const sessions = [...new Set(all ? listed : ids.map((id) => findSessionById(listed, id)))].filter(hasUnseen);
  await engine.feature(Attention).markSeen(sessions);
  if (json) printJson({ schema: SCHEMA, keys: sessions.map(({ key }) => key), problems: engine.problems() });
  else print(sessions.length > 0 ? `Marked ${plural(sessions.length, "session")} as seen.` : "Nothing to mark.");
  return 0;
}

export const attentionCommands: FeatureCommands = (define) => {
  define("inbox", "list what needs you, live or not, the most urgent first", inbox).examples({
    inbox: "waits, failures and finishes that you have not seen",
  });
  define("seen", "mark sessions as seen, in every window; a wait is dismissed", seen)
    .argument("[id...]", "a session's key or id, or the start of one")
    .option("--all", "everything in the inbox")
    .examples({ "seen 3f2a": "one session", "seen --all": "empty the inbox" });
};
