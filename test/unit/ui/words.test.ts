import { expect, it } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../src/model/time";
import { rescanSummary, timeLeft } from "../../../src/model/words";
import { sessionTooltip, sparkline } from "../../../src/ui/describe";
import { minutesAgo, NOW, session } from "../../support/sessions";

it.each([
  [SECOND, "1m"],
  [59 * MINUTE + SECOND, "1h"],
  [2 * HOUR, "2h"],
  [2 * DAY + SECOND, "2d 1h"],
  [3 * DAY - MINUTE, "3d"],
])("rounds a wait of %i ms up, to %s", (ms, text) => expect(timeLeft(ms)).toBe(text));

it("never says that a limit resets sooner than it does", () => {
  const limits = [{ name: "5h", usedPercent: 100, resetsAt: minutesAgo(-118.5), reportedAt: minutesAgo(1) }];
  expect(sessionTooltip(session("a", { limits }), NOW)).toContain("resets in 1h 59m");
});

it("scales the sparkline to the window, not to its own peak", () => {
  const svg = atob(/base64,(.*)\)/.exec(sparkline([0, 20_000], 200_000))[1]);
  expect(svg).toContain('<polyline points="0.0,20.0 160.0,18.1"');
});

it("does not call a rebuild done when another process held the lock", () => {
  const result = { outcome: "locked", roots: [{ root: "/h", outcome: "locked" }] };
  expect(rescanSummary(result, NOW, "rebuild")).toContain("not fully rebuilt");
});
