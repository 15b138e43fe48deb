import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { contributes } from "../../package.json";

const read = (file) => fs.readFileSync(file, "utf8");
const pagesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => path.join(folder, name));

/** The links and images that do not lead to the web. */
const linksIn = (page) =>
  [...read(page).matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    page,
    file: target ? path.join(path.dirname(page), target) : page,
    anchor,
  }));

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

function reachableFrom(...pages) {
  const reached = new Set(pages);
  for (const page of reached) if (page.endsWith(".md")) for (const { file } of linksIn(page)) reached.add(file);
  return [...reached];
}

it("every link leads to a file, and to a heading there", () => {
  const links = ["README.md", "CONTRIBUTING.md", ...pagesIn("docs")].flatMap(linksIn);
  const isDead = ({ file, anchor }) => !fs.existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  expect(links.filter(isDead)).toEqual([]);
});

it("the guide's front page leads to all of the guide, and to nothing that the .vsix lacks", () => {
  const reached = reachableFrom("docs/guide/README.md").filter((file) => !file.startsWith("docs/guide/images/"));
  expect(reached.sort()).toEqual(pagesIn("docs/guide").sort());
});

it("CONTRIBUTING.md leads to every page for contributors", () => {
  expect(linksIn("CONTRIBUTING.md").map(({ file }) => file)).toEqual(
    expect.arrayContaining(pagesIn("docs/contributing")),
  );
});

it("the extension's page and the changelog have no local link, which the editor would not follow", () => {
  expect(["docs/extension-page.md", "CHANGELOG.md"].flatMap(linksIn)).toEqual([]);
});

it("the guide names every command, and every code of a problem", () => {
  const commands = contributes.commands.map(({ command }) => command.replace("contextRing.", ""));
  const codes = [...read("src/model/problem.ts").matchAll(/^ {2}\| "([\w-]+)"/gm)].map(([, code]) => code);
  const missing = (names, page) => names.filter((name) => !read(`docs/guide/${page}`).includes(`\`${name}\``));
  expect(codes).toContain("internal");
  expect([...missing(commands, "commands.md"), ...missing(codes, "problems.md")]).toEqual([]);
});
