import fs from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { checkoutsIn } from "../../../src/agents/shared/shell";
import { noticesFor } from "../../../src/features/attention/notices";
import { parseSettings } from "../../../src/model/settings";
import { HOUR } from "../../../src/model/time";
import { Transcripts } from "../../../src/transcripts/transcripts";
import { claudeCall, claudeEdit, claudeWrite, codexEdit } from "../../builders/edits.mjs";
import { write } from "../../builders/files.mjs";
import { onLinux, snapshotOf } from "../../support/world";
import { ORIGINAL, scene } from "./scene";

async function twoLive() {
  const made = scene();
  const [a, b] = [await made.claude().run(), await made.claude().run()];
  const names = new Map([
    [`claude:${a.id}`, "a"],
    [`claude:${b.id}`, "b"],
  ]);
  const list = () => made.world.engine().list("fresh", { reviews: true });
  const overlaps = async () =>
    (await list())
      .flatMap(({ key, overlaps }) =>
        overlaps.map(
          (each) => `${names.get(key)} ${each.kind} ${path.basename(each.path)} ${names.get(each.with) ?? each.with}`,
        ),
      )
      .sort();
  return { ...made, a, b, list, overlaps };
}

const BOTH = ["a bothChanged app.ts b", "b bothChanged app.ts a"];
const runs = (session, command, options?) => claudeCall(session, "Bash", { command }, options);

describe("two sessions that changed one file", () => {
  it.each(["commit -qam Done", "restore ."])("overlap until `git %s`", async (command) => {
    const { a, b, app, git, overlaps } = await twoLive();
    claudeEdit(a, app, "line 3.", "third");
    claudeEdit(b, app, "line 30.", "thirtieth");
    expect(await overlaps()).toEqual(BOTH);
    git(command);
    expect(await overlaps()).toEqual([]);
  });

  it("do not overlap if the first change was committed before the second", async () => {
    const { a, b, app, git, tick, overlaps } = await twoLive();
    claudeEdit(a, app, "line 3.", "third");
    git("commit -qam First", { at: tick() + 1000 });
    claudeEdit(b, app, "line 30.", "thirtieth");
    expect(await overlaps()).toEqual([]);
  });

  it("do not overlap if a window saw the first change restored before the second", async () => {
    const { world, a, b, app, git } = await twoLive();
    claudeEdit(a, app, "line 3.", "third");
    git("restore .");
    const watch = await world.watch();
    claudeEdit(b, app, "line 30.", "thirtieth");
    await watch.recheck();
    await watch.review();
    expect(watch.session(b).overlaps).toEqual([]);
    claudeEdit(a, app, "line 3.", "third");
    await watch.recheck();
    await watch.review();
    expect(watch.session(b).overlaps).toMatchObject([{ kind: "bothChanged" }]);
  });

  it("still overlap when another worktree commits its own copy", async () => {
    const { world, a, b, app, git, overlaps } = await twoLive();
    claudeEdit(a, app, "line 3.", "third");
    claudeEdit(b, app, "line 30.", "thirtieth");
    git(`worktree add -qb side ${world.home}/side`);
    write(path.join(world.home, "side", "app.ts"), "other\n");
    git(`-C ${world.home}/side commit -qam Side`);
    expect(await overlaps()).toEqual(BOTH);
  });

  it.each(["outside a repository", "without git", "in an ignored file"])("overlap for an hour %s", async (how) => {
    const { a, b, app, file, git, overlaps } = await twoLive();
    if (how === "without git") vi.stubEnv("PATH", file("empty"));
    else if (how === "in an ignored file") {
      write(file(".gitignore"), "app.ts\n");
      for (const command of ["rm -q --cached app.ts", "commit -qm Ignore"]) git(command, { at: Date.now() - HOUR });
    } else fs.rmSync(file(".git"), { recursive: true });
    claudeEdit(a, app, "line 3.", "third");
    claudeEdit(b, app, "line 30.", "thirtieth");
    expect(await overlaps()).toEqual(BOTH);
    vi.spyOn(Date, "now").mockReturnValue(Date.now() + HOUR);
    expect(await overlaps()).toEqual([]);
    vi.unstubAllEnvs();
  });

  it("are named through a link, across agents, and raise one notice between them", async () => {
    const { world, a, codex, app, folder, list } = await twoLive();
    fs.symlinkSync(folder, path.join(world.home, "link"), "junction");
    const thread = await codex().run();
    claudeEdit(a, app, "line 3.", "third");
    codexEdit(thread, path.join(world.home, "link", "app.ts"), "line 30.", "thirtieth");
    const input = { settings: parseSettings({}).settings, startedAt: 0, workingSince: null, now: Date.now() };
    const sessions = (await list())
      .filter(({ overlaps }) => overlaps.length > 0)
      .sort((x, y) => x.key.localeCompare(y.key));
    const notices = sessions.flatMap((session) => noticesFor({ ...session, overlaps: [] }, session, input));
    expect(new Set(notices.map(({ episode }) => episode)).size).toBe(1);
    expect(notices[0].textFor(sessions[0])).toBe(
      "Claude Code “Add rate limiting” and Codex “Refactor the checkout” have both changed app.ts.",
    );
    const { sessions: printed } = await world.json("sessions", "--live");
    expect(printed.find(({ id }) => id === a.id).overlaps).toMatchObject([
      { kind: "bothChanged", path: app, with: `codex:${thread.id}` },
    ]);
  });
});

