import fs from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { FileSource } from "../../../src/transcripts/file-source";
import { Watcher } from "../../../src/transcripts/watcher";
import { write } from "../../builders/files.mjs";
import { scratchFolder, World } from "../../support/world";

async function watching(prepare = (_at) => {}) {
  const world = new World();
  const at = (name) => path.join(world.claudeDir, "projects", name);
  write(at("app/old.jsonl"), "");
  prepare(at);
  const files = [];
  const events = { onFile: (file) => files.push(path.relative(at(""), file)), onShallowFolder() {}, onReady() {} };
  const watcher = new Watcher(world.claudeDir, world.transcripts().watchPlan, () => {}, events);
  onTestFinished(() => watcher.close());
  await watcher.watch([]);
  await watcher.ready;
  const expectReported = async (...names) => {
    await expect.poll(() => files).toEqual(expect.arrayContaining(names.map(path.normalize)));
    files.length = 0;
  };
  return { at, files, watcher, expectReported };
}

it("reports a transcript in folders that were made with it, and its later writes", async () => {
  const { at, files, expectReported } = await watching();
  expect(files).toEqual([]);
  write(at("new/id/subagents/agent-1.jsonl"), "");
  await expectReported("new/id/subagents/agent-1.jsonl");
  write(at("new/id/subagents/agent-2.jsonl"), "");
  await expectReported("new/id/subagents/agent-2.jsonl");
});

it("reports the transcripts of a folder that moves under both names, and follows it", async () => {
  const { at, expectReported } = await watching((at) => write(at("app/id/subagents/agent-1.jsonl"), ""));
  fs.renameSync(at("app"), at("moved"));
  await expectReported("app/old.jsonl", "app/id/subagents/agent-1.jsonl", "moved/id/subagents/agent-1.jsonl");
  write(at("moved/next.jsonl"), "");
  write(at("app/again.jsonl"), "");
  await expectReported("moved/next.jsonl", "app/again.jsonl");
});

it("follows links to files and folders elsewhere, but none that leads back", async () => {
  const elsewhere = scratchFolder();
  const { at, files, watcher, expectReported } = await watching((at) => {
    fs.symlinkSync(write(path.join(elsewhere, "target"), ""), at("app/linked.jsonl"));
    fs.symlinkSync(path.dirname(write(path.join(elsewhere, "folder", "far.jsonl"), "")), at("outside"));
    fs.symlinkSync(at("app"), at("twin"));
    fs.symlinkSync(at("loop"), at("loop"));
  });
  fs.appendFileSync(at("app/old.jsonl"), "\n");
  await expect.poll(() => files).toEqual([path.normalize("app/old.jsonl")]);
  for (const name of ["target", "folder/far.jsonl"]) fs.appendFileSync(path.join(elsewhere, name), "\n");
  await expectReported("app/linked.jsonl", "outside/far.jsonl");
  expect(watcher.state).toBe("watching");
});

it("reports a write that closely follows a reported one", async () => {
  const { at, files } = await watching();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const until = async (name) => {
    while (!files.includes(path.normalize(name))) await new Promise(setImmediate);
  };
  fs.appendFileSync(at("app/old.jsonl"), "\n");
  await until("app/old.jsonl");
  fs.appendFileSync(at("app/old.jsonl"), "\n");
  write(at("app/later.jsonl"), "");
  await until("app/later.jsonl");
  const reports = () => files.filter((file) => file.endsWith("old.jsonl")).length;
  expect(reports()).toBe(1);
  vi.advanceTimersByTime(100);
  expect(reports()).toBe(2);
});

it("a window that starts on a saved index looks through the root once, its rescan included", async () => {
  const world = new World();
  const { file } = world.claude().turn(1000);
  await world.list();
  const [lists, stamps] = [vi.spyOn(FileSource.prototype, "list"), vi.spyOn(FileSource.prototype, "stamps")];
  await world.watch({}, { events: true });
  const looks = stamps.mock.calls.filter(([units]) => units.includes(file));
  expect([lists.mock.calls.length, looks.length]).toEqual([1, 1]);
});
