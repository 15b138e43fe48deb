import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { RealPaths } from "../../../src/features/changes/disk";
import { netOf } from "../../../src/features/changes/net";
import { readChanges } from "../../../src/features/changes/read";
import { claudeCall, claudeEdit, claudeWrite, codexEdit, codexPatch, numberedLines } from "../../builders/edits.mjs";
import { write } from "../../builders/files.mjs";
import { Terminal } from "../../support/terminal";
import { onLinux } from "../../support/world";
import { ORIGINAL, scene } from "./scene";

const brief = (changes) =>
  changes.map(
    (change) =>
      `${change.action} ${path.basename(change.path)} +${change.added} -${change.removed}${change.doubt ? " ~" : ""}`,
  );

describe("a session's changes", () => {
  it("hold its own edits and its subagents', but no failed one and no other session's", async () => {
    const { claude, codex, app, file, read, timed } = scene();
    const [ours, theirs] = [claude(), codex()];
    claudeEdit(ours, app, "line 3.", "third");
    codexEdit(theirs, app, "line 20.", "theirs");
    claudeCall(ours, "Edit", { file_path: app, old_string: "line 9.", new_string: "no" }, { isError: true });
    claudeEdit(timed(ours.subagent("a1")).prompt("Help"), app, "line 30.", "thirtieth", { records: "nothing" });
    claudeWrite(ours, file("new.ts"), "one\ntwo\n");
    const changes = await read(ours);
    expect(brief(changes)).toEqual(["modified app.ts +2 -2", "added new.ts +2 -0"]);
    expect(changes[0]).toMatchObject({
      before: ORIGINAL,
      after: ORIGINAL.replace("line 3.", "third").replace("line 30.", "thirtieth"),
    });
    expect(brief(await read(theirs))).toEqual(["modified app.ts +1 -1"]);
  });

  it("are net, and can begin at the last prompt", async () => {
    const { claude, app, file, read } = scene();
    const session = claude();
    claudeEdit(session, file("lib.ts"), "line 1.", "first");
    claudeEdit(session, app, "line 3.", "third");
    claudeEdit(session.prompt("Undo that, and go on"), app, "third", "line 3.");
    expect(brief(await read(session))).toEqual(["modified lib.ts +1 -1"]);
    expect(await read(session, readChanges, "lastPrompt")).toMatchObject([{ path: app, after: ORIGINAL }]);
  });

  it.each([
    ["whole", "modified app.ts +1 -1"],
    ["patch", "modified app.ts +1 -1 ~"],
  ])("outlive the file, from a record of the %s", async (records, expected) => {
    const { claude, app, read } = scene();
    const session = claudeEdit(claude(), app, "line 3.", "third", { records });
    fs.rmSync(app);
    expect(brief(await read(session))).toEqual([expected]);
  });

  it.each(["whole", "patch", "nothing"])("keep tabs and Windows line ends, from a record of %s", async (records) => {
    const before = numberedLines(9, "\t").replaceAll("\n", "\r\n");
    const { claude, app, read } = scene({ "app.ts": before });
    const session = claudeEdit(claude(), app, "\tline 3.\n\tline 4.", "\tboth", { records });
    expect(await read(session)).toMatchObject([{ before, after: fs.readFileSync(app, "utf8"), doubt: null }]);
  });

  it("do not undo a replacement of every occurrence by guessing", async () => {
    const { claude, app, read } = scene({ "app.ts": "old\nnew\nold\n" });
    const session = claudeEdit(claude(), app, "old", "new", { records: "nothing", replaceAll: true });
    expect(brief(await read(session))).toEqual(["modified app.ts +1 -1 ~"]);
  });

  it("take a write for a creation only if the file was born in that call", async () => {
    const { world, folder, file, read } = scene();
    const session = world.pi({ cwd: folder }).prompt("Write");
    await new Promise((resolve) => setTimeout(resolve, 100));
    for (const name of ["app.ts", "new.ts"]) {
      session.call(9000, "write", { path: name, content: "text\n" });
      write(file(name), "text\n");
      session.result();
    }
    expect(brief(await read(session))).toEqual(["modified app.ts +1 -0 ~", "added new.ts +1 -0"]);
    expect((await world.json("touched", file("app.ts"))).sessions).toMatchObject([{ action: "modified" }]);
    expect((await world.json("touched", file("new.ts"))).sessions).toMatchObject([{ action: "added" }]);
  });

  it("fit a diff whose shared indentation was taken out", () => {
    const recorded = { diff: "@@ -1,2 +1,2 @@\n a\n-  b\n+  c\n", lacksIndentation: true };
    const change = { action: "edit", edits: [{ before: "b", after: "c" }], recorded };
    expect(netOf([change], { text: "    a\n      c\nc\n" })).toMatchObject({
      before: "    a\n      b\nc\n",
      doubt: null,
    });
  });

  it.runIf(onLinux).each([
    ["a pipe", "not an ordinary one", (file) => execFileSync("mkfifo", [file])],
    ["a device", "not an ordinary one", (file) => fs.symlinkSync("/dev/zero", file)],
    ["a huge file", "larger than 8 MB", (file) => fs.truncateSync(write(file, ""), 2 ** 31)],
    ["a binary file", "not UTF-8 text", (file) => fs.writeFileSync(file, Buffer.of(0, 255))],
  ])("give %s a word", async (_, word, make) => {
    const { codex, app, read } = scene();
    const thread = codexEdit(codex(), app, "line 3.", "third");
    fs.rmSync(app);
    make(app);
    expect(await read(thread)).toMatchObject([{ added: 1, removed: 1, doubt: expect.stringContaining(word) }]);
  });

  it("give a file one name, through links and, where the system ignores it, case", async () => {
    const { world, folder, app } = scene();
    fs.symlinkSync(folder, path.join(world.home, "link"), "junction");
    const paths = new RealPaths(true);
    const spellings = [app, "../link/./app.ts", "gone.ts", "../link/GONE.ts"];
    const names = [];
    for (const spelling of spellings)
      names.push(path.basename(await paths.of(spelling, folder)), path.dirname(await paths.of(spelling, folder)));
    expect(names).toEqual(["app.ts", "app.ts", "gone.ts", "gone.ts"].flatMap((name) => [name, folder]));
  });
});

