import { expect, it } from "vitest";
import { contributes } from "../../../package.json";
import { ringIcon } from "../../../src/ui/icons";
import { ringView } from "../../../src/ui/ring/model";
import { minutesAgo, NOW, session, snapshot, wants } from "../../support/sessions";

const ringOf = (sessions, focus = {}, status = {}) => ringView(snapshot(sessions, status), focus, NOW);
const STALE = { behindMs: 11 * 3_600_000 };

it.each([
  [{}, "$(context-ring-k) 50%", null],
  [{ activity: "waiting" }, "$(context-ring-k) 50% full · waiting", null],
  [{ tokens: 164_000, activity: null }, "$(context-ring-q) 82% full · ended", null],
  [{ activity: null, attention: wants("died") }, "$(context-ring-k) 50% full · died", null],
  [{ tokens: 140_000 }, "$(context-ring-o) 70%", null],
  [{ tokens: 147_000 }, "$(context-ring-p) 74%", "warning"],
  [{ tokens: 164_000 }, "$(context-ring-q) 82%", "error"],
  [{ tokens: 164_000, stale: STALE }, "$(context-ring-q) 82% stale 11h", null],
  [{ tokens: 164_000, source: "guess" }, "$(context-ring-q) ~82%", "error"],
  [{ tokens: 504_000, source: null }, "$(context-ring-none) 504k tokens", null],
  [{ tokens: null }, "$(context-ring-none)", null],
  [{ activity: "working", stalled: { quietMs: 35 * 60_000 } }, "$(context-ring-k) 50% full · stalled 35m", null],
])("a session %j reads %s", (options, text, pressure) => {
  expect(ringOf([session("a", options)])).toMatchObject({ text, pressure });
});

it("shows the pinned session, else the active terminal's, else this workspace's waiting, working or most recent", () => {
  const sessions = [
    session("elsewhere", { activity: "waiting", minutes: 0, inWorkspace: false }),
    session("waiting", { activity: "waiting", minutes: 9 }),
    session("working", { activity: "working", minutes: 8 }),
    session("recent", { minutes: 2 }),
    session("older", { minutes: 3 }),
  ];
  const shown = (...args) => /^Context Ring: (\w+)/.exec(ringOf(...args).spoken)[1];
  expect(shown(sessions, { pinnedKey: "older", activeTerminalKey: "recent" })).toBe("older");
  expect(shown(sessions, { pinnedKey: "gone", activeTerminalKey: "elsewhere" })).toBe("elsewhere");
  expect([0, 2, 3].map((from) => shown(sessions.slice(from)))).toEqual(["waiting", "working", "recent"]);
  expect(ringOf(sessions).text).toMatch(/ \+4\s+\$\(bell-dot\) 2 need you$/);
});

it("ranks waits (the longest first, dialogs last), failures, stalls, nearness to compaction, finishes, work and rest", () => {
  const ranked = [
    session("longWait", { activity: "waiting", minutes: 9 }),
    session("shortWait", { activity: "waiting", minutes: 2 }),
    session("dialog", { activity: "waiting", minutes: 20, attention: wants("dialog") }),
    session("failed", { attention: wants("failed") }),
    session("stalled", { activity: "working", stalled: { quietMs: 1 } }),
    session("nearlyFull", { tokens: 164_000, minutes: 30 }),
    session("finished", { attention: wants("finished") }),
    session("working", { activity: "working", minutes: 5 }),
    session("idle", { minutes: 0 }),
  ];
  const keys = ranked.map(({ key }) => key);
  expect(keys.map((_, from) => ringOf(ranked.slice(from).reverse()).key)).toEqual(keys);
});

it("stays on its session until another outranks it", () => {
  const full = session("full", { activity: "working", tokens: 120_000, minutes: 2 });
  const other = (activity) => session("other", { activity, tokens: 20_000, minutes: 0 });
  expect(ringOf([full, other("working")], { lastKey: "full" }).key).toBe("full");
  expect(ringOf([full, other("waiting")], { lastKey: "full" }).key).toBe("other");
});

it("says when it is starting, restarting, or has a problem", () => {
  expect(ringOf([], {}, { isStarting: true }).text).toBe("$(loading~spin)");
  expect(ringView({ ...snapshot([]), isRestarting: true }, {}, NOW).text).toContain("restarting");
  expect(ringOf([session("a")], {}, { problems: [{ affectsFigures: true }] }).text).toContain("$(warning)");
});

it("has the details in its tooltip, and no limit that has reset since it was sent", () => {
  const limit = (name, minutes) => ({
    name,
    usedPercent: 41,
    resetsAt: minutesAgo(minutes),
    reportedAt: minutesAgo(5),
  });
  const details = {
    cacheExpiresAt: minutesAgo(-4),
    cost: { usd: 1.5, reportedAt: minutesAgo(5) },
    limits: [limit("week", -120), limit("day", 1)],
  };
  const tooltip = ringOf([session("a", details), session("other", { minutes: 5 })]).tooltip.replaceAll("\\", "");
  for (const text of [
    "100,000 tokens",
    "200,000, from the model table",
    "in 67k tokens",
    "expires in 4m",
    "$1.50, reported 5m ago",
    "week limit",
    "data:image/svg",
    "|idle&emsp;|other&emsp;|app&emsp;|50%|",
  ]) {
    expect(tooltip).toContain(text);
  }
  expect(tooltip).not.toContain("day limit");
});

it("keeps a plan limit in sight while its newest report says that it is running out", () => {
  const at = (id, usedPercent, minutes, resetsIn = 60) => {
    const limit = { name: "5-hour", usedPercent, resetsAt: minutesAgo(-resetsIn), reportedAt: minutesAgo(minutes) };
    return session(id, { activity: null, inWorkspace: false, limits: [limit] });
  };
  expect(ringOf([at("new", 100, 1), at("old", 40, 9)]).text).toContain("Claude Code limit 100%");
  expect(ringOf([at("new", 3, 1), at("old", 100, 9)]).text).not.toContain("limit");
  expect(ringOf([at("reset", 100, 9, -1)]).text).not.toContain("limit");
});

it("has a glyph for every percent, and is empty or full only at the ends", () => {
  const icons = Array.from({ length: 101 }, (_, percent) => ringIcon({ percent }));
  expect([...new Set(icons), ringIcon({ percent: null })]).toEqual(Object.keys(contributes.icons));
  expect([icons[1] === icons[0], icons[99] === icons[100]]).toEqual([false, false]);
});
