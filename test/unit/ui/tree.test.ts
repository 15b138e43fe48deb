import { expect, it } from "vitest";
import { outlineOf } from "../../../src/ui/tree/outline";
import { NOW, session, settings, snapshot } from "../../support/sessions";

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
  const { rows, waiting } = outline(sessions);
  expect(shapeOf(rows)).toEqual([
    "waiting",
    "idle",
    { app: ["ours"] },
    { shop: ["theirs"] },
    { Older: [{ app: ["ancient"] }] },
  ]);
  expect(waiting).toBe(1);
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

it("pages a long list without losing a session", () => {
  const [project] = outline(Array.from({ length: 250 }, (_, index) => ended(`s${index}`, 1))).rows;
  expect(project.children()).toHaveLength(101);
  expect(JSON.stringify(shapeOf([project])).match(/"s\d+"/g)).toHaveLength(250);
});

it.each([
  [{ stale: { behindMs: 11 * 3_600_000 }, tokens: 165_000 }, "stale", /^83%\sstale 11h/],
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
