import fs from "node:fs";
import { readZip } from "@vscode/vsce/out/zip.js";
import { expect, it } from "vitest";
import { VSIX } from "../../scripts/lib/code-server.mjs";

const zipped = await readZip(VSIX, (name) => name.startsWith("extension/"));
/** By path in the extension's folder, in lower case. */
const contents = new Map([...zipped].map(([name, data]) => [name.replace("extension/", ""), data]));

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .map((name) => `${folder}/${name}`)
    .filter((file) => fs.statSync(file).isFile());

it("the .vsix is under 2 MB", () => {
  expect(fs.statSync(VSIX).size).toBeLessThan(2_000_000);
});

it("it holds the build, the guide, the media that the manifest names, and nothing else", () => {
  const expected = [
    ...filesIn("dist").filter((file) => !file.endsWith(".map")),
    ...filesIn("docs/guide"),
    ...new Set(String(contents.get("package.json")).match(/media\/[^"]+/g)),
    ...["changelog.md", "license.txt", "package.json", "readme.md"],
  ];
  expect([...contents.keys()].sort()).toEqual(expected.map((file) => file.toLowerCase()).sort());
});

it("its page is the one written for the editor", () => {
  expect(String(contents.get("readme.md"))).toBe(fs.readFileSync("docs/extension-page.md", "utf8"));
});
