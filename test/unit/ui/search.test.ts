import { expect, it } from "vitest";
import { searchSessions } from "../../../src/ui/navigation/search";
import { session } from "../../support/sessions";

const titlesFor = async (sessions, query) =>
  (await searchSessions(sessions, query, 100)).best.map(({ title }) => title);

it("puts an old title match before any number of newer folder matches, and counts them all", async () => {
  const chores = Array.from({ length: 1200 }, (_, index) => session(`Chore ${index}`, { cwd: "/p/acme-api" }));
  const old = session("Document the API pagination", { activity: null, minutes: 9000 });
  const { best, total } = await searchSessions([...chores, old], "api", 100);
  expect([best[0].title, best.length, total]).toEqual([old.title, 100, 1201]);
});

it.each([
  ["ended", ["Résumé"]],
  ["resume", ["Résumé"]],
  ["RE\u0301SUME\u0301", ["Résumé"]],
  ["stalled", ["Audit (c++)"]],
  ["working  (C++", ["Audit (c++)"]],
  ["live", ["Audit (c++)"]],
  ["ended audit", []],
  ["", ["Audit (c++)", "Résumé"]],
])("finds %j", async (query, titles) => {
  const sessions = [
    session("Résumé", { activity: null, cwd: "/p/delivery" }),
    session("Audit (c++)", { activity: "working", stalled: { quietMs: 1 } }),
  ];
  expect(await titlesFor(sessions, query)).toEqual(titles);
});
