// A reader that needs only figures parses only the fields that the decoder lists. It must find what the plain parser does.
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { agents } from "../../../src/agents";
import { summarise } from "../../../src/index/summary";
import { blankFacts } from "../../../src/model/facts";
import { parseTime } from "../../../src/model/time";
import { recordIn } from "../../../src/transcripts/json-record";
import { Projection } from "../../../src/transcripts/projection";
import { Transcripts } from "../../../src/transcripts/transcripts";
import { write } from "../../builders/files.mjs";
import { claudeLine, codexLine, damagedLine } from "../../support/arbitraries";
import { NEVER_STOPPED, World } from "../../support/world";

const times = (factor) => ({ numRuns: factor * fc.readConfigureGlobal().numRuns });

/** A line with one character put in, taken out or replaced. */
const mistyped = (line) =>
  fc
    .tuple(line, fc.nat(), fc.nat(1), fc.constantFrom("", ...'"\\{}[],:0-+.eu \t\r\u0001\ufeff'))
    .map(([text, at, lost, added]) => {
      const index = at % text.length;
      return text.slice(0, index) + added + text.slice(index + lost);
    });

describe("a projection", () => {
  const inner = (field) => ({ a: field(), c: field() });
  const projection = new Projection((field) => ({ a: field(), b: field(inner) }));
  const recordsOf = (...lines) => {
    projection.load(Buffer.from(lines.join("\n")));
    return lines.map((_, index) => projection.recordOf(index));
  };
  const picked = (value) =>
    Array.isArray(value) ? value.map(picked) : value && typeof value === "object" ? { a: value.a, c: value.c } : value;

  it("keeps the listed fields, and the last of a repeated key", () => {
    const line = ' { "x" : [1, {"a": "\\"\\\\"}], "a":1, "b":[ {"c":-1.5e3,"d":0}, {} ] ,\t"a" : {"z": null} }\r';
    expect(recordsOf(line, "{}")).toEqual([{ a: { z: null }, b: [{ c: -1500 }, {}] }, {}]);
  });

  it.each([
    ["an escape in a key", '{"\\u0061":1}'],
    ["text in place of fields", '{"b":"text"}'],
    ["deep nesting", `{"x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`],
    ["deep nesting in a listed field", `{"b":${"[".repeat(1e5)}${"]".repeat(1e5)}}`],
    ["a very long array", `{"b":[${Array(1e4).fill("{}")}]}`],
    ["a bad escape in a skipped text", `{"x":"${"\\n".repeat(100)}\\q"}`],
    ["a short \\u escape", '{"x":"\\u12g4"}'],
    ["a text that is cut off", '{"x":"ab\\'],
    ["a comma too many", '{"a":1,}'],
    ["two records", '{"a":1}{"a":2}'],
    ["nothing", ""],
  ])("leaves a line with %s to the plain parser, and goes on", (_, line) => {
    expect(recordsOf('{"a":1}', line, '{"a":2}')).toEqual([{ a: 1 }, undefined, { a: 2 }]);
  });

  it("stays within its memory on the densest input, and refuses more", () => {
    const records = recordsOf(...Array(1e5).fill(`{"b":[${Array(10).fill("{}")}]}`));
    expect([records[0].b.length, records.at(-1)]).toEqual([10, undefined]);
    expect(projection.load(Buffer.alloc(4 * 2 ** 20, "\n"))).toBe(true);
    expect(projection.load(Buffer.alloc(4 * 2 ** 20 + 1, "\n"))).toBe(false);
    expect(recordsOf('{"a":1}')).toEqual([{ a: 1 }]);
  });

  it("gives nothing that JSON.parse would not, and misses no plain line", () => {
    const text = fc.string({ unit: fc.constantFrom(...'\\\\\\"\n\b\u0001é/ua😀'), maxLength: 150, size: "max" });
    const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }));
    const object = fc.dictionary(fc.constantFrom("a", "c", "aa", "k".repeat(40)), value);
    const b = fc.oneof(object, fc.array(object), fc.constantFrom(null, 5));
    const line = fc.record({ x: value, a: value, b }, { requiredKeys: [] }).map((record) => JSON.stringify(record));
    fc.assert(
      fc.property(line, fc.array(mistyped(line)), (plain, others) => {
        const lines = [...others, plain];
        const records = recordsOf(...lines);
        expect(records.at(-1)).toBeDefined();
        for (const [index, record] of records.entries()) {
          const whole = recordIn(Buffer.from(lines[index]));
          if (record) expect(record).toEqual(whole && { a: whole.a, b: picked(whole.b) });
        }
      }),
      times(3),
    );
  });
});

async function read(transcripts, file, needs = "figures") {
  const [facts, events] = [blankFacts(transcripts.identify(file)), []];
  const bookmark = await transcripts.follow(file, { ...NEVER_STOPPED, needs }, () => (event, { line, offset }) => {
    events.push(structuredClone({ ...event, line, offset }));
    summarise(facts, event);
  });
  return { facts, events, bookmark };
}

