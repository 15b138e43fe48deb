import { expect, it } from "vitest";
import { claimDelayMs, noticesFor } from "../../../src/features/attention/notices";
import { minutesAgo, NOW, session, settings, wants } from "../../support/sessions";

const TEN_MINUTES = 600_000;
const notices = (before, after, overrides = {}) =>
  noticesFor(before && session("a", before), session("a", after), {
    settings,
    startedAt: NOW - TEN_MINUTES,
    workingSince: null,
    now: NOW,
    ...overrides,
  });

const [WORKING, WAITING] = [{ activity: "working" }, { activity: "waiting" }];
const planAt = (usedPercent) => ({
  limits: [{ name: "5-hour", usedPercent, resetsAt: minutesAgo(-60), reportedAt: minutesAgo(1) }],
});
const DIED_LATE = { activity: null, attention: wants("died", "make", 20) };
const STALLED = { ...WORKING, minutes: 35, stalled: { quietMs: 2_100_000 } };

it.each([
  ["a wait begins", WORKING, WAITING, ["notify.waiting"]],
  ["a wait goes on", WAITING, { ...WAITING, tokens: 101_000 }, []],
  ["a wait began before start-up", undefined, { ...WAITING, minutes: 11 }, []],
  ["the user opens a dialog", {}, { ...WAITING, attention: wants("dialog") }, []],
  ["one wait follows another", { ...WAITING, minutes: 2 }, WAITING, ["notify.waiting"]],
  ["a turn fails", WORKING, { attention: wants("failed") }, ["notify.failed"]],
  ["a job fails and ends", WORKING, { activity: null, attention: wants("failed") }, ["notify.failed"]],
  ["it dies in a call from before start-up", WORKING, DIED_LATE, ["notify.failed"]],
  ["it died before start-up", undefined, DIED_LATE, []],
  ["a limit is hit", WORKING, { attention: wants("limit") }, ["notify.limit"]],
  ["approval is only probable", WORKING, { ...WORKING, activityDetail: "probably awaiting approval" }, []],
  ["a plan window passes 90%", planAt(89), planAt(91), ["notify.planUsage"]],
  ["a plan window fills further", planAt(91), planAt(95), []],
  ["compaction comes close", {}, { tokens: 150_000 }, ["notify.compaction"]],
  ["compaction comes closer", { tokens: 150_000 }, { tokens: 165_000 }, []],
  [
    "its turn is read before its process is found",
    { tokens: 150_000, live: false },
    { tokens: 150_000 },
    ["notify.compaction"],
  ],
  ["compaction was close before start-up", undefined, { tokens: 150_000, minutes: 11 }, []],
  ["a guessed window seems full", {}, { tokens: 165_000, source: "guess" }, ["notify.compaction"]],
  ["a stall is first seen", undefined, STALLED, ["notify.stalled"]],
  ["a stall goes on", STALLED, STALLED, []],
])("when %s", (_, before, after, expected) => {
  expect(notices(before, after).map(({ setting }) => setting)).toEqual(expected);
});

it("a guessed window's notice is worded as likely", () => {
  const [notice] = notices({}, { tokens: 165_000, source: "guess" });
  expect(notice.textFor(session("a", { tokens: 165_000, source: "guess" }))).toMatch(
    /is at ~83%, likely 2k tokens from auto-compaction/,
  );
});

it("a long turn's end is noticed only if that is asked for", () => {
  const long = { workingSince: NOW - TEN_MINUTES };
  const asked = { settings: { ...settings, "notify.finished": true } };
  expect(notices(WORKING, {}, long)).toEqual([]);
  expect(notices(WORKING, {}, { ...asked, workingSince: NOW - 120_000 })).toEqual([]);
  const [{ textFor }] = notices(WORKING, {}, { ...asked, ...long });
  expect(textFor(session("a", { attention: wants("finished", "All green.") }))).toBe(
    "Claude Code “a” finished after 9m. All green.",
  );
});

it("a wait's notice says what is wanted until it is answered, and its episode holds none of that text", () => {
  const [{ textFor, episode }] = notices(WORKING, WAITING);
  expect(textFor(session("a", WAITING))).toMatch(/is waiting for you\. .*rm -rf build/);
  expect(textFor(session("a", WORKING))).toBeUndefined();
  expect(episode).not.toContain("build");
});

it.each([
  ["notify.failed", { attention: wants("failed") }],
  ["notify.limit", { attention: wants("limit") }],
  ["notify.planUsage", planAt(91)],
])("%s is a switch of its own", (setting, after) => {
  expect(notices(WORKING, after, { settings: { ...settings, [setting]: false } })).toEqual([]);
});

it.each([
  [{ attention: wants("failed") }],
  [{ tokens: 150_000 }],
  [planAt(91)],
  [STALLED],
  [{ unverified: { forMs: 1 } }],
])("the notice of %j ends with its cause", (cause) => {
  const [{ textFor }] = notices({}, cause);
  expect([textFor(session("a", cause)), textFor(session("a"))]).toEqual([expect.any(String), undefined]);
});

it("a compaction or progress starts a new episode, and one cause of lost sight is one episode for all its sessions", () => {
  const episode = (after) => notices({}, after)[0].episode;
  expect(episode({ tokens: 150_000 })).toBe(episode({ tokens: 160_000, minutes: 0 }));
  expect(episode({ tokens: 150_000 })).not.toBe(episode({ tokens: 150_000, compactions: 1 }));
  expect(episode(STALLED)).not.toBe(episode({ ...STALLED, lastActivityAt: "after a subagent's turn" }));
  const lost = { unverified: { forMs: 1 }, livenessReason: "The pointer folder cannot be read." };
  expect(episode({ ...lost, key: "one" })).toBe(episode({ ...lost, key: "two" }));
});

it("goes to the focused window, else the one with the terminal, else one with the workspace", () => {
  const delays = [{ isFocused: true }, { hasTerminal: true }, { hasWorkspace: true }, {}].map(claimDelayMs);
  expect([...new Set(delays)].sort((a, b) => a - b)).toEqual(delays);
});