it("is silent for worktrees, reads, other files, own subagents, failed edits, forks and ended sessions", async () => {
  const { world, a, b, claude, app, file, git, timed, overlaps } = await twoLive();
  git("worktree add -q ../tree");
  claudeEdit(claude(), app, "line 1.", "by one that has ended");
  claudeEdit(a, app, "line 3.", "third");
  claudeEdit(timed(a.subagent("a1")).prompt("Help"), app, "line 9.", "ninth");
  claudeEdit(b, path.join(world.home, "tree", "app.ts"), "line 3.", "third");
  claudeEdit(b, file("lib.ts"), "line 3.", "third");
  claudeCall(b, "Read", { file_path: app });
  claudeCall(b, "Edit", { file_path: app, old_string: "x", new_string: "y" }, { isError: true });
  runs(b, "cd ../tree && git reset --hard");
  runs(b, "git stash", { isError: true });
  expect(await overlaps()).toEqual([]);

  const fork = claude();
  fork.raw(fs.readFileSync(b.file, "utf8").replaceAll(b.id, fork.id));
  await fork.run();
  expect(await overlaps()).toEqual([]);
});

it.each([
  ["reads it again", (session, app) => claudeCall(session, "Read", { file_path: app })],
  ["compacts", (session) => session.compact()],
])("a copy is old until its session %s", async (_, refresh) => {
  const { a, b, app, overlaps } = await twoLive();
  claudeCall(a, "Read", { file_path: app });
  claudeEdit(b, app, "line 3.", "third");
  expect(await overlaps()).toEqual(["a oldCopy app.ts b"]);
  refresh(a, app);
  expect(await overlaps()).toEqual([]);
});

it("instructions are old once their text differs, until they are loaded again", async () => {
  const { a, b, file, overlaps } = await twoLive();
  const rules = write(file("CLAUDE.md"), "Be brief.\n");
  const load = (content) =>
    a.append(a.row({ type: "attachment", attachment: { type: "instructions", files: [{ path: rules, content }] } }));
  load("Be brief.");
  expect(await overlaps()).toEqual([]);
  write(rules, "Be thorough.\n");
  expect(await overlaps()).toEqual(["a oldInstructions CLAUDE.md null"]);
  claudeWrite(b, rules, "Be kind.\n");
  expect(await overlaps()).toEqual(["a oldInstructions CLAUDE.md b"]);
  load("Be kind.");
  expect(await overlaps()).toEqual([]);
});

it("a checkout over uncommitted work stays until it is seen, and one over committed work is none", async () => {
  const { world, a, b, app, git, tick, overlaps } = await twoLive();
  claudeEdit(a, app, "line 3.", "third");
  git("commit -qam First", { at: tick() + 1000 });
  runs(b, "git switch other");
  expect(await overlaps()).toEqual([]);
  claudeEdit(a, app, "line 9.", "ninth");
  runs(b, "git stash");
  git("stash -q");
  expect(await overlaps()).toEqual(["a checkout app.ts b"]);
  await world.cli("seen", a.id);
  expect(await overlaps()).toEqual([]);
});