/** How to make each agent's files and lines. */
const CASES = {
  claude: { line: claudeLine, filesIn: (world) => [world.claude().file, world.claude().subagent("a").file] },
  codex: { line: codexLine, filesIn: (world) => [world.codex().file] },
};

it("every agent that lists its fields is tested here", async () => {
  const formats = await Promise.all(agents.map((agent) => agent.loadFormat()));
  expect(agents.filter((_, index) => formats[index].figures).map(({ id }) => id)).toEqual(Object.keys(CASES));
});

describe.each(Object.entries(CASES))("the fields that %s lists", (id, { line, filesIn }) => {
  const anyLine = fc.oneof({ weight: 8, arbitrary: line }, mistyped(line), damagedLine);
  const contents = fc
    .tuple(fc.array(anyLine, { maxLength: 25, size: "max" }), fc.constantFrom("\n", "\r\n"))
    .map(([lines, ending]) => lines.map((text) => text + ending).join(""));

  async function setting(change) {
    const world = new World();
    const listing = world.transcripts(id);
    const format = await listing.agent.loadFormat();
    const other = new Transcripts({ ...listing.agent, loadFormat: async () => change(format) }, listing.dir);
    return { listing, other, files: fc.constantFrom(...filesIn(world)) };
  }

  it("give the plain parser's events, facts and spend, whatever the key order, spacing, escapes and damage", async () => {
    const { listing, other: plain, files } = await setting((format) => ({ ...format, figures: undefined }));
    const spendOf = ({ facts, events }) => [facts, events.filter(({ type }) => type === "spend")];
    const check = async (content, file) => {
      write(file, content);
      const found = await read(listing, file);
      expect(found).toEqual(await read(plain, file));
      expect(spendOf(found)).toEqual(spendOf(await read(listing, file, "text")));
    };
    await fc.assert(fc.asyncProperty(contents, files, check), times(2));
  });

  it("are all that its decoder asks for", async () => {
    const unlisted = new Set();
    const watched = (list) => (field) =>
      new Proxy(
        list((inner) => field(inner && watched(inner))),
        {
          get(fields, key) {
            if (!(key in fields)) unlisted.add(key);
            return fields[key];
          },
        },
      );
    const { other, files } = await setting((format) => ({
      ...format,
      figures: { ...format.figures, fields: watched(format.figures.fields) },
    }));
    await fc.assert(
      fc.asyncProperty(contents, files, async (text, file) => void (await read(other, write(file, text)))),
    );
    expect([...unlisted]).toEqual([]);
  });
});

it("none of the text is parsed in rows as the agents write them, and a line of any length counts", async () => {
  const world = new World();
  const text = "unparsed ".repeat(100);
  const claude = world.claude().prompt("Go").append({ type: "api-request-blob", message: { text } });
  claude
    .reply(8000, { text: "x".repeat(5 * 2 ** 20) })
    .reply(9000, { text })
    .toolResult(text.repeat(3000))
    .reply(9500, { tool: ["Write", { text }] });
  const codex = world.codex().prompt("Go").call("exec").output(text).answer(text).count(9500);
  const parse = vi.spyOn(JSON, "parse");
  expect((await read(world.transcripts(), claude.file)).facts.history).toEqual([8000, 9000, 9500]);
  expect((await read(world.transcripts("codex"), codex.file)).facts.history).toEqual([9500]);
  expect(parse.mock.calls.filter(([json]) => json.includes("unparsed"))).toEqual([]);
});

it("the figures are read where WebAssembly can have no memory", async () => {
  const world = new World();
  const { agent, dir } = world.transcripts();
  const format = await agent.loadFormat();
  const figures = { ...format.figures, fields: (field) => format.figures.fields(field) };
  const transcripts = new Transcripts({ ...agent, loadFormat: async () => ({ ...format, figures }) }, dir);
  const instantiate = vi.spyOn(WebAssembly, "Instance").mockImplementation(
    class {
      constructor() {
        throw new RangeError("Out of memory");
      }
    },
  );
  for (const tokens of [9000, 9500])
    expect((await read(transcripts, world.claude().turn(tokens).file)).facts.tokens).toBe(tokens);
  expect(instantiate).toHaveBeenCalledOnce();
});

it("a time is what Date.parse makes of it, whichever came before", () => {
  const time = fc.stringMatching(/^202[34]-[01][02]-[023][019]T[02][034]:[056]\d:[056]\d\.\d{3}Z$/);
  fc.assert(
    fc.property(fc.array(time), (texts) => {
      expect(texts.map(parseTime)).toEqual(texts.map((text) => Date.parse(text) || null));
    }),
  );
});
