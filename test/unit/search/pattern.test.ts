import fc from "fast-check";
import { expect, it } from "vitest";
import { SearchPattern } from "../../../src/features/search/pattern";

const escaped = (unit, toCase = (digits) => digits) => `\\u${toCase(unit.charCodeAt(0).toString(16).padStart(4, "0"))}`;
const inAscii = (json) => json.replace(/[\u007f-\uffff]/g, (unit) => escaped(unit));

/** The ways in which programs write a string as JSON. */
const ENCODINGS = [
  (text) => JSON.stringify(text),
  (text) => inAscii(JSON.stringify(text)),
  (text) =>
    JSON.stringify(text)
      .replace(/[<>&]/g, (mark) => escaped(mark))
      .replaceAll("/", "\\/"),
  (text) => `"${text.replace(/./gs, (unit) => escaped(unit, (digits) => digits.toUpperCase()))}"`,
  (text) => JSON.stringify(inAscii(JSON.stringify({ text }))),
].map((encode) => (text) => Buffer.from(encode(text)));

it.each([
  ['say "hi"', 'Then SAY "Hi" twice'],
  ["C:\\Users\\new", "in c:\\users\\NEW\\x"],
  ["\\u00e9", "the escape \\u00E9 itself"],
  ["<a href>&", "<A HREF>&amp;"],
  ["(a|b)*.[c]", "the pattern (a|b)*.[c]"],
  ["ÉCOLE", "une école"],
  ["école", "une e\u0301cole"],
  ["ΟΔΟΣ", "μια οδος"],
  ["ПРИВЕТ", "привет, мир"],
  ["設定ファイル", "この設定ファイルを読む"],
  ["語", "日本語"],
  ["𐐀🎉", "a 𐐨🎉"],
  ["two  words", "two\r\n\twords"],
  ["x", "X"],
  ["the grey heron, again", "the **grey** _heron_, again"],
  ["two Promises, then foo's turn", "two `Promise`s, then `foo`’s turn"],
  ["unbelievable", "un***believ***able"],
  ["これは重要です", "これは**重要**です"],
  ["don’t say “hi”", `don't say "hi"`],
  ["see the docs for more", "see [the docs](https://a.invalid/b) for more"],
  ["one two three", "> one\n> two\n\n- ~~three~~"],
  ["a_b and __init__", "a\\_b and `__init__`"],
  ['"', 'a " b'],
])("%j is found in %j, however that is written", (query, text) => {
  const pattern = new SearchPattern(query);
  expect(pattern.find(text)).toBeDefined();
  expect(ENCODINGS.map((encode) => pattern.mayMatch(encode(text)))).not.toContain(false);
});

it.each([
  ["snakecase", "snake_case"],
  ["23", "2*3"],
  ["a b", "a > b"],
  ["__init__", "init"],
  ["a.*b", "a.b"],
  [`${"- ".repeat(20)}x`, "-\n".repeat(100)],
  [`${"*".repeat(20)}x`, "*".repeat(200)],
])("%j is not found in %j", (query, text) => expect(new SearchPattern(query).find(text)).toBeUndefined());

it("the test of bytes passes whatever matches, wherever in a record it is", () => {
  const character = fc.oneof(
    fc.constantFrom(...'abkKsSſßσςΣİıiéÉ日本語 \n"\\/:<u0*`_[’𐐀𐐨'),
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
  );
  const text = (minLength) => fc.string({ unit: character, minLength, maxLength: 40, size: "max" });
  const query = fc.oneof(text(1), fc.string({ unit: fc.constantFrom(..."abks"), minLength: 1, maxLength: 14 }));
  fc.assert(
    fc.property(text(0), query, text(0), fc.boolean(), (before, typed, after, isUpper) => {
      const [pattern, whole] = [new SearchPattern(typed), before + (isUpper ? typed.toUpperCase() : typed) + after];
      fc.pre(typed.trim() !== "" && pattern.find(whole) !== undefined);
      for (const bytes of ENCODINGS.map((encode) => encode(whole)))
        expect([pattern.mayMatch(bytes), pattern.mayMatch(bytes.subarray(1, -1))]).toEqual([true, true]);
    }),
    { numRuns: 500 },
  );
});

it("and passes nothing that lacks the word", () => {
  const word = fc.string({ unit: fc.constantFrom(..."abc"), minLength: 1, maxLength: 10 });
  const text = fc.string({ unit: fc.constantFrom(..."abcABC "), maxLength: 300, size: "max" });
  fc.assert(
    fc.property(word, text, (typed, whole) => {
      expect(new SearchPattern(typed).mayMatch(Buffer.from(whole))).toBe(whole.toLowerCase().includes(typed));
    }),
    { numRuns: 500 },
  );
});

it("gives one plain line around the match, and where the match is in it", () => {
  const text = `${"🎉".repeat(40)}x\n\x1b[31mred\x1b[0m\u202e The  Needle\tand ${"more ".repeat(100)}`;
  const { snippet, match } = new SearchPattern("the needle").find(text);
  expect(snippet).toMatch(/^…(🎉)+x red The Needle and more [a-z ]+…$/u);
  expect(snippet.slice(...match)).toBe("The Needle");
});