it("a checkout names each file that it put at risk, and no new one that git left alone", async () => {
  const { a, b, app, file, git, overlaps } = await twoLive();
  for (const edited of [app, file("lib.ts")]) claudeEdit(a, edited, "line 3.", "third");
  claudeWrite(a, file("new.ts"), "new\n");
  runs(b, "git reset --hard");
  git("reset -q --hard");
  expect(await overlaps()).toEqual(["a checkout app.ts b", "a checkout lib.ts b"]);
  runs(b, "git clean -fd");
  git("clean -qfd");
  expect(await overlaps()).toContain("a checkout new.ts b");
});

it.each([
  ...[
    "switch main",
    "checkout feature/x",
    "checkout -- .",
    "restore .",
    "stash",
    "stash push -m wip",
    "stash -u",
    "reset --hard HEAD~1",
    "clean -fd",
  ].map((command) => [command, ["."]]),
  ...[
    "switch -c new",
    "checkout -b new",
    "checkout -- a.ts",
    "checkout a.ts",
    "stash list",
    "stash pop",
    "stash push -- a.ts",
    "reset HEAD~1",
    "clean -n",
    "log --grep 'git stash'",
  ].map((command) => [command, []]),
  ["status && cd sub && git -C deep stash", [path.join("sub", "deep")]],
])("`git %s` moves work in %j", (command, folders) => expect(checkoutsIn(`git ${command}`)).toEqual(folders));

it.runIf(onLinux)("asks a repository without running its programs or writing in it", async () => {
  const { world, a, b, app, file, git, overlaps } = await twoLive();
  const trap = write(path.join(world.home, "trap.sh"), `#!/bin/sh\ntouch ${world.home}/sprung\n`);
  fs.chmodSync(trap, 0o755);
  const names = [
    "core.fsmonitor",
    "core.pager",
    "core.sshCommand",
    "filter.x.clean",
    "filter.x.process",
    "diff.x.textconv",
    "diff.external",
    "gpg.program",
  ];
  for (const name of names) git(`config ${name} ${trap}`);
  git("config log.showSignature true");
  write(file(".gitattributes"), "* filter=x diff=x\n");
  claudeEdit(a, app, "line 3.", "third");
  claudeEdit(b, app, "line 30.", "thirtieth");
  runs(b, "git stash");
  const before = snapshotOf(file(".git"));
  expect(await overlaps()).toEqual([BOTH[0], "a checkout app.ts b", BOTH[1]]);
  await world.cli("changes", a.id, "--patch");
  expect([fs.existsSync(path.join(world.home, "sprung")), snapshotOf(file(".git"))]).toEqual([false, before]);
});

it("saves no file's content, and the next command reads only the end of a transcript", async () => {
  const { world, a, b, app, overlaps } = await twoLive();
  claudeEdit(a, app, "line 3.", "a walrus");
  for (let turn = 0; turn < 300; turn++) a.turn(9000, "x".repeat(2000));
  expect(await overlaps()).toEqual([]);
  expect(JSON.stringify(snapshotOf(world.state))).not.toMatch(/walrus|line 4/);

  claudeEdit(b, app, "line 30.", "thirtieth");
  a.turn(9000);
  const tail = vi.spyOn(Transcripts.prototype, "tail");
  expect(await overlaps()).toEqual(BOTH);
  const asked = tail.mock.calls.filter(([unit]) => unit === a.file).map(([, bytes]) => bytes);
  expect(Math.max(...asked)).toBeLessThan(fs.statSync(a.file).size / 4);
});

it("a window posts an overlap as it arises, and counts a finished session's changes", async () => {
  const { world, a, b, app } = await twoLive();
  world.firstRunAt(Date.now() - HOUR);
  const watch = await world.watch({}, { events: true });
  claudeEdit(a, app, "line 3.", "third\nfourth");
  claudeEdit(b, app, ORIGINAL.slice(-9), "");
  await expect
    .poll(() => watch.changes.findLast(({ session }) => session.id === a.id).session.overlaps)
    .toHaveLength(1);
  a.reply(9000).status("idle");
  await expect.poll(() => watch.session(a).changes).toEqual({ added: 2, removed: 1, files: 1, inexact: 0 });
});
