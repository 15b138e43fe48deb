import { expect, it } from "vitest";
import { outlineOf } from "../../../src/ui/tree/outline";
import { keysOfRow } from "../../../src/ui/tree/row-ids";
import { minutesAgo, NOW, session, settings, snapshot, wants } from "../../support/sessions";

const outline = (sessions, status?) => outlineOf(snapshot(sessions, status), { pinnedKey: undefined, now: NOW });
const shapeOf = (rows) => rows.map((row) => (row.children ? { [row.label]: shapeOf(row.children()) } : row.id));
const textOf = ({ label, description = "" }) => `${label} ${description}`.replace(/\s/g, " ").trim();
const ended = (id, days, overrides = {}) => session(id, { activity: null, minutes: days * 24 * 60, ...overrides });
const ELSEWHERE = { project: "/p/shop", inWorkspace: false };

it("puts live sessions first, then recent ones by project with this workspace on top, then older ones", () => {
  const sessions = [
    ended("ancient", 30),
    ended("theirs", 1, ELSEWHERE),
    ended("ours", 3),
    session("idle"),
    session("waiting", { activity: "waiting", ...ELSEWHERE }),
  ];
  const { rows, needingUser } = outline(sessions);
  expect(shapeOf(rows)).toEqual([
    "heading Waiting for you",
    "waiting",
    "want\twaiting",
    "where\twaiting",
    "heading Idle",
    "idle",
    "where\tidle",
    "heading Earlier",
    { app: ["ours"] },
    { shop: ["theirs"] },
    { Older: [{ app: ["ancient"] }] },
  ]);
  expect(needingUser).toBe(1);
  expect(shapeOf(outline(sessions, { settings: { ...settings, "tree.workspaceOnly": true } }).rows)).toEqual([
    "heading Idle",
    "idle",
    "where\tidle",
    "heading Earlier",
    { app: ["ours"] },
    { Older: [{ app: ["ancient"] }] },
  ]);
});

it("keeps working sessions in place as they take turns", () => {
  const order = (first, second) =>
    shapeOf(
      outline([
        session("a", { activity: "working", minutes: first }),
        session("b", { activity: "working", minutes: second }),
      ]).rows,
    );
  expect(order(1, 2)).toEqual(order(2, 1));
});

it("puts whatever needs the user on top with its reason, live or not, and only a wait is loud", () => {
  const { rows, needingUser } = outline([
    session("Busy", { activity: "working" }),
    ended("Report", 0, { attention: wants("finished", "Two tests now fail.") }),
    ended("Audit", 0, { attention: wants("failed", "Credit balance is too low") }),
    session("Cleanup", { activity: "waiting", live: false, liveness: "unknown" }),
  ]);
  expect(rows.map(textOf)).toEqual([
    "WAITING FOR YOU 1",
    "50% Cleanup",
    "Approve: rm -rf build",
    "may still be waiting",
    "app · Claude Code · 1m ago · liveness unknown",
    "STOPPED 1",
    "50% Audit",
    "Credit balance is too low",
    "app · Claude Code · ended · 1m ago",
    "FINISHED 1",
    "50% Report",
    "Two tests now fail.",
    "app · Claude Code · ended · 1m ago",
    "WORKING 1",
    "50% Busy",
    "app · Claude Code",
  ]);
  expect(rows.filter(({ isLoud }) => isLoud).map(textOf)).toEqual(["Approve: rm -rf build"]);
  expect(needingUser).toBe(3);
});

it("folds many jobs of one folder into one row, and keeps a failed one apart from those that finished", () => {
  const job = (id, kind) => ended(id, 0, { surface: "job", attention: wants(kind, id) });
  const { rows } = outline([job("a", "finished"), job("b", "finished"), job("c", "finished"), job("d", "failed")]);
  expect(rows.map(textOf).slice(1)).toEqual([
    "50% d",
    "d",
    expect.any(String),
    "FINISHED 3",
    "3 jobs in app Claude Code",
    "a",
  ]);
  expect(shapeOf(rows.at(-1).children())).toEqual(expect.arrayContaining(["a", "b", "c"]));
  expect(keysOfRow(rows.findLast(({ traits }) => traits === "unseen").id)).toEqual(["a", "b", "c"]);
});

it("offers Resume all below the sessions that died together", () => {
  const resume = { program: "claude", args: [], env: {} };
  const cutOff = (id, attention) => ended(id, 0, { attention, resume, cutOffAt: minutesAgo(5) });
  const { rows } = outline([cutOff("a", wants("died")), cutOff("b", null)]);
  expect(rows.map(textOf).slice(4, 6)).toEqual(["Resume all 2 were cut off together", "EARLIER"]);
});

it("tells projects of one name apart, and a worktree by its branch", () => {
  const { rows } = outline([
    session("a", { project: "/home/acme/api" }),
    session("b", { project: "/home/oss/api" }),
    session("c", { project: "/home/shop", inWorktree: true, branch: "fix-cart" }),
  ]);
  expect(rows.filter(({ id }) => id.startsWith("where")).map(({ description }) => description.split(" · ")[0])).toEqual(
    ["acme/api", "oss/api", "shop (fix-cart)"],
  );
});

it("gives a history row no alarm colour", () => {
  const [project] = outline([ended("a", 1, { tokens: 165_000 })]).rows;
  expect(project.children()[0].color).toBe("disabledForeground");
});

it("pages a long list without losing a session", () => {
  const [project] = outline(Array.from({ length: 250 }, (_, index) => ended(`s${index}`, 1))).rows;
  expect(project.children()).toHaveLength(101);
  expect(JSON.stringify(shapeOf([project])).match(/"s\d+"/g)).toHaveLength(250);
});

it.each([
  [{ stale: { behindMs: 11 * 3_600_000 }, tokens: 165_000 }, "stale", /83% stale 11h/],
  [{ liveness: "unknown", source: null }, "unknown", /liveness unknown/],
])("marks %j in words, by decoration and for a screen reader, and gives it no colour", (options, marker, words) => {
  const { rows } = outline([session("a", options)]);
  expect(rows.map(textOf).join()).toMatch(words);
  expect(rows[1]).toMatchObject({
    marker,
    color: undefined,

    spoken: expect.stringContaining(marker),
  });
});

it("shows the problems that affect figures unasked", () => {
  const problem = (message, affectsFigures) => ({ path: "/x", message, fix: "Mend it.", affectsFigures });
  const [first] = outline([session("a")], {
    problems: [problem("Unreadable.", true), problem("Harmless.", false)],
  }).rows;
  expect(first.children().map(({ label }) => label)).toEqual(["Unreadable."]);
});

it("says how many transcripts are not read yet, and offers a rescan, rather than finding no sessions", () => {
  expect(outline([], { unread: 302 })).toMatchObject({
    message: undefined,
    rows: [{ label: "302 not read yet", description: "Rescan", command: "contextRing._rescanNow" }],
  });
});
