import { expect, it } from "vitest";
import { Round } from "../../../src/ui/navigation/round";
import { session } from "../../support/sessions";

it("takes a new, more urgent need next, and starts over once all have been visited", () => {
  const [a, b, c] = ["a", "b", "c"].map((id) => session(id, { activity: "waiting" }));
  const round = new Round();
  const visits = [[b, c], ...Array(3).fill([a, b, c]), []].map((needing) => round.next(needing)?.key);
  expect(visits).toEqual(["b", "a", "c", "a", undefined]);
});
