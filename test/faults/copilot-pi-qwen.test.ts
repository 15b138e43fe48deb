import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readEntry } from "../../src/index/entry";
import { summarise } from "../../src/index/summary";
import { blankFacts } from "../../src/model/facts";
import { changeCopilotStore } from "../builders/copilot.mjs";
import { jsonLines, write } from "../builders/files.mjs";
import { literal } from "../builders/opencode.mjs";
import { cleanRead, SOAK } from "../support/faults";
import { olderCopilot, richSessions } from "../support/sample-sessions";
import { CONVERSATION, NEVER_STOPPED, snapshotOf } from "../support/world";

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(-1, 1e308, 2 ** 53 - 1, "", "__proto__", "constructor", "\0", "9999-99-99T", undefined),
);
const membersOf = (value) =>
  Object(value) === value ? Object.keys(value).flatMap((key) => [[value, key], ...membersOf(value[key])]) : [];
const recordsIn = (text) => text.match(/.+/g).map((line) => JSON.parse(line));
const isCount = (value) => Number.isInteger(value ?? 0) && (value ?? 0) >= 0;

describe.each(["copilot", "pi", "qwen"])("a transcript of %s", (agent) => {
  function setUp() {
    const { world, [agent]: session } = richSessions();
    const read = (previous?) =>
      readEntry(world.transcripts(agent), { unit: session.file, previous, rebuildNumber: 0 }, NEVER_STOPPED);
    const listed = async () => (await world.list({}, "unsaved")).sessions.find(({ id }) => id === session.id);
    return { world, session, read, listed, text: fs.readFileSync(session.file, "utf8") };
  }

  it("gives the same entry however it is split into appends", async () => {
    const { session, read, text } = setUp();
    const bytes = Buffer.from(text);
    const whole = await read();
    await fc.assert(
      fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 8 }), async (cuts) => {
        write(session.file, "");
        let entry;
        for (const end of [...cuts.sort((a, b) => a - b), bytes.length]) {
          session.raw(bytes.subarray(fs.statSync(session.file).size, end));
          entry = JSON.parse(JSON.stringify(await read(entry)));
        }
        expect([entry.facts, entry.bookmark.parserState]).toEqual([whole.facts, whole.bookmark.parserState]);
      }),
    );
  });

  it("gives the same facts to a reader of text, and keeps no text in its state", async () => {
    const { world, session, read } = setUp();
    const transcripts = world.transcripts(agent);
    const facts = blankFacts(transcripts.identify(session.file));
    const options = { ...NEVER_STOPPED, needs: "text" };
    const { parserState } = await transcripts.follow(session.file, options, () => (event) => summarise(facts, event));
    expect(facts).toEqual((await read()).facts);
    expect(parserState).not.toMatch(/Café|So far|Done|brief|Which/);
  });

  it("can be read from any point near its end", async () => {
    const { world, session, text } = setUp();
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1500, max: text.length }), async (lastBytes) => {
        const events = await world.events(agent, session.file, ["activity", "replyText", "damaged"], { lastBytes });
        expect(events.findLast(({ type }) => type === "activity").activity.state).toBe("idle");
        expect(events.findLast(({ type }) => type !== "activity").text).toMatch(/^Done/);
        expect(events.filter(({ type }) => type === "damaged")).toEqual([]);
      }),
    );
  });

  it("survives any value in any field", async () => {
    const { world, session, text } = setUp();
    const edits = fc.array(fc.tuple(fc.nat(), oddValue), { minLength: 1, maxLength: 60, size: "max" });
    await fc.assert(
      fc.asyncProperty(edits, async (changes) => {
        const records = recordsIn(text);
        const members = records.flatMap(membersOf);
        for (const [at, value] of changes) Reflect.set(...members[at % members.length], value);
        write(session.file, jsonLines(records));

        const { sessions, problems } = await world.list({}, "unsaved");
        expect(problems.filter(({ message }) => !/skipped|Format drift/.test(message))).toEqual([]);
        for (const { context, totals, forecast } of sessions.flatMap((main) => [main, ...main.subagents]))
          expect([context.tokens, context.percent, forecast?.tokensLeft, ...Object.values(totals)].every(isCount)).toBe(
            true,
          );
        for (const { text = "", usage = {} } of await world.events(agent, session.file, [...CONVERSATION, "spend"])) {
          expect(typeof (text ?? "")).toBe("string");
          expect(Object.values(usage).every(isCount)).toBe(true);
        }
      }),
    );
  });

  it("survives any bytes, and the turn after them is read", async () => {
    const { session, listed, text } = setUp();
    await fc.assert(
      fc.asyncProperty(fc.uint8Array({ maxLength: 400, size: "max" }), async (noise) => {
        write(session.file, text);
        session.raw(noise).raw("\n").turn(123_456);
        expect((await listed()).context.tokens).toBe(123_456);
      }),
    );
  });

  it("reads the same with a byte-order mark, CRLF, blank lines and other key order", async () => {
    const { session, listed, text } = setUp();
    const clean = await listed();
    const lines = recordsIn(text).map((record) => JSON.stringify(Object.fromEntries(Object.entries(record).reverse())));
    write(session.file, `\uFEFF${lines.join("\r\n\r\n")}`);
    expect(await listed()).toEqual(clean);
  });

  it.each([
    ["cut back", ({ file }, text) => write(file, text.slice(0, text.indexOf("\n", text.length / 2) + 1))],
    ["cut back and continued past its old end", ({ file }, text) => write(file, text.replace(/.*Café.*\n/, "") + text)],
    ["deleted", ({ file }) => fs.rmSync(file)],
  ])("that is %s ends up as a clean read has it, and we change none of the agent's files", async (_, change) => {
    const { world, session, text } = setUp();
    const before = await world.list();
    change(session, text);
    const files = snapshotOf(world.dirs[agent]);
    const after = await world.list();
    expect(after).toEqual({ sessions: await cleanRead(world), problems: [] });
    expect(after).not.toEqual(before);
    expect(snapshotOf(world.dirs[agent])).toEqual(files);
  });

  it("that has moved on since it was indexed is stale", async () => {
    const { world, session } = setUp();
    await world.list();
    session.at(session.clock + 60_000).turn(77_000);
    const { sessions } = await world.list({}, "cached");
    expect(sessions.find(({ id }) => id === session.id).stale).toEqual({ behindMs: 60_000 });
  });
});

