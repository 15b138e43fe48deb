import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readEntry } from "../../../src/index/entry";
import { LineSplitter } from "../../../src/transcripts/lines";
import { claudeLine, damagedLine } from "../../support/arbitraries";
import { NEVER_STOPPED, World } from "../../support/world";

const piecesOf = (bytes, cuts) => {
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
};
const cuts = fc.array(fc.nat(), { maxLength: 8 });

async function expectAppendsToEqualOneRead(world, agentId, file, bytes, at) {
  const transcripts = world.transcripts(agentId);
  const read = (previous?) => readEntry(transcripts, { unit: file, previous, rebuildNumber: 0 }, NEVER_STOPPED);
  fs.writeFileSync(file, "");
  let entry;
  for (const piece of piecesOf(bytes, at)) {
    fs.appendFileSync(file, piece);
    // Through JSON, as between two runs.
    entry = JSON.parse(JSON.stringify(await read(entry)));
  }
  const whole = await read();
  expect([entry.facts, entry.bookmark.cursor]).toEqual([whole.facts, whole.bookmark.cursor]);
}

describe("any split of a file into appends gives the same result as one read", () => {
  it("for Claude Code", async () => {
    const world = new World();
    const { file } = world.claude().raw("");
    const lines = fc.array(fc.oneof({ weight: 5, arbitrary: claudeLine }, damagedLine), { maxLength: 15, size: "max" });
    await fc.assert(
      fc.asyncProperty(
        lines,
        fc.constantFrom("\n", "\r\n"),
        fc.boolean(),
        cuts,
        (texts, newline, endsInNewline, at) => {
          const bytes = Buffer.from(texts.join(newline) + (endsInNewline ? newline : ""));
          return expectAppendsToEqualOneRead(world, "claude", file, bytes, at);
        },
      ),
    );
  });

  it("for Codex and Gemini CLI", async () => {
    const world = new World();
    const thread = world
      .codex()
      .turn(9000, "é")
      .prompt("Go")
      .call("exec")
      .output()
      .count(20_000)
      .count()
      .record("compacted", {})
      .turn(5000);
    const chat = world
      .gemini()
      .turn(9000, "é")
      .again({ toolCalls: [{ name: "ls" }] })
      .prompt("<state_snapshot>")
      .turn(5000);
    chat.append({ $rewindTo: chat.last.id });
    for (const [agent, { file }] of Object.entries({ codex: thread, gemini: chat })) {
      const bytes = fs.readFileSync(file);
      await fc.assert(fc.asyncProperty(cuts, (at) => expectAppendsToEqualOneRead(world, agent, file, bytes, at)));
    }
  });

  it("when a record that looked whole turns out to be the start of a damaged line", async () => {
    const world = new World();
    const session = world.claude().raw("");
    const [first, second] = [9000, 20_000].map((tokens) => JSON.stringify(session.replyRow(tokens)));
    await expectAppendsToEqualOneRead(world, "claude", session.file, Buffer.from(`${first}${second}\n`), [
      first.length,
    ]);
  });
});

it("the line splitter cuts any chunks into the same lines, and drops only those past the limit", () => {
  fc.assert(
    fc.property(fc.uint8Array({ min: 8, max: 16, maxLength: 200, size: "max" }), cuts, (array, at) => {
      const bytes = Buffer.from(array);
      const splitter = new LineSplitter(1, 0, 12);
      const lines = [...piecesOf(bytes, at).flatMap((piece) => splitter.push(piece)), splitter.rest()];
      const expected = bytes.toString().split("\n");
      expect(lines.map((record) => record.bytes && String(record.bytes))).toEqual(
        expected.map((line) => (line.length > 12 ? null : line)),
      );
      expect(lines.map(({ line, offset }) => [line, offset])).toEqual(
        expected.map((_, index) => [index + 1, expected.slice(0, index).join("").length + index]),
      );
    }),
  );
});
