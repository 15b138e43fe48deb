import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, it, vi } from "vitest";
import { codeBlock, codeSpan, inertMarkdown, plainText, verbatim } from "../../../src/features/page/inert";
import { htmlOf } from "../../../src/features/page/webview/markdown-html";

const PIECES = [
  ...'[]()!<>`\\|*_$&:"#-~ \t\n\r\x01\u00a0\u2028a',
  ...["\n\n", "\n", " ", "    ", "- ", "1. ", "> ", "```", "~~~", "``", " `", "` ", "](", "![", "]: ", "\n|-|-|\n"],
  ...["https://a.invalid/", "command:x.y", "&#99;ommand:x", "/a.ts", "<img src=x>", "<!--", "<command:x>"],
  ...["![a](https://a.invalid/a.png)", "[a](command:x.y)", "[a[b[c[d]]]]", "[a]: command:x", "[a]", "[a](/a "],
  ...[" `<img src=x>`", " `![a](b)`", " `[a](command:x)`"],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(""));

describe("an export", () => {
  /** As the editor's preview is set up, and as plain CommonMark. */
  const parsers = [new MarkdownIt({ html: true, linkify: true }), new MarkdownIt("commonmark")];
  for (const parser of parsers) parser.validateLink = () => true;

  const loadsOrRuns = (token) =>
    /^(html_|image)/.test(token.type) ||
    /^(?!https?:|mailto:)[a-z][\w+.-]*:/i.test(token.attrGet("href") ?? "") ||
    (token.children ?? []).some(loadsOrRuns);

  it("loads and runs nothing, and no text reaches past its own block", () => {
    const block = fc.oneof(
      { weight: 6, arbitrary: hostile.map(inertMarkdown) },
      hostile.map((text) => codeBlock(text)),
      hostile.map(verbatim),
      fc.tuple(hostile, hostile).map(([name, target]) => `> **${plainText(name)}** ${codeSpan(target)} (1)`),
    );
    fc.assert(
      fc.property(block, block, (first, second) => {
        for (const parser of parsers) {
          const tokens = parser.parse(`${first}\n\n${second}\n\n## End\n`, {});
          expect([tokens.some(loadsOrRuns), tokens.at(-2).content]).toEqual([false, "End"]);
        }
      }),
      { numRuns: 10_000 },
    );
  });

  it.each([
    "![a[b[c[d]]]](https://hostile.invalid/a.png)",
    "[a[b[c[d]]]](command:x.y)",
    "[ERROR]: ECONNRESET",
    "a | b\n-|-\n`a | <img src=x>`",
    "a ` b <img src=x>",
  ])("makes code of %j", (text) => expect(inertMarkdown(text)).toBe(`\`\`\`\n${text}\n\`\`\``));

  it.each([
    "Use `Array<string>` or (`vec![1]`), if a < b.",
    "See [a.ts](/abs/(app)/a.ts:12), [`b.ts`](src/b.ts) and [docs](https://example.invalid/?a=1&b=2).",
    "# Plan\n\n1. One\n   - two\n\n```html\n<p>\n\n</p>\n```\n\n| a |\n|---|\n| `<b>` |",
  ])("keeps %j as it is", (text) => expect(inertMarkdown(text)).toBe(text));

  it.each(["- Returns Promise<void>\n- Costs $5", "1. `a | Promise<void>`\n2. `Map<K>` for $HOME, or <b>"])(
    "keeps the list %j a list, with all its text",
    (text) => {
      const safe = new MarkdownIt();
      for (const parser of parsers) expect(parser.render(inertMarkdown(text))).toBe(safe.render(text));
    },
  );

  it("shows a prompt as it was typed, and prose as prose", () => {
    const shown = (tokens) =>
      tokens.flatMap(({ type, content, children }) =>
        type === "fence" ? content.slice(0, -1) : (children?.map((child) => child.content).join("") ?? []),
      );
    const examples = ["pkg/__init__.py", "src/**/*.ts", "Why?\n\n    a = 1", "1. One", "a\nb", "&amp;"].map((text) => [
      text,
    ]);
    const typed = hostile.filter((text) => !/[\r\p{Cc}]|^\s*$|\s$/u.test(text.replaceAll("\n", " ")));
    fc.assert(
      fc.property(
        typed,
        (text) =>
          void expect(
            shown(parsers[1].parse(verbatim(text), {}))
              .join("\n\n")
              .trim(),
          ).toBe(text.trim()),
      ),
      { examples, numRuns: 3000 },
    );
    expect(verbatim("Fix it (please).\n\nThanks!")).toBe("Fix it (please).\n\nThanks!");
  });
});

describe("the page", () => {
  const textOf = (text) =>
    htmlOf(text, "/project")
      .replace(/<[^>]*>/g, "")
      .trim();

  it.each([
    ["[ERROR]: ECONNRESET", "[ERROR]: ECONNRESET"],
    ["[a.ts](/abs/設定.ts:12)", "a.ts (/abs/設定.ts:12)"],
    ["[a.ts](a.ts) <vscode://file/a>", "a.ts vscode://file/a"],
    ["![logo](https://example.invalid/a.png)", "image: logo https://example.invalid/a.png"],
    ["[src/a.ts:12](/project/src/a.ts#L12) [b](/project/src/b.ts)", "src/a.ts:12 b (src/b.ts)"],
    ["- [x] Done", "☑ Done"],
  ])("shows %j as %j", (text, shown) => expect(textOf(text)).toBe(shown));

  it("links only to the web", () => {
    expect(htmlOf("main.py https://a.invalid").match(/href="[^"]*"/g)).toEqual(['href="https://a.invalid"']);
    const isLinkElsewhere =
      /<(?!\/?(a|blockquote|br|code|em|h[3-6r]|li|[ou]l|p|pre|s|span|strong|t\w+)\b)|<a (?!href="https:)/;
    fc.assert(
      fc.property(hostile, (text) => void expect(htmlOf(text)).not.toMatch(isLinkElsewhere)),
      { numRuns: 2000 },
    );
  });

  it.each(["http://a.b/(", "http://a.b/{", "//a.b/("])(
    "does not search for an address at each of 4,000 times %j",
    (piece) => {
      const search = vi.spyOn(Object.getPrototypeOf(new MarkdownIt().linkify), "testSchemaAt");
      expect(htmlOf(`https://a.invalid ${piece}`)).toContain("href");
      expect(search).toHaveBeenCalled();
      search.mockClear();
      expect(textOf(piece.repeat(4000))).toBe(piece.repeat(4000));
      expect(search).not.toHaveBeenCalled();
    },
  );

  it("makes no markup of a text that nests too deeply", () => {
    const texts = [`${"*a ".repeat(8000)}${"a* ".repeat(8000)}`, `${">".repeat(20_000)} a`, `${"- ".repeat(200)}a`];
    expect(texts.map((text) => htmlOf(text))).toEqual([undefined, undefined, undefined]);
  });
});
