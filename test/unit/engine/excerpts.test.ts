import { expect, it } from "vitest";
import { commandOf, errorOf, lastWordsOf, planOf } from "../../../src/features/attention/excerpts";

const QUESTION = "Shall I run it against production now?";

it.each([
  [`## Summary\n\nI raised the **pool size** to 20.\n\n${QUESTION}\n`, QUESTION],
  [`## Summary\r\n\r\nI raised the pool size. **${QUESTION}**\r\n`, QUESTION],
  ["## Summary\nTwo tests now fail.", "Two tests now fail."],
  ["It took a while.\n\nAll tests pass. Shall I push?", "It took a while. All tests pass. Shall I push?"],
  ["To try it:\n\n```sh\nnpm test\n```", "To try it: npm test"],
  ["- See [the guide](docs/a.md), _and_ `a_b*c*` in my_file_name.", "See the guide, and a_b*c* in my_file_name."],
  ["**Fixed `__init__.py`**, as 2 * 3 * 4 is 24.", "Fixed __init__.py, as 2 * 3 * 4 is 24."],
  [`${"I changed one more file in the module. ".repeat(200)}Two fail.`, expect.stringMatching(/^I ch.* Two fail\.$/)],
  [`${"word ".repeat(900)}end`, expect.stringMatching(/^…(word ){25,31}end$/)],
  ["\x1b[31mRed\x1b[0m\u202e text", "Red text"],
  ["---\n", null],
])("the last words of reply %#", (reply, words) => expect(lastWordsOf(reply)).toEqual(words));

it.each([
  ["# Plan\n\n1. Split the **parser**\n2. Test it", "Split the parser; Test it"],
  ["# Implementation Plan: Rate limits\n\n## Context\nWe have none.", "Rate limits; We have none."],
  ["# Planet list", "Planet list"],
])("the gist of the plan %j", (plan, gist) => expect(planOf(plan)).toBe(gist));

it.each([
  ['API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Over\\u006coaded"}}', "Overloaded"],
  [JSON.stringify({ error: { message: JSON.stringify({ error: { message: 'No "key"' } }) } }), 'No "key"'],
  ['Broken {"message":"\\x"}', 'Broken {"message":"\\x"}'],
  ["Credit balance is too low", "Credit balance is too low"],
])("the gist of the error %s", (error, gist) => expect(errorOf(error)).toBe(gist));

it.each([
  ["cd /home/dev/app && rm -rf build", "rm -rf build"],
  ['cd "/home/dev/app/" && make', "make"],
  ["cd /home/dev/app/web && npm test", "npm test (in web)"],
  ["cd /etc && rm -rf *", "rm -rf * (in /etc)"],
  ["cd $(make-folder) && ls", "cd $(make-folder) && ls"],
  [`cd /etc && rm ${"x".repeat(200)}`, expect.stringMatching(/^cd \/etc && rm x+…$/)],
])("the command %s hides nothing that it does", (command, shown) => {
  expect(commandOf(command, "/home/dev/app")).toEqual(shown);
});