describe("the CLI", () => {
  it("prints a patch that git applies, also from a subfolder, and names what it leaves out", async () => {
    const files = { "app.ts": ORIGINAL, "sub/old name.ts": ORIGINAL, "gone.ts": "bye\n", "tail.ts": "no end" };
    const { world, codex, file, git } = scene(files);
    const thread = codex(file("sub"));
    codexEdit(thread, file("app.ts"), "line 40.\n", "line 40.\nmore\n");
    codexPatch(thread, file("sub/old name.ts"), ORIGINAL.replace("line 2.", "two"), file('sub/né"w.ts'));
    codexPatch(thread, file("gone.ts"), null);
    codexPatch(thread, file("tail.ts"), "an end\n");
    codexPatch(thread, path.join(world.home, "outside.ts"), "far\n");
    git("add -A");
    const wanted = git("write-tree");
    git("reset -q --hard");
    // The files are as the session left them when the patch is made.
    git(`read-tree -u --reset ${wanted.trim()}`);
    const { stdout, stderr } = await world.cli("changes", thread.id, "--patch");
    expect(stderr).toMatch(/^Left out: .*outside\.ts\. It is outside the session's project\.\n$/);
    git("reset -q --hard");
    git("apply --index", { input: stdout });
    expect(git("write-tree")).toBe(wanted);
  });

  const WINDOWS = ORIGINAL.replaceAll("\n", "\r\n");
  const THIRD = ORIGINAL.replace("line 3.", "third");

  it.each([
    [
      "a move onto a file that the session deleted",
      { old: "old\n", new: ORIGINAL },
      ({ codex, file }) => codexPatch(codexPatch(codex(), file("old"), null), file("new"), THIRD, file("old")),
    ],
    [
      "a new file in the place of one that was moved",
      { old: ORIGINAL },
      ({ codex, file }) => codexPatch(codexPatch(codex(), file("old"), THIRD, file("new")), file("old"), "again\n"),
    ],
    [
      "a write that makes line ends plain",
      { a: WINDOWS },
      ({ claude, file }) => claudeWrite(claude(), file("a"), THIRD),
    ],
    ["a patch that makes them plain", { a: WINDOWS }, ({ codex, file }) => codexPatch(codex(), file("a"), ORIGINAL)],
    ["a write of Windows line ends", { a: THIRD }, ({ claude, file }) => claudeWrite(claude(), file("a"), WINDOWS)],
    ["a write to an empty file", { a: "" }, ({ claude, file }) => claudeWrite(claude(), file("a"), "text\n")],
    [
      "an edit between the tabs of a large file",
      { a: numberedLines(9, "\t") },
      ({ claude, file }) => claudeEdit(claude(), file("a"), "line 3.", "third", { records: "patch" }),
    ],
    [
      "a script that is deleted, and one that is moved",
      { gone: "bye\n", old: ORIGINAL },
      ({ codex, file, git }) => {
        for (const name of ["gone", "old"]) fs.chmodSync(file(name), 0o755);
        git("commit -qam Scripts");
        const thread = codexPatch(codexPatch(codex(), file("gone"), null), file("old"), THIRD, file("new"));
        fs.chmodSync(file("new"), 0o755);
        return thread;
      },
    ],
  ])("prints a patch that leads from the commit to the files, after %s", async (_, files, act) => {
    const made = scene(files);
    const { stdout, stderr } = await made.world.cli("changes", act(made).id, "--patch");
    made.git("add -A");
    const wanted = made.git("write-tree");
    made.git("reset -q --hard");
    made.git("apply --index --whitespace=nowarn", { input: stdout });
    expect([made.git("write-tree"), stderr]).toEqual([wanted, ""]);
  });

  it.each([
    ["is gone", (file) => fs.rmSync(file)],
    ["was given plain ones by someone else", (file) => write(file, THIRD)],
  ])("keeps the committed line ends of an edited file that %s", async (_, change) => {
    const { claude, app, read } = scene({ "app.ts": WINDOWS });
    const session = claudeEdit(claude(), app, "line 3.", "third");
    change(app);
    expect(await read(session)).toMatchObject([{ before: WINDOWS, after: WINDOWS.replace("line 3.", "third") }]);
  });

  it("does not call a change exact whose earlier text was not UTF-8", async () => {
    const { claude, app, read } = scene({ "app.ts": Buffer.from("café\nold\n", "latin1") });
    expect(brief(await read(claudeEdit(claude(), app, "old", "new")))).toEqual(["modified app.ts +1 -1 ~"]);
  });

  it.runIf(onLinux)("finds an edit that was made through a link, by either name, and refuses a folder", async () => {
    const { world, claude, file, folder } = scene({ "AGENTS.md": ORIGINAL });
    fs.symlinkSync("AGENTS.md", file("CLAUDE.md"));
    const { id } = claudeEdit(claude(), file("CLAUDE.md"), "line 3.", "third");
    for (const name of ["AGENTS.md", "CLAUDE.md"])
      expect((await world.json("touched", file(name))).sessions).toMatchObject([{ key: `claude:${id}` }]);
    expect(await world.cli("touched", `${folder}/`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("is a folder"),
    });
  });

  it.runIf(onLinux)("marks an overlap on both rows of a terminal's table", async () => {
    const { world, claude, app } = scene();
    for (const line of ["line 3.", "line 30."]) await claudeEdit(claude(), app, line, "changed").run();
    expect(
      (await new Terminal(world).run("context-ring sessions")).text.match(/app\.ts was also changed/g),
    ).toHaveLength(2);
  });

  it("lists the changes, and who touched a file, the newest first", async () => {
    const { world, claude, codex, app, file, folder, timed } = scene();
    const [first, second, reader] = [claude(), codex(), claude()];
    claudeEdit(timed(first.subagent("a1")).prompt("Help"), app, "line 3.", "third");
    codexEdit(second, app, "line 20.", "theirs");
    claudeCall(reader, "Read", { file_path: app });
    claudeCall(reader, "Edit", { file_path: app, old_string: "x", new_string: "y" }, { isError: true });
    claudeWrite(reader, file("other/app.ts"), "a namesake\n");
    fs.symlinkSync(folder, path.join(world.home, "link"), "junction");

    expect(await world.json("changes", first.id)).toEqual({
      schema: 1,
      key: `claude:${first.id}`,
      files: [{ path: app, action: "modified", added: 1, removed: 1, exact: true }],
      problems: [],
    });
    expect((await world.cli("changes", first.id)).stdout).toBe("modified  +1 −1  app.ts\n+1 −1 in 1 file\n");
    expect((await world.json("touched", path.join(world.home, "link", "app.ts"))).sessions).toEqual([
      { key: `codex:${second.id}`, title: "Refactor the checkout", action: "modified", at: expect.any(String) },
      { key: `claude:${first.id}`, title: "Add rate limiting", action: "modified", at: expect.any(String) },
    ]);
  });
});
