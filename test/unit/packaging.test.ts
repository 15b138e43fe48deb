import path from "node:path";
import { expect, it } from "vitest";
import { loadedOnlyBy } from "../../scripts/lib/dist.mjs";
import { forPackage } from "../../scripts/lib/markdown.mjs";
import { write } from "../builders/files.mjs";
import { scratchFolder } from "../support/world";

it("a built file belongs to the side whose code names it, and to both if both or neither do", () => {
  const root = scratchFolder();
  const built = {
    "cli.js": 'import("./chunks/list-A1.js")\n//# sourceMappingURL=cli.js.map',
    "cli.js.map": '"extension.js"',
    "chunks/list-A1.js": 'join(__dirname,"reader.js")',
    "reader.js": "read(`sqlite.wasm`)",
    "sqlite.wasm": "",
    "extension.js": 'start("dist/reader.js");asset("page.css");"not-cli.js"',
    "page.css": "src:url(font.woff)",
    "font.woff": "",
    "unnamed.js": "",
  };
  for (const [name, code] of Object.entries(built)) write(path.join(root, "dist", name), code);
  const [cli, extension] = [["dist/cli.js"], ["dist/extension.js"]];
  expect(loadedOnlyBy(cli, extension, root)).toEqual(["dist/cli.js", "dist/chunks/list-A1.js"]);
  expect(loadedOnlyBy(extension, cli, root)).toEqual(["dist/extension.js", "dist/page.css", "dist/font.woff"]);
});

it.each([
  ["[a page](b.md#part), [here](#part), [the web](https://example.com)", undefined],
  ["`list[0](x)` and\n```\n[a](gone.md)\n```", undefined],
  ['See [`Agent`](../src/agent.ts "Source").', "See `Agent`."],
  ["![A picture](gone.png)", ""],
  ["One\r\n<!-- checkout only -->\r\nTwo\r\n<!-- end -->\r\nThree", "One\r\nThree"],
])("packaged Markdown keeps only what works there: %j", (markdown, expected = markdown) => {
  expect(forPackage(markdown, "docs/a.md", ["docs/b.md"])).toBe(expected);
});
