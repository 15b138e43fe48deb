import fs from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { hunksBetween } from "../../../src/features/changes/passages";
import { readChanges } from "../../../src/features/changes/read";
import { claudeEdit, codexEdit } from "../../builders/edits.mjs";
import { ORIGINAL, scene } from "./scene";

const edit = fc.record({
  author: fc.nat(2),
  place: fc.nat(100),
  added: fc.nat(2),
  records: fc.constantFrom("whole", "patch", "nothing"),
});

const linesOf = (text) => text.split("\n").slice(0, -1);

it("gives each session its own change, or says that it is not exact", async () => {
  const verdicts = { exact: 0, inexact: 0 };
  const property = fc.asyncProperty(
    fc.array(edit, { minLength: 2, maxLength: 12 }),
    fc.boolean(),
    async (edits, isGone) => {
      const { world, claude, codex, app } = scene();
      const sessions = [claude(), claude(), codex()];
      // Every line is unique, so each session's net change is a set of lines.
      const own = sessions.map(() => new Set());
      for (const [index, { author, place, added, records }] of edits.entries()) {
        const lines = linesOf(fs.readFileSync(app, "utf8"));
        const old = lines[place % lines.length];
        const fresh = Array.from({ length: added }, (_, nth) => `edit ${index} part ${nth}.`);
        (author === 2 ? codexEdit : claudeEdit)(
          sessions[author],
          app,
          `${old}\n`,
          fresh.map((line) => `${line}\n`).join(""),
          { records },
        );
        if (!own[author].delete(`+${old}`)) own[author].add(`-${old}`);
        for (const line of fresh) own[author].add(`+${line}`);
      }
      if (isGone) fs.rmSync(app);

      const engine = world.engine();
      const listed = await engine.list("unsaved");
      for (const [author, { id }] of sessions.entries()) {
        const [change = { before: ORIGINAL, after: ORIGINAL, doubt: null }] = await readChanges(
          engine,
          listed.find((session) => session.id === id),
        );
        verdicts[change.doubt ? "inexact" : "exact"]++;
        if (change.doubt) continue;
        const shown = hunksBetween(change.before, change.after).flatMap(({ lines }) =>
          lines.filter((line) => line[0] !== " "),
        );
        expect(shown.sort()).toEqual([...own[author]].sort());
      }
    },
  );
  await fc.assert(property, { seed: 21, numRuns: 40 * Number(process.env.SOAK ?? 1) });
  expect(verdicts.exact).toBeGreaterThan(verdicts.inexact);
});
