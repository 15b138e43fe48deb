import fs from "node:fs";
import path from "node:path";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { World } from "../support/world";
import { withOpenCode } from "../unit/opencode/setting";

it("prints a conversation as Markdown, by the id in the table, and the same inside JSON", async () => {
  const world = new World();
  const { id } = world
    .claude()
    .prompt("Raise the **limit**")
    .reply(9000, { tool: ["Edit", { file_path: "a.ts", old_string: "10", new_string: "20" }] })
    .toolResult("The file was updated")
    .compact()
    .reply(5000, { text: "It is `20` now." });
  const { code, stdout } = await world.cli("show", id.slice(0, 8));
  expect(code).toBe(0);
  expect(stdout.trimEnd().split("\n\n")).toEqual([
    "# Raise the \\*\\*limit\\*\\*",
    `Claude Code · claude-sonnet-4-6 · \`/projects/acme-api\` · \`${id}\``,
    expect.stringMatching(/^## You · [\d-]{10} \d\d:\d\d UTC$/),
    "```text\nRaise the **limit**\n```",
    "## Claude Code",
    expect.stringMatching(/^> \*\*Edit\*\* `a.ts` \(\d+ tokens\)$/),
    "```diff\n+++ a.ts\n-10\n+20\n```",
    "---",
    "*Compacted at 9,000 tokens.*",
    "## Claude Code",
    "It is `20` now.",
  ]);
  expect(await world.json("show", id)).toEqual({ schema: 1, key: `claude:${id}`, markdown: stdout, problems: [] });
});

it("prints a session from a database", async () => {
  const { world, database } = withOpenCode();
  const { id } = database.session().turn(9000, "Hello there");
  expect((await world.cli("show", id)).stdout).toContain("UTC\n\nHello there\n\n## OpenCode\n\nHere you are.");
});

const HOSTILE = [
  "![a](https://example.invalid/a.png)",
  '<img src="https://example.invalid/b.png"> <script>alert(1)</script>',
  "[run](command:workbench.action.quit) [run](&#99;ommand:x) <vscode://file/etc>",
  "![a[b[c[d]]]](https://example.invalid/g.png)",
  "[a[b[c[d]]]](command:x.y)",
  "https://example.invalid/<img src=x>",
  `${"*a ".repeat(8000)}${"a* ".repeat(8000)}`,
  "![by name][far]",
  "[far]: https://example.invalid/c.png",
  "| a |\n|---|\n| ![d](https://example.invalid/d.png) |",
  "- > ![e](https://example.invalid/e.png)",
  "\u001b]0;title\u0007\u202e",
  `${">".repeat(5000)} deep`,
  "```\nleft open",
  "![f](https://example.invalid/f.png)",
];

it("prints nothing that loads, runs or redraws a terminal, and loses no text for it", async () => {
  const world = new World();
  const session = world.claude();
  for (const text of HOSTILE)
    session
      .prompt(text)
      .reply(9000, { text })
      .reply(9000, { tool: [text, { command: text }] });
  session.turn(9000).reply(9000, { text: "[docs](https://example.invalid/docs)" });
  const { stdout } = await world.cli("show", session.id);
  const html = new MarkdownIt({ html: true, linkify: true }).render(stdout);
  expect(html).not.toMatch(/<img|<script|href="(?!https:)/);
  expect(html).toContain('<a href="https://example.invalid/docs">docs</a>');
  expect(stdout).not.toMatch(/(?!\n)\p{Cc}|\p{Bidi_Control}/u);
  expect(html.match(/<h2>You · /g)).toHaveLength(HOSTILE.length + 1);
  expect(stdout).toContain(HOSTILE[1]);
});

it("fails clearly for an id that is unknown or ambiguous, and for a session with no transcript", async () => {
  const world = new World();
  for (const id of ["abc-1", "abc-2"]) world.claude({ id }).turn(9000);
  const blank = await world.claude().run();
  for (const [id, message] of [
    ["nope", /No session/],
    ["abc", /abc-1.*abc-2|abc-2.*abc-1/s],
    [blank.id, /no transcript/],
  ])
    expect(await world.cli("show", id)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});

it.each(["show", "inspect"])("%s names what it cannot read, which may be why an id is unknown", async (command) => {
  const world = new World();
  const { id, file } = world.claude().turn(9000);
  const broken = path.join(path.dirname(file), `${crypto.randomUUID()}.jsonl`);
  fs.symlinkSync(broken, broken);
  for (const args of [["nope"], ["nope", "--json"], [id]])
    expect((await world.cli(command, ...args)).stderr).toContain(`${broken}: Cannot be read`);
  expect((await world.json(command, id)).problems).toMatchObject([{ path: broken }]);
});
