import fc from "fast-check";
import widthOf from "string-width";
import { expect, it, vi } from "vitest";
import { fitLine, tableText, wrapLine } from "../../src/cli/layout";
import { SESSION_COLUMNS } from "../../src/cli/table";

// In dist/ that name is a bundle of its own.
vi.mock("../../src/cli/text-width.js", () => vi.importActual("../../src/cli/text-width.ts"));

const unit = fc.constantFrom("a", " ", "語", "ｱ", "e\u0301", "👍", "👩‍👩‍👧", "🇯🇵", "한");
const text = fc.string({ unit, maxLength: 80, size: "max" });

it("a line that is cut or wrapped is never wider than asked, and wrapping loses nothing", () => {
  fc.assert(
    fc.property(text, fc.integer({ min: 4, max: 60 }), (line, width) => {
      const wrapped = wrapLine(line, width);
      for (const shown of [fitLine(line, width), fitLine(line, width, "start"), ...wrapped])
        expect(widthOf(shown)).toBeLessThanOrEqual(width);
      expect(wrapped.join("").replaceAll(" ", "").normalize()).toBe(line.replaceAll(" ", "").normalize());
    }),
  );
});

it("a table of sessions fits from 58 columns on, and keeps the fill, state, id, host and title", () => {
  fc.assert(
    fc.property(text, text, fc.integer({ min: 58, max: 200 }), (project, title, width) => {
      const figures = ["~100%", "999k/1M", "likely in 10k", "finished", "just now", "opencode"];
      const cells = [...figures, "019a2b3c-4d5e", "build-server.example", project, `Fix ${title}`];
      const lines = tableText(SESSION_COLUMNS, [{ cells, note: title }], width).split("\n");
      expect(Math.max(...lines.map((line) => widthOf(line)))).toBeLessThanOrEqual(width);
      expect(lines[1]).toMatch(/^~100% .* finished .*019a2b3c-4d5e +build-s.* Fix/);
    }),
  );
});
