import fs from "node:fs";
import path from "node:path";
import { readZip } from "@vscode/vsce/out/zip.js";
import { expect, it } from "vitest";
import { VSIX } from "../../scripts/lib/code-server.mjs";
import { ENTRY_POINTS, loadedBy } from "../../scripts/lib/dist.mjs";

const zipped = await readZip(VSIX, (name) => name.startsWith("extension/"));
/** By path in the extension's folder, in lower case. */
const contents = new Map([...zipped].map(([name, data]) => [name.replace("extension/", ""), data]));
const files = [...contents.keys()];

const anchorsOf = (page) =>
  [...String(contents.get(page)).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("the .vsix is under 1.5 MB", () => {
  expect(fs.statSync(VSIX).size).toBeLessThan(1_500_000);
});

it("it holds the built files that the extension loads, and no others", () => {
  const expected = [...loadedBy(ENTRY_POINTS.extension), "dist/third-party-licenses.txt"];
  expect(files.filter((file) => file.startsWith("dist/")).sort()).toEqual(
    expected.map((file) => file.toLowerCase()).sort(),
  );
});

it("the rest is the manual, the media that the manifest names, and the notices", () => {
  const manifest = String(contents.get("package.json")).toLowerCase();
  const named = new Set(manifest.match(/media\/[^"]+/g));
  expect(files.filter((file) => !/^(dist|docs)\//.test(file)).sort()).toEqual(
    [...named, "changelog.md", "license.txt", "manual.md", "package.json", "readme.md"].sort(),
  );
});

it("every link and image in its Markdown leads to a file in it, and to a heading there", () => {
  const links = files
    .filter((file) => file.endsWith(".md"))
    .flatMap((page) =>
      [...String(contents.get(page)).matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
        page,
        file: target ? path.posix.join(path.posix.dirname(page), target.toLowerCase()) : page,
        anchor,
      })),
    );
  const isDead = ({ file, anchor }) => !contents.has(file) || (anchor && !anchorsOf(file).includes(anchor));
  expect(links.filter(isDead)).toEqual([]);
  expect(links).not.toEqual([]);
});

it("the manual's front page lists every page", () => {
  const frontPage = String(contents.get("manual.md")).toLowerCase();
  const pages = fs.readdirSync("docs").filter((name) => name.endsWith(".md"));
  expect(pages.filter((name) => !frontPage.includes(`](docs/${name})`))).toEqual([]);
});
