import { expect, it } from "vitest";
import { outlineOf } from "../../../src/ui/tree/outline";
import { NOW, session, settings, snapshot, wants } from "../../support/sessions";

const outline = (sessions, status?) => outlineOf(snapshot(sessions, status), { pinnedKey: undefined, now: NOW });
const shapeOf = (rows) => rows.map((row) => (row.children ? { [row.label]: shapeOf(row.children()) } : row.id));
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
    "waiting",
    "waiting detail",
    "idle",
    { app: ["ours"] },
    { shop: ["theirs"] },
    { Older: [{ app: ["ancient"] }] },
  ]);
  expect(needingUser).toBe(1);
  expect(shapeOf(outline(sessions, { settings: { ...settings, "tree.workspaceOnly": true } }).rows)).toEqual([
    "idle",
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

it("puts the state before the title, and what is wanted on a line of its own", () => {
  const title = "Add rate limiting to the public API and document the new headers";
  const { rows, needingUser } = outline([
    session("a", { title, activity: "waiting" }),
    session("b", { title, attention: wants("failed", "Credit balance is too low") }),
    session("c", { title, attention: wants("finished", "All green.") }),
  ]);
  expect(rows.map(({ label, description }) => label.split(" · ")[0] || description)).toEqual([
    "50% waiting",
    expect.stringContaining("rm -rf build"),
    "50% failed",
    expect.stringContaining("Credit balance is too low"),
    "50% finished",
    expect.stringContaining("All green."),
  ]);
  expect(needingUser).toBe(3);
});

it("tells projects of one name apart, and a worktree by its branch", () => {
  const { rows } = outline([
    session("a", { project: "/home/acme/api" }),
    session("b", { project: "/home/oss/api" }),
    session("c", { project: "/home/shop", inWorktree: true, branch: "fix-cart" }),
  ]);
  expect(rows.map(({ description }) => description.split(" · ")[0])).toEqual([
    "acme/api",
    "oss/api",
    "shop (fix-cart)",
  ]);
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
  [{ stale: { behindMs: 11 * 3_600_000 }, tokens: 165_000 }, "stale", /^83% idle stale 11h/],
  [{ liveness: "unknown", source: null }, "unknown", /liveness unknown/],
])("marks %j in words, by decoration and for a screen reader, and gives it no colour", (options, marker, words) => {
  const [row] = outline([session("a", options)]).rows;
  expect(`${row.label} ${row.description}`).toMatch(words);
  expect(row).toMatchObject({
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
