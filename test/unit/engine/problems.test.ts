// Whose fault an error is, and when its problem clears.
import fs from "node:fs";
import path from "node:path";
import { expect, it, vi } from "vitest";
import { ClaudeHome } from "../../../src/agents/claude/home";
import { MINUTE } from "../../../src/model/time";
import { failure } from "../../../src/system/errors";
import { scratchFolder, World } from "../../support/world";

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

it("calls a bug our fault, keeps its stack, and clears it when the work next succeeds", async () => {
  const world = new World();
  const session = world.claude().turn(9000);
  const watch = await world.watch();
  const read = vi.spyOn(ClaudeHome.prototype, "read").mockImplementation(async () => undefined.facts);
  session.turn(20_000);
  await watch.rescan("force");
  expect(watch.status().problems).toMatchObject([
    {
      code: "internal",
      fix: expect.stringContaining("a fault in Context Ring"),
      affectsFigures: true,
      stack: expect.stringContaining("problems.test.ts"),
    },
  ]);

  read.mockRestore();
  await watch.recheck();
  expect([watch.status().problems, watch.session(session).turns]).toEqual([[], 2]);
});

it.each([
  ["a missing folder", "failed", () => fs.writeFileSync(path.join(scratchFolder(), "gone", "file"), "")],
  ["bytes that are no text", "failed", () => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.of(0xff))],
  ["a wrong argument to Node", "internal", () => fs.readFileSync(undefined)],
  ["a read past a buffer's end", "internal", () => Buffer.alloc(1).readUInt32LE(0)],
])("gives %s the code %s", (_, code, work) => {
  const problem = failure("Saving", "file", thrownBy(work));
  expect([problem.code, "stack" in problem]).toEqual([code, code === "internal"]);
});

it("shows an error that belongs to no step for ten minutes after it last happened", async () => {
  const watch = await new World().watch();
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  watch.onError(new TypeError("x is not a function"));
  const codesAfter = async (minutes) => {
    now.mockReturnValue(minutes * MINUTE);
    await watch.recheck();
    return watch.status().problems.map(({ code }) => code);
  };
  expect([await codesAfter(9), await codesAfter(11)]).toEqual([["internal"], []]);
});
