// Sessions as the UI receives them.
import { composeSession } from "../../src/model/compose";
import { contextOf } from "../../src/model/context";
import { blankFacts } from "../../src/model/facts";
import { parseSettings } from "../../src/model/settings";

export const NOW = Date.parse("2026-03-04T12:00:00Z");
export const { settings } = parseSettings({});
export const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

export function session(id, { tokens = 100_000, source = "model", activity = "idle", minutes = 1, ...overrides } = {}) {
  const at = NOW - minutes * 60_000;
  const facts = {
    ...blankFacts({ id }),
    firstPrompt: id,
    cwd: "/p/app",
    tokens,
    turns: 3,
    history: [1, 2],
    lastTurnAt: at,
    lastRecordAt: at,
  };
  const context = contextOf(facts, source && { tokens: 200_000, source, compactsAt: 167_000 });
  const presence = activity
    ? { liveness: "alive", activity: { state: activity, detail: null }, changedAt: at }
    : { liveness: "dead" };
  const identity = { key: id, id, agent: "claude", agentName: "Claude Code", home: "/h" };
  const composed = composeSession(
    identity,
    { transcript: "/t.jsonl", facts, context, presence },
    { lag: undefined, subagents: [], settings, now: NOW },
  );
  const attention = activity === "waiting" ? wants("approval", "rm -rf build", minutes) : null;
  return { ...composed, attention, project: "/p/app", inWorktree: false, inWorkspace: true, ...overrides };
}

export const wants = (kind, text = null, minutes = 1) => ({ kind, text, since: minutesAgo(minutes), until: null });

export const snapshot = (sessions, status = {}) => ({
  sessions: new Map(sessions.map((entry) => [entry.key, entry])),
  status: { settings, triedFolders: [], problems: [], isStarting: false, scan: null, unread: 0, ...status },
  isRestarting: false,
  hasWorkspace: true,
});
