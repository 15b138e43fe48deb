import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before, describe, it } from "node:test";
import { changedFiles } from "../changed-files.mjs";
import { scriptedCall } from "../mock-api.mjs";
import { startClaude } from "./rig.mjs";

describe("Claude Code's conversation", () => {
  let rig;
  let tokens = 20_000;
  const file = (name) => path.join(rig.project, name);
  const edit = (name, old_string) => scriptedCall("Edit", { file_path: file(name), old_string, new_string: "after" });
  const ask = (script) => rig.say(`Go [in=${++tokens}] ${script}`);
  const replied = () => rig.expectSameFigure(tokens);

  async function expectSaidOnce(words, role = "user") {
    const { id } = await replied();
    assert.equal((await rig.cli("show", id)).markdown.split(words).length, 2);
    const { hits } = await rig.cli("search", words, "--tools");
    assert.deepEqual(
      hits.map((hit) => hit.role),
      [role],
    );
  }

  async function read(name) {
    fs.writeFileSync(file(name), "before\n");
    await ask(scriptedCall("Read", { file_path: file(name) }));
    await replied();
  }

  before(async () => {
    rig = await startClaude();
    await rig.open({ args: ["--permission-mode", "default"] });
    for (const name of ["made.txt", "failed.txt", "refused.txt"]) await read(name);
  });

  after(() => rig.close());

  it("has the note on an approval", async () => {
    await ask(edit("made.txt", "before"));
    await rig.shows(/Do you want to make this edit/);
    await rig.press("Tab");
    await rig.say("and keep the walrus");
    await expectSaidOnce("and keep the walrus");
  });

  it("has the reason for a refusal", async () => {
    await ask(edit("refused.txt", "before"));
    await rig.shows(/Do you want to make this edit/);
    for (const key of ["Down", "Down", "Tab"]) await rig.press(key);
    await rig.say("leave the lexer alone");
    await expectSaidOnce("leave the lexer alone");
  });

  it("has each edit with its own outcome, and only the successful one as a change", async () => {
    await ask(edit("failed.txt", "absent"));
    const session = await replied();
    assert.deepEqual(await changedFiles(session, rig.home), ["made.txt"]);
    const { markdown } = await rig.cli("show", session.id);
    const outcomes = [...markdown.matchAll(/\*\*Edit\*\* `.*\/(\w+)\.txt` \((failed)?/g)].map((row) => row.slice(1));
    assert.deepEqual(outcomes, [
      ["made", undefined],
      ["refused", "failed"],
      ["failed", "failed"],
    ]);
  });

  it("has a question and its typed answer", async () => {
    await ask("[ask]");
    await rig.shows(/Postgres/);
    for (const key of ["Down", "Down"]) await rig.press(key);
    await rig.say("a flat file");
    await expectSaidOnce("a flat file");
  });

  it("has a prompt that was typed during a turn", async () => {
    await ask(scriptedCall("Bash", { command: "echo waiting; sleep 5" }));
    await rig.lists({ activity: "working" });
    await rig.say("then tidy up");
    await expectSaidOnce("then tidy up");
  });
});