describe("a session of an older Copilot CLI", () => {
  it("gives the same facts however the transcript is split into reads", async () => {
    const { world, session } = olderCopilot();
    session.turn(20_000).prompt("Go").call(30_000).result().reply(31_000).compact(9000).turn(10_000);
    const bytes = fs.readFileSync(session.file);
    const read = (previous?) =>
      readEntry(world.transcripts("copilot"), { unit: session.file, previous, rebuildNumber: 0 }, NEVER_STOPPED);
    const { facts } = await read();
    const property = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 8 }), async (cuts) => {
      write(session.file, "");
      let entry;
      for (const end of [...cuts.sort((a, b) => a - b), bytes.length]) {
        session.raw(bytes.subarray(fs.statSync(session.file).size, end));
        entry = await read(entry);
      }
      expect(entry.facts).toEqual(facts);
    });
    await fc.assert(property);
  });

  it("survives any value in any column of the store", async () => {
    const { world, session } = olderCopilot();
    session.turn(20_000).turn(30_000);
    const column = fc.constantFrom("agent_id", "model", "input_tokens", "output_tokens", "initiator", "created_at");
    const value = fc.oneof(fc.string(), fc.constantFrom(null, -1, 0.5, 1e308, "9999-99-99", "2026-03-04 12:00:03"));
    const property = fc.asyncProperty(column, value, fc.constantFrom(1, 2), async (name, odd, id) => {
      changeCopilotStore(
        world.dirs.copilot,
        `UPDATE assistant_usage_events SET ${name} = ${literal(odd)} WHERE id = ${id};`,
      );
      const { sessions, problems } = await world.list({}, "unsaved");
      expect(problems).toEqual([]);
      expect(Object.values(sessions[0].totals).every((count) => Number.isInteger(count) && count >= 0)).toBe(true);
    });
    await fc.assert(property, { numRuns: 30 * SOAK });
  });

  it("survives any value in any field of its totals at exit", async () => {
    const { world, session } = olderCopilot();
    const usage = { inputTokens: 90_000, outputTokens: 300, cacheReadTokens: 800 };
    session.turn(20_000).prompt("More").record("assistant.message", { content: "Done." });
    const text = fs.readFileSync(session.file);
    const property = fc.asyncProperty(fc.array(fc.tuple(fc.nat(), oddValue), { maxLength: 3 }), async (changes) => {
      const data = {
        currentTokens: 9000,
        modelMetrics: { [session.model]: { requests: { count: 3 }, usage: { ...usage } } },
      };
      const members = membersOf(data);
      for (const [at, value] of changes) Reflect.set(...members[at % members.length], value);
      write(session.file, text);
      const events = await world.events("copilot", session.record("session.shutdown", data).file, ["spend", "figure"]);
      expect(events.flatMap(({ tokens, usage = {} }) => [tokens, ...Object.values(usage)]).every(isCount)).toBe(true);
    });
    await fc.assert(property);
  });
});
