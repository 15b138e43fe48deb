import fs from "node:fs/promises";
import path from "node:path";
import { expect, it, vi } from "vitest";
import { Projects } from "../../../src/engine/projects";
import { MINUTE } from "../../../src/model/time";
import { Workspace } from "../../../src/worker/workspace";
import { write } from "../../builders/files.mjs";
import { failAt, pauseAt } from "../../support/pause";
import { scratchFolder, stepClock, World } from "../../support/world";

function repository() {
  const app = scratchFolder();
  write(path.join(app, ".git", "HEAD"), "");
  return { app, cwd: path.dirname(write(path.join(app, "src", "a.ts"), "")) };
}

it("asks a slow folder once, and uses its answer when it comes", async () => {
  const { app, cwd } = repository();
  const slow = pauseAt(fs, "realpath", (folder) => folder === cwd);
  const onLateAnswer = vi.fn();
  const workspace = new Workspace([], new Projects(new World().engine(), onLateAnswer));
  expect((await workspace.place({ cwd, host: null })).project).toBe(cwd);
  stepClock(2 * MINUTE);
  expect((await workspace.place({ cwd, host: null })).project).toBe(cwd);
  slow.resume();
  await expect.poll(() => onLateAnswer.mock.calls.length).toBe(1);
  expect((await workspace.place({ cwd, host: null })).project).toBe(app);
  expect(fs.realpath).toHaveBeenCalledOnce();
});

it("asks a folder that failed again after a while", async () => {
  const { app, cwd } = repository();
  const workspace = new Workspace([], new Projects(new World().engine()));
  const fault = failAt(fs, "realpath", () => true, "EIO");
  expect((await workspace.place({ cwd, host: null })).project).toBe(cwd);
  fault.mockRestore();
  expect((await workspace.place({ cwd, host: null })).project).toBe(cwd);
  stepClock(MINUTE);
  expect((await workspace.place({ cwd, host: null })).project).toBe(app);
});
